//! What the service checks in a cluster or pool against its class, and what it adds.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::error::{Error, Result};
use super::store::{Key, Store, list, take, text};
use super::{Kind, SERVER_CA};

const DERIVED: &str = "TKR_DATA";

fn or_insert(slot: &mut Value, default: Value) {
    if slot.is_null() {
        *slot = default;
    }
}

fn default_image() -> Value {
    json!({"name": "photon", "version": "3", "arch": "amd64"})
}

fn variable<'a>(topology: &'a Value, name: &str) -> Option<&'a Value> {
    list(&topology["variables"]).iter().find(|pair| pair["name"] == name).map(|pair| &pair["value"])
}

pub fn set_variable(topology: &mut Value, name: &str, value: Value) {
    let mut pairs = list(&topology["variables"]).to_vec();
    pairs.retain(|pair| pair["name"] != name);
    pairs.push(json!({"name": name, "value": value}));
    pairs.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    topology["variables"] = pairs.into();
}

/// With no name, the provisioner's first class.
fn class<'a>(store: &'a Store, key: &Key, name: &str) -> Result<&'a Value> {
    let mut classes = store.of_kind(Kind::Class).filter(|class| class.key.same_provisioner(key));
    let class = classes.find(|class| name.is_empty() || class.key.name == name);
    let missing = || Error::invalid(format!("the provisioner has no cluster class {name:?}"));
    Ok(&class.ok_or_else(missing)?.object)
}

fn check_names(class: &Value, pairs: &Value) -> Result<()> {
    let names: Vec<_> = list(pairs).iter().map(|pair| &pair["name"]).collect();
    for (index, name) in names.iter().enumerate() {
        let declared =
            list(&class["spec"]["variables"]).iter().any(|known| known["name"] == **name);
        if names[..index].contains(name) || !(declared || *name == DERIVED) {
            return Err(Error::invalid(format!("variable {name} is repeated or not in the class")));
        }
    }
    Ok(())
}

fn schema(declared: &Value) -> Value {
    let raw = BASE64_STANDARD.decode(text(&declared["schema"]["template"]["raw"]));
    let parsed = raw.ok().and_then(|raw| serde_json::from_slice(&raw).ok());
    take(&mut parsed.unwrap_or_default(), "openAPIV3Schema")
}

fn fill_defaults(value: &mut Value, schema: &Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| fill_defaults(item, &schema["items"]))
        }
        Value::Object(members) => {
            for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(default) = inner.get("default") {
                    members.entry(name).or_insert_with(|| default.clone());
                }
                if let Some(member) = members.get_mut(name) {
                    fill_defaults(member, inner);
                }
            }
        }
        _ => {}
    }
}

pub fn cluster(store: &Store, key: &Key, spec: &mut Value) -> Result<()> {
    let group = text(&spec["clusterGroupName"]);
    store
        .named(Kind::Group, group)
        .map_err(|_| Error::invalid(format!("no cluster group {group:?}")))?;
    take(spec, "kubeconfig");
    spec["tmcManaged"] = true.into();
    let topology = &mut spec["topology"];
    let version = text(&topology["version"]).to_owned();
    if version.is_empty() || !topology["controlPlane"]["replicas"].is_u64() {
        return Err(Error::invalid("the topology needs a version and control plane replicas"));
    }
    let class = class(store, key, text(&topology["clusterClass"]))?;
    check_names(class, &topology["variables"])?;
    check_names(class, &topology["controlPlane"]["overrides"])?;

    take(topology, "nodePools");
    topology["clusterClass"] = class["fullName"]["name"].clone();
    or_insert(&mut topology["controlPlane"]["osImage"], default_image());
    or_insert(&mut topology["coreAddons"], json!([{"type": "cni", "provider": "antrea"}]));
    for (part, range) in [("pods", "192.168.0.0/16"), ("services", "10.96.0.0/12")] {
        if list(&topology["network"][part]["cidrBlocks"]).is_empty() {
            topology["network"][part] = json!({"cidrBlocks": [range]});
        }
    }
    for declared in list(&class["spec"]["variables"]) {
        let (name, schema) = (text(&declared["name"]), schema(declared));
        let Some(mut value) = variable(topology, name).or(schema.get("default")).cloned() else {
            if declared["required"] == true {
                return Err(Error::invalid(format!("variable {name:?} is required")));
            }
            continue;
        };
        fill_defaults(&mut value, &schema);
        if let ("trust", Some(Value::Array(entries))) =
            (name, value.get_mut("additionalTrustedCAs"))
            && !entries.iter().any(|entry| entry["name"] == SERVER_CA)
        {
            entries.push(json!({"name": SERVER_CA}));
        }
        set_variable(topology, name, value);
    }
    // One that is sent is believed, so a stale copy stays for a test to find.
    if variable(topology, DERIVED).is_none() {
        let kubernetes = version.split('-').next();
        let release =
            json!({"kubernetesSpec": {"version": kubernetes}, "osImageRef": {"name": "vmi-0001"}});
        set_variable(topology, DERIVED, json!({&version: release}));
    }
    Ok(())
}

pub fn pool(store: &Store, key: &Key, spec: &mut Value) -> Result<()> {
    let cluster = store.owner(key).ok_or_else(|| Error::missing("cluster", &key.cluster))?;
    let class = class(store, key, text(&cluster.object["spec"]["topology"]["clusterClass"]))?;
    if !list(&class["spec"]["workersClasses"]).contains(&spec["class"]) {
        return Err(Error::invalid(format!("worker class {} is not in the class", spec["class"])));
    }
    check_names(class, &spec["overrides"])?;
    or_insert(&mut spec["osImage"], default_image());
    if let Some(Value::Array(pairs)) = spec.get_mut("overrides") {
        pairs.sort_by(|a, b| text(&a["name"]).cmp(text(&b["name"])));
    }
    Ok(())
}
