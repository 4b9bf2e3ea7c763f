//! Creating, changing and deleting, with the service's refusals.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::phases::Life;
use super::store::{Key, Store, take, text};
use super::{CREATOR_LABEL, Kind, ORG_ID, additions, fleet, gitops};

pub fn create(store: &mut Store, kind: Kind, sent: Value) -> Result<usize> {
    let (key, mut object) = accept(store, kind, sent)?;
    if let Ok(index) = store.find(&key) {
        if kind.is_feature() && !store.settings.repeated_enabling_conflicts {
            return Ok(index);
        }
        return Err(Error::new(
            409,
            6,
            format!("{} {:?} already exists", kind.envelope(), key.name),
        ));
    }
    complete(store, &key, &mut object)?;
    let index = store.put(kind, object);
    store.records[index].life = Life::new(kind, store.clock.millis(), &store.settings);
    if store.records[index].object["spec"]["attach"] == true {
        store.records[index].life.phase = fleet::ATTACHING;
    }
    store.touch_cluster_of(index);
    Ok(index)
}

pub fn update(store: &mut Store, kind: Kind, sent: Value) -> Result<usize> {
    let claims =
        ["resourceVersion", "uid"].map(|name| (name, text(&sent["meta"][name]).to_owned()));
    let (key, mut new) = accept(store, kind, sent)?;
    let index = store.find(&key)?;
    if store.settings.conflicts > 0 {
        store.settings.conflicts -= 1;
        store.records[index].raise_version();
    }
    let record = &store.records[index];
    let old = &record.object;
    if claims.iter().any(|(name, claim)| !claim.is_empty() && old["meta"][name] != **claim) {
        return Err(Error::new(409, 10, "the object has been modified; read it and try again"));
    }
    if record.life.is_doomed() {
        return Err(Error::precondition(format!("{:?} is being deleted", key.name)));
    }
    complete(store, &key, &mut new)?;
    if let Some(creator) = old["meta"]["labels"].get(CREATOR_LABEL) {
        new["meta"]["labels"][CREATOR_LABEL] = creator.clone();
    }
    for own in ["uid", "resourceVersion", "generation", "creationTime", "updateTime"] {
        new["meta"][own] = old["meta"][own].clone();
    }
    new["fullName"] = old["fullName"].clone();
    if let Some(status) = old.get("status") {
        new["status"] = status.clone();
    }
    if new == *old && store.settings.refuse_unchanged {
        return Err(Error::invalid("nothing to update"));
    }
    let phase = rollout(kind, &old["spec"], &new["spec"]);
    let record = &mut store.records[index];
    record.object = new;
    if let Some(phase) = phase {
        record.life.roll_out(phase, store.clock.millis(), &store.settings);
    }
    store.touch(index);
    Ok(index)
}

pub fn delete(store: &mut Store, key: &Key) -> Result<()> {
    let index = store.find(key)?;
    refuse_early(store, key)?;
    match key.kind {
        Kind::Workspace => fleet::require_workspace_unused(store, &key.name)?,
        Kind::Namespace => fleet::start_draining(store, index),
        _ => {}
    }
    if key.kind.has_phases() {
        let (now, settings) = (store.clock.millis(), &store.settings);
        store.records[index].life.delete(now, settings.lag, settings.delete_time);
        store.touch_cluster_of(index);
    } else {
        store.remove(index);
    }
    Ok(())
}

/// The phase that a change shows as, if it replaces or adds machines.
fn rollout(kind: Kind, old: &Value, new: &Value) -> Option<&'static str> {
    // The pools in a recorded cluster are not its own to change.
    let differs = |part: &&str| old["topology"][part] != new["topology"][part];
    let parts = ["clusterClass", "controlPlane", "coreAddons", "network", "variables"];
    match kind {
        Kind::Cluster if differs(&"version") => Some("UPGRADING"),
        Kind::Cluster if parts.iter().any(differs) => Some("UPDATING"),
        Kind::Pool if old["replicas"] != new["replicas"] => Some("RESIZING"),
        Kind::Pool if old != new => Some("UPDATING"),
        _ => None,
    }
}

fn refuse_early(store: &mut Store, key: &Key) -> Result<()> {
    match store.pool_refusals.get_mut(&key.cluster) {
        Some(left @ 1..) if key.kind == Kind::Pool => {
            *left -= 1;
            Err(Error::precondition("SystemChecksSucceeded condition is not True"))
        }
        _ => Ok(()),
    }
}

/// Keeps what a caller may set.
fn accept(store: &mut Store, kind: Kind, mut sent: Value) -> Result<(Key, Value)> {
    let key = Key::new(kind, &sent["fullName"]);
    if !sent["fullName"].is_object() || key.name.is_empty() != kind.is_feature() {
        return Err(Error::invalid("fullName is missing or malformed"));
    }
    if !key.owner().is_empty() {
        store.owner(&key).ok_or_else(|| Error::missing("owner", key.owner()))?;
    }
    refuse_early(store, &key)?;
    fleet::require_namespace_set_up(store, &key.of_namespace())?;
    let mut meta = take(&mut sent, "meta");
    let meta: Value = ["description", "labels", "annotations"]
        .map(|name| (name, take(&mut meta, name)))
        .into_iter()
        .collect();
    let mut object = json!({"fullName": sent["fullName"], "meta": meta, "spec": sent["spec"]});
    normalise(&mut object)?;
    Ok((key, object))
}

/// Drops zero values as protobuf does, and refuses what is not a message where one belongs.
fn normalise(value: &mut Value) -> Result<()> {
    const MAPS: [&str; 3] = ["labels", "annotations", "data"];
    const MESSAGES: [&str; 5] = ["spec", "atomicSpec", "topology", "controlPlane", "network"];
    if let Value::Array(items) = value {
        return items.iter_mut().try_for_each(normalise);
    }
    let Value::Object(members) = value else { return Ok(()) };
    let zeros = [Value::Null, json!(""), json!(0), json!(false), json!([])];
    members.retain(|name, member| {
        let is_empty_map = MAPS.contains(&&**name) && *member == json!({});
        name == "value" || !(zeros.contains(member) || is_empty_map)
    });
    for (name, member) in members.iter_mut().filter(|(name, _)| *name != "value") {
        let is_map = MAPS.contains(&&**name);
        if (is_map || MESSAGES.contains(&&**name)) && !member.is_object() {
            return Err(Error::invalid(format!("{name} is not an object")));
        }
        if !is_map {
            normalise(member)?;
        }
    }
    Ok(())
}

fn complete(store: &Store, key: &Key, object: &mut Value) -> Result<()> {
    match key.kind {
        Kind::Cluster => {
            let Key { management_cluster, provisioner, name, .. } = key;
            object["meta"]["annotations"]["authoritativeRID"] =
                format!("rid:c:{ORG_ID}:{management_cluster}:{provisioner}:{name}").into();
            additions::cluster(store, key, &mut object["spec"])
        }
        Kind::Pool => additions::pool(store, key, &mut object["spec"]),
        Kind::Namespace => fleet::accept_namespace(store, &object["spec"]),
        Kind::Repository => fleet::accept_repository(key, &object["spec"]),
        kind if kind.is_flux() || kind == Kind::Secret => {
            gitops::accept(store, key, &mut object["spec"])
        }
        _ => Ok(()),
    }
}
