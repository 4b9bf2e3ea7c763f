//! The application set routes.

mod generators;
pub mod shape;
pub mod template;

use serde_json::{Value, json};

use super::applications::{answer, is_same, upsert};
use super::delivery::{Call, items};
use super::error::{Code, Result, refuse};
use super::resources::{Key, Kind};
use super::selector;
use super::shape::{list as items_of, text};

pub fn list(call: &Call) -> Result<Value> {
    let (namespace, projects) =
        (call.query("appsetNamespace"), call.request.parameters("projects"));
    let selector = selector::parse(&call.query("selector"))?;
    let objects = call.cluster.objects.lock();
    let found = objects.resources.all(Kind::Set).filter(|set| {
        Key::of(Kind::Set, set).is_enabled()
            && (namespace.is_empty() || set["metadata"]["namespace"] == namespace)
            && (projects.is_empty() || projects.iter().any(|name| name == project(set)))
            && selector::matches(&selector, &set["metadata"]["labels"])
            && require(call, "get", set).is_ok()
    });
    let mut listed = items(found.cloned().map(answer).collect());
    listed["metadata"]["resourceVersion"] = objects.resources.version().into();
    Ok(listed)
}

pub fn get(call: &Call, name: &str) -> Result<Value> {
    let key = Key::new(Kind::Set, &call.query("appsetNamespace"), name);
    key.require_enabled()?;
    let Ok(set) = call.cluster.objects.lock().resources.get(&key) else {
        // This comes from the cache, which names the kind in the singular.
        refuse!(
            NotFound,
            "error getting ApplicationSet: applicationset.argoproj.io {name:?} not found"
        );
    };
    require(call, "get", &set)?;
    Ok(answer(set))
}

pub fn create(call: &Call) -> Result<Value> {
    let mut set = call.body.clone();
    admit(call, &set)?;
    if call.flag("dryRun")? == Some(true) {
        let resources = applications(call, &set)?.into_iter().map(|application| {
            let metadata = &application["metadata"];
            json!({"name": metadata["name"], "namespace": metadata["namespace"], "kind": "Application"})
        });
        set["status"]["resources"] = resources.collect();
        return Ok(set);
    }
    let resources = &mut call.cluster.objects.lock().resources;
    set["status"] = Value::Null;
    match resources.create(Kind::Set, &set) {
        Err(error) if error.code == Code::AlreadyExists => {}
        Err(error) => return Err(error.within("error creating ApplicationSet")),
        Ok(created) => return Ok(answer(created)),
    }
    let mut existing = resources.get(&Key::of(Kind::Set, &set))?;
    if is_same(&existing, &set) {
        return Ok(answer(existing));
    }
    if call.flag("upsert")? != Some(true) {
        refuse!(
            InvalidArgument,
            "existing ApplicationSet spec is different, use upsert flag to force update"
        );
    }
    require(call, "update", &set)?;
    upsert(&mut existing, &set);
    resources.update(Kind::Set, &existing).map(answer)
}

pub fn delete(call: &Call, name: &str) -> Result<Value> {
    let key = Key::new(Kind::Set, &call.query("appsetNamespace"), name);
    let resources = &mut call.cluster.objects.lock().resources;
    let set = resources.get(&key).map_err(|error| error.within("error getting ApplicationSets"))?;
    require(call, "delete", &set)?;
    resources.delete(&key)?;
    Ok(json!({}))
}

pub fn generate(call: &Call) -> Result<Value> {
    let Some(set) = call.body.get("applicationSet") else {
        refuse!(Unknown, "error creating ApplicationSets: ApplicationSets is nil in request");
    };
    admit(call, set)?;
    let generated = applications(call, set)?;
    Ok(if generated.is_empty() { json!({}) } else { json!({"applications": generated}) })
}

fn applications(call: &Call, set: &Value) -> Result<Vec<Value>> {
    template::applications(&call.cluster.objects.lock(), set).map_err(|reason| {
        Code::Unknown.because(format!(
            "unable to generate Applications of ApplicationSet: error generating applications: {reason}"
        ))
    })
}

fn project(set: &Value) -> &str {
    text(&set["spec"]["template"]["spec"]["project"])
}

fn require(call: &Call, action: &str, set: &Value) -> Result<()> {
    call.require_scoped("applicationsets", action, project(set), text(&set["metadata"]["name"]))
}

/// The server leaves everything else to the controller.
fn admit(call: &Call, set: &Value) -> Result<()> {
    const INVALID: &str = "error validating ApplicationSets";
    let (key, project) = (Key::of(Kind::Set, set), project(set));
    if project.contains("{{") {
        refuse!(
            Unknown,
            "{INVALID}: the Argo CD API does not currently support creating ApplicationSets with \
             templated `project` fields"
        );
    }
    if items_of(&set["spec"]["generators"]).contains(&json!({})) {
        refuse!(Unknown, "{INVALID}: ApplicationSet {} contains unrecognized generators", key.name);
    }
    key.require_enabled()?;
    require(call, "create", set)?;
    let refusal = match call.cluster.read(project) {
        Ok(_) => return Ok(()),
        Err(error) if error.code == Code::NotFound => Code::InvalidArgument
            .because(format!("ApplicationSet references project {project} which does not exist")),
        Err(error) => error.within(&format!("error getting ApplicationSet's project {project:?}")),
    };
    Err(refusal.unless_coded(&format!(
        "error checking create permissions for ApplicationSets {} ",
        key.name
    )))
}
