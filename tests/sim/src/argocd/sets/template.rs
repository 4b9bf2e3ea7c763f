//! Fills a set's template. Only plain references are understood: `{{name}}` and `{{ .name }}`.

use serde_json::{Value, json};

use super::generators::{self, Parameters};
use crate::argocd::applications::CASCADE;
use crate::argocd::objects::Objects;
use crate::argocd::patch;
use crate::argocd::resources::Kind;
use crate::argocd::shape::list;

/// The applications that `set` asks for.
pub fn applications(objects: &Objects, set: &Value) -> Result<Vec<Value>, String> {
    let mut applications = Vec::new();
    for generator in list(&set["spec"]["generators"]) {
        let mut template = set["spec"]["template"].clone();
        if let Some((_, settings)) = generators::kind(generator) {
            overlay(&mut template, &settings["template"]);
        }
        for parameters in generators::run(objects, generator)? {
            applications.push(application(set, &template, &parameters)?);
        }
    }
    Ok(applications)
}

/// Replaces the references that `parameters` know, in keys and strings, and leaves the others.
pub fn substitute(value: &Value, parameters: &Parameters) -> Value {
    match value {
        Value::String(text) => fill(text, parameters).into(),
        Value::Array(items) => items.iter().map(|item| substitute(item, parameters)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(k, v)| (fill(k, parameters), substitute(v, parameters))).collect()
        }
        other => other.clone(),
    }
}

fn fill(text: &str, parameters: &Parameters) -> String {
    let Some((before, rest)) = text.split_once("{{") else { return text.to_owned() };
    let Some((reference, after)) = rest.split_once("}}") else { return text.to_owned() };
    let unknown = format!("{{{{{reference}}}}}");
    let value = parameters.get(reference.trim().trim_start_matches('.')).unwrap_or(&unknown);
    format!("{before}{value}{}", fill(after, parameters))
}

/// What a generator's template sets wins over the set's.
fn overlay(template: &mut Value, own: &Value) {
    match own {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, own)| overlay(&mut template[key], own))
        }
        _ if own.is_null() || own == "" => {}
        _ => template.clone_from(own),
    }
}

fn application(set: &Value, template: &Value, parameters: &Parameters) -> Result<Value, String> {
    let (spec, mut application) = (&set["spec"], substitute(template, parameters));
    if let Some(yaml) = spec["templatePatch"].as_str().filter(|yaml| !yaml.trim().is_empty()) {
        let change: Value = serde_saphyr::from_str(&fill(yaml, parameters))
            .map_err(|error| format!("error while converting template to json: {error}"))?;
        patch::merge(&mut application, &change);
    }
    if spec["goTemplate"] == true && application.to_string().contains("{{") {
        return Err("failed to execute go template: the simulator fills only plain references to \
                    parameters that exist"
            .to_owned());
    }
    let metadata = &mut application["metadata"];
    metadata["namespace"] = set["metadata"]["namespace"].clone();
    if metadata["finalizers"].is_null() && spec["syncPolicy"]["preserveResourcesOnDeletion"] != true
    {
        metadata["finalizers"] = json!([CASCADE]);
    }
    Kind::Application.shaped(&application).map_err(|error| error.message)
}
