//! Turns create and update requests into connections as they are served.

use serde_json::{Value, json};

use super::Platform;
use super::connection::Connection;
use super::error::{Error, Result};
use super::members::{check_length, check_members, invalid, merge_metadata};
use super::site::{Site, is_called, items, text};

const ALL_SCOPE: &str = "00000000-0000-0000-0000-000000000000";
/// How many networks the tree of a new connection has.
const NETWORKS: usize = 19;
const CUSTOM_PLUGINS: [&str; 3] =
    ["AcropolisFactory", "HPMoonshotFactory", "VdaWOLMachineManagerFactory"];

const LIMITS: [&str; 3] = [
    "MaxAbsoluteActiveActions",
    "MaxAbsoluteNewActionsPerMinute",
    "MaxPowerActionsPercentageOfMachines",
];
const GUIDS: [&str; 3] = ["ApplicationId", "SubscriptionId", "ActiveDirectoryId"];
/// Text that is served as it was sent.
const TEXTS: [&str; 6] =
    ["Name", "UserName", "ApiKey", "Region", "ServiceAccountId", "CustomProperties"];
/// Each secret, with the member that cannot be sent without it.
const SECRETS: [(&str, Option<&str>); 4] = [
    ("Password", Some("UserName")),
    ("SecretKey", Some("ApiKey")),
    ("ServiceAccountCredentials", Some("ServiceAccountId")),
    ("ApplicationSecret", None),
];
const CREATE_ONLY: [&str; 5] =
    ["Zone", "PluginId", "Region", "SubscriptionId", "ActiveDirectoryId"];
/// `ServiceAccountCredential` is Oracle's, and so is accepted and has no effect.
const OTHER_MEMBERS: [&str; 9] = [
    "ConnectionType",
    "Zone",
    "PluginId",
    "Scopes",
    "Metadata",
    "Addresses",
    "SslThumbprints",
    "PasswordFormat",
    "ServiceAccountCredential",
];

/// How a new connection starts.
pub struct Startup {
    /// How many more reads find it `Initializing`.
    pub reads: usize,
    /// Its `Fault` after that.
    pub fault: Value,
}

pub fn read(site: &mut Site, id: &str) -> Result<Value> {
    let name = text(&site.connection(id)?.object["Name"]).to_owned();
    if let Some(startup) = site.startups.get_mut(&name) {
        if startup.reads > 0 {
            startup.reads -= 1;
        } else if let Some(startup) = site.startups.remove(&name) {
            site.connection(id)?.object["Fault"] = startup.fault;
        }
    }
    Ok(site.connection(id)?.object.clone())
}

/// Checks a create request, and gives its `ConnectionDetails`.
pub fn check_create(site: &Site, body: &Value) -> Result<Value> {
    check_members(body, &["ConnectionDetails"])?;
    let details = &body["ConnectionDetails"];
    check_values(details)?;
    check_name(site, text(&details["Name"]), "")?;
    let required: &[&str] = match text(&details["ConnectionType"]) {
        "AzureRM" => &["SubscriptionId", "ActiveDirectoryId"],
        "AWS" | "AmazonWorkSpacesCore" => &["Region", "ApiKey"],
        "GoogleCloudPlatform" => &["ServiceAccountId"],
        "VCenter" | "XenServer" | "SCVMM" | "OpenShift" => &["UserName", "Addresses"],
        "Custom" if CUSTOM_PLUGINS.contains(&text(&details["PluginId"])) => {
            &["UserName", "Addresses"]
        }
        _ => return Err(invalid("ConnectionType or PluginId is not valid.")),
    };
    if let Some(member) = required.iter().find(|member| details[member].is_null()) {
        return Err(invalid(format!("{member} is required.")));
    }
    Ok(details.clone())
}

