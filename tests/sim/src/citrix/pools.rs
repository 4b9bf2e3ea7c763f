//! Turns create and update requests into pools as they are served.

use serde_json::{Value, json};

use super::connection::Connection;
use super::error::{Error, Result};
use super::members::{by_name, check_length, invalid, merge_metadata};
use super::site::{Site, is_called, text};
use crate::uuid::uuid;

const VPC: &[&str] = &["VirtualPrivateCloud"];
const ROOTS: &[&str] = &["Connection", "Cluster", "ComputeResource", "Host", "Namespace"];
const STORAGE: [&str; 2] = ["Storage", "TemporaryStorage"];

/// Checks a create request, and gives the pool that it would make.
pub fn build(site: &mut Site, connection: &str, body: &Value) -> Result<Value> {
    let name = text(&body["Name"]);
    check_name(site, name, "")?;
    let connection = site.connection(connection)?;
    let object = &connection.object;
    let mut pool = json!({
        "ConnectionType": object["ConnectionType"],
        "HypervisorConnection": {"Id": object["Id"], "Name": object["Name"]},
        "VMTaggingEnabled": true,
        "Metadata": [],
    });
    place(connection, &mut pool, body)?;
    let mut required = vec![networks_field(&pool)];
    if has_storage(&pool) {
        required.extend(STORAGE);
    }
    if let Some(field) = required.iter().find(|field| body[field].is_null()) {
        return Err(invalid(format!("{field} is required.")));
    }
    merge(connection, &mut pool, body, true)?;
    pool["Id"] = site.recorded_ids.remove(name).unwrap_or_else(uuid).into();
    Ok(pool)
}

pub fn insert(site: &mut Site, pool: Value) -> Result<Value> {
    check_name(site, text(&pool["Name"]), "")?;
    site.pools.push(pool.clone());
    Ok(pool)
}

/// Checks an update request, and gives the pool as it would leave it.
pub fn patched(site: &mut Site, id: &str, body: &Value) -> Result<Value> {
    let mut pool = site.pool(id)?.clone();
    if let Some(name) = body["Name"].as_str() {
        check_name(site, name, id)?;
    }
    let connection = site.connection(text(&pool["HypervisorConnection"]["Id"]))?;
    merge(connection, &mut pool, body, false)?;
    Ok(pool)
}

pub fn preview(site: &mut Site, id: &str) -> Result<Value> {
    site.pool(id)?;
    let mut catalogs = json!({});
    let blocker = site.blockers.get_mut(id).filter(|(_, left)| *left > 0);
    let count = usize::from(blocker.is_some());
    if let Some((catalog, left)) = blocker {
        *left -= 1;
        catalogs[&*catalog] = json!(1);
    }
    Ok(json!({
        "CanBeDeleted": count == 0,
        "TotalImpactedCatalogCount": count,
        "ImpactedCatalogs": catalogs,
        "ImpactedImageDefinitions": {},
        "ProvisioningSchemeReferences": count,
        "TaskReferences": 0,
        "HostsToBeDeleted": [],
    }))
}

pub fn delete(site: &mut Site, id: &str) -> Result<()> {
    site.pool(id)?;
    if site.blockers.get(id).is_some_and(|(_, left)| *left > 0) {
        return Err(Error::new(409, "The resource pool is in use."));
    }
    site.pools.retain(|pool| pool["Id"] != id);
    Ok(())
}

fn check_name(site: &Site, name: &str, own_id: &str) -> Result<()> {
    check_length("Name", name, 1..=64)?;
    let taken = site.pools.iter().any(|pool| is_called(pool, name) && pool["Id"] != own_id);
    if taken || site.jobs.reserves(name) {
        return Err(Error::new(409, format!("A resource pool named '{name}' already exists.")));
    }
    Ok(())
}

/// Sets the fields that say where a pool is, which no update can change.
fn place(connection: &mut Connection, pool: &mut Value, body: &Value) -> Result<()> {
    let connection_type = text(&connection.object["ConnectionType"]).to_owned();
    let fields: &[(&str, &[&str])] = match &*connection_type {
        "AzureRM" => &[("Region", &["Region"]), ("VirtualNetwork", VPC)],
        "AWS" | "AmazonWorkSpacesCore" => {
            &[("VirtualPrivateCloud", VPC), ("AvailabilityZone", &["AvailabilityZone"])]
        }
        "GoogleCloudPlatform" => &[("Region", &["Region"]), ("VirtualPrivateCloud", VPC)],
        "XenServer" | "Custom" => &[("RootPath", ROOTS)],
        _ => &[("RootPath", &ROOTS[1..])],
    };
    for (field, kinds) in fields {
        pool[field] = connection.resource(text(&body[field]), kinds)?;
    }
    if connection_type == "GoogleCloudPlatform" {
        let project = text(&pool["Region"]["RelativePath"]).split('/').next().unwrap_or_default();
        pool["Project"] = connection.resource(project, &["Project"])?;
    }
    if let Some(root) = pool.get_mut("RootPath") {
        if connection_type == "SCVMM" {
            let path = text(&root["RelativePath"]).replace('/', "\\");
            root["Name"] = path.trim_end_matches(".host").into();
        }
        pool["UseLocalStorageCaching"] = false.into();
    }
    Ok(())
}

/// Sets the fields that `body` has, and leaves the others.
fn merge(connection: &mut Connection, pool: &mut Value, body: &Value, new: bool) -> Result<()> {
    if body["ConnectionType"] != pool["ConnectionType"] {
        return Err(invalid(format!("ConnectionType must be {}.", pool["ConnectionType"])));
    }
    if let Some(name) = body["Name"].as_str() {
        pool["Name"] = name.into();
        pool["XDPath"] = format!("XDHyp:\\HostingUnits\\{name}").into();
    }
    let caching = "UseLocalStorageCaching";
    for (sent, served) in [("VmTagging", "VMTaggingEnabled"), (caching, caching)] {
        match &body[sent] {
            Value::Null => {}
            Value::Bool(flag) => pool[served] = (*flag).into(),
            _ => return Err(invalid(format!("{sent} must be a boolean."))),
        }
    }
    merge_metadata(pool, body);

    let field = networks_field(pool);
    if let Some(paths) = list(body, field)? {
        let networks = paths.iter().map(|path| connection.resource(text(path), &["Network"]));
        pool[field] = by_name(networks.collect::<Result<_>>()?);
    }
    for field in STORAGE {
        let Some(entries) = list(body, field)? else { continue };
        let storage = entries.iter().map(|entry| {
            // A create takes paths, and an update objects.
            let path = if new { entry } else { &entry["StoragePath"] };
            let mut storage = connection.resource(text(path), &["Storage"])?;
            storage["Superseded"] = (entry["Superseded"] == true).into();
            Ok(storage)
        });
        pool[field] = by_name(storage.collect::<Result<_>>()?);
    }
    Ok(())
}

fn list<'a>(body: &'a Value, field: &str) -> Result<Option<&'a [Value]>> {
    match &body[field] {
        Value::Null => Ok(None),
        Value::Array(entries) if !entries.is_empty() => Ok(Some(entries)),
        _ => Err(invalid(format!("{field} must list at least one item."))),
    }
}

fn networks_field(pool: &Value) -> &'static str {
    if pool["ConnectionType"] == "AzureRM" { "Subnets" } else { "Networks" }
}

fn has_storage(pool: &Value) -> bool {
    matches!(text(&pool["ConnectionType"]), "XenServer" | "VCenter" | "SCVMM" | "OpenShift")
}