/// An unknown zone fails only the job, and the error does not name it.
pub fn create(site: &mut Site, details: &Value) -> Result<Value> {
    let name = text(&details["Name"]);
    check_name(site, name, "")?;
    let zone = site.zone(text(&details["Zone"]))?.clone();
    let is_requested = |platform: &Platform| {
        let (_, connection_type, plugin) = platform.facts();
        details["ConnectionType"] == connection_type
            && (connection_type != "Custom" || details["PluginId"] == plugin)
    };
    let mut connection = match Platform::ALL.into_iter().find(is_requested) {
        Some(platform) => Connection::generate(platform, name, NETWORKS, &zone),
        // The other custom plugins only manage power, so they have no resources.
        None => {
            let mut object = Connection::generate(Platform::Nutanix, name, 0, &zone).object;
            object["PluginId"] = details["PluginId"].clone();
            Connection::new(object)
        }
    };
    connection.object["Scopes"] = scopes(&[]);
    merge(&mut connection, details);
    if site.startups.contains_key(name) {
        let reason = "The connection is being set up.";
        connection.object["Fault"] = json!({"State": "Initializing", "Reason": reason});
    }
    let served = connection.object.clone();
    site.connections.push(connection);
    Ok(served)
}

pub fn check_update(site: &mut Site, id: &str, body: &Value) -> Result<()> {
    check_values(body)?;
    if let Some(member) = CREATE_ONLY.iter().find(|member| body.get(member).is_some()) {
        return Err(invalid(format!("{member} cannot be changed.")));
    }
    let connection_type = &site.connection(id)?.object["ConnectionType"];
    if body["ConnectionType"] != *connection_type {
        return Err(invalid(format!("ConnectionType must be {connection_type}.")));
    }
    match body["Name"].as_str() {
        Some(name) => check_name(site, name, id),
        None => Ok(()),
    }
}

pub fn update(site: &mut Site, id: &str, body: &Value) -> Result<()> {
    check_update(site, id, body)?;
    let mut body = body.clone();
    if site.settings.ignores_new_thumbprints {
        body["SslThumbprints"] = Value::Null;
    }
    let connection = site.connection(id)?;
    merge(connection, &body);
    let name = connection.object["Name"].clone();
    for pool in site.pools.iter_mut().filter(|pool| pool["HypervisorConnection"]["Id"] == id) {
        pool["HypervisorConnection"]["Name"] = name.clone();
    }
    Ok(())
}

pub fn preview(site: &Site, id: &str) -> Value {
    let catalogs = catalogs_on(site, id);
    json!({
        "CanBeDeleted": catalogs.is_empty(),
        "TotalImpactedCatalogCount": catalogs.len(),
        "ImpactedCatalogs": Value::from_iter(catalogs.iter().map(|name| (*name, 1))),
        "ImpactedImageDefinitions": {},
        "ProvisioningSchemeReferences": catalogs.len(),
        "TaskReferences": 0,
        "HostsToBeDeleted": [],
    })
}

pub fn delete(site: &mut Site, id: &str) -> Result<()> {
    site.connection(id)?;
    if site.pools_of(id).next().is_some() {
        return Err(Error::new(409, "The connection is in use."));
    }
    site.connections.retain(|connection| connection.object["Id"] != id);
    Ok(())
}

pub fn plugins(site: &Site, include_unavailable: bool) -> Vec<Value> {
    let mut plugins = Vec::new();
    for platform in Platform::ALL {
        let (_, connection_type, plugin) = platform.facts();
        let problem = match platform {
            Platform::Aws => site.settings.aws_plugin_problem.as_deref(),
            _ => None,
        };
        if problem.is_none() || include_unavailable {
            plugins.push(json!({
                "ConnectionType": connection_type,
                "PluginFactoryName": plugin,
                "Available": problem.is_none(),
                "UnavailableReason": problem,
            }));
        }
    }
    plugins
}

fn catalogs_on<'a>(site: &'a Site, id: &'a str) -> Vec<&'a str> {
    let blockers = site.pools_of(id).filter_map(|pool| site.blockers.get(text(&pool["Id"])));
    blockers.filter(|(_, left)| *left > 0).map(|(catalog, _)| catalog.as_str()).collect()
}

fn check_name(site: &Site, name: &str, own_id: &str) -> Result<()> {
    check_length("Name", name, 1..=64)?;
    let is_namesake = |it: &Connection| is_called(&it.object, name) && it.object["Id"] != own_id;
    if site.connections.iter().any(is_namesake) {
        return Err(Error::new(409, format!("A connection named '{name}' already exists.")));
    }
    Ok(())
}

fn is_guid(value: &Value) -> bool {
    let groups: Vec<&str> = text(value).split('-').collect();
    groups.iter().map(|group| group.len()).eq([8, 4, 4, 4, 12])
        && groups.concat().bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The rules that creates and updates share.
fn check_values(body: &Value) -> Result<()> {
    let secrets = SECRETS.map(|(secret, _)| secret);
    check_members(body, &[&LIMITS[..], &GUIDS, &TEXTS, &secrets, &OTHER_MEMBERS].concat())?;
    let check = |member: &str, is_valid: fn(&Value) -> bool| match body.get(member) {
        Some(value) if !is_valid(value) => Err(invalid(format!("{member} is not valid."))),
        _ => Ok(()),
    };
    for member in LIMITS {
        check(member, |limit| limit.as_u64().is_some_and(|limit| limit >= 1))?;
    }
    for member in GUIDS {
        check(member, is_guid)?;
    }
    for member in TEXTS.iter().chain(&secrets) {
        check(member, |value| !text(value).is_empty())?;
    }
    check("Scopes", |ids| ids.is_array() && items(ids).iter().all(is_guid))?;
    check("Addresses", |addresses| !items(addresses).is_empty())?;
    check("SslThumbprints", Value::is_array)?;
    check("PasswordFormat", |format| format == "PlainText" || format == "Base64")?;
    check("Metadata", |entries| {
        items(entries).iter().all(|entry| entry["Name"].is_string() && entry["Value"].is_string())
    })?;
    for (secret, user) in SECRETS {
        if user.is_some_and(|user| body.get(user).is_some()) && body[secret].is_null() {
            return Err(invalid(format!("{secret} is required.")));
        }
    }
    Ok(())
}

/// Sets the members that `body` has, and leaves the others.
fn merge(connection: &mut Connection, body: &Value) {
    let object = &mut connection.object;
    for member in TEXTS.iter().chain(&LIMITS) {
        if let Some(value) = body.get(member) {
            object[member] = value.clone();
        }
    }
    for member in GUIDS {
        if let Some(guid) = body[member].as_str() {
            object[member] = guid.to_lowercase().into();
        }
    }
    // Neither the order nor the case is the request's.
    for member in ["Addresses", "SslThumbprints"] {
        if let Some(list) = body[member].as_array() {
            object[member] = list.iter().rev().map(|item| text(item).to_uppercase()).collect();
        }
    }
    if let Some(ids) = body["Scopes"].as_array() {
        object["Scopes"] = scopes(ids);
    }
    merge_metadata(object, body);
    connection.tree.name = text(&object["Name"]).to_owned();
    object["XDPath"] = format!("XDHyp:\\Connections\\{}", connection.tree.name).into();
    if let Some(secret) = SECRETS.iter().find_map(|(secret, _)| body[secret].as_str()) {
        connection.secret = Some(secret.to_owned());
    }
}

/// The scopes as they are served, which always begin with `All`.
fn scopes(ids: &[Value]) -> Value {
    let ids = ids.iter().map(text).filter(|id| *id != ALL_SCOPE);
    let scope = |id: &str| {
        let is_all = id == ALL_SCOPE;
        json!({
            "Id": id.to_lowercase(),
            "Name": if is_all { "All" } else { id },
            "IsAllScope": is_all,
            "IsBuiltIn": is_all,
            "IsTenantScope": false,
        })
    };
    [ALL_SCOPE].into_iter().chain(ids).map(scope).collect()
}
