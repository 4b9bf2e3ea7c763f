//! Connections, zones and resource locations.

mod bad_input;
mod bodies;
mod connections;
mod creates;
mod go;
mod import;
mod locations;
mod moved;
mod secrets;
mod whole;
mod zones;

use std::collections::BTreeMap;

use interlock_services::check::check;
use interlock_test::mirror;

use super::*;

const SECRET: &str = "fake-hypervisor-secret";
const GUID: &str = "aaaaaaaa-0000-4000-8000-000000000001";
const THUMBPRINT: &str = "0123456789abcdef0123456789abcdef01234567";
const WORKSPACES: &str = "amazon_workspaces_core";
const WAKE_ON_LAN: &str = "remote_pc_wake_on_lan";
/// The id of the zone `Primary`, in a workspace from [`start`].
const PRIMARY: &str = "local.primary";

fn hypervisor_address(kind: &str, label: &str) -> String {
    format!("citrix_{kind}_hypervisor.{label}")
}

/// A connection that works, named as it is labelled. An argument in `changes` replaces the usual one.
fn hypervisor(kind: &str, label: &str, changes: &str) -> String {
    let keys = format!(r#"api_key = "fake-key-id"; secret_key = "{SECRET}""#);
    let login =
        format!(r#"username = "svc-citrix"; password = "{SECRET}"; password_format = "PlainText""#);
    let url = r#"addresses = ["https://host.example.test"]"#;
    let own = match kind {
        "azure" => format!(
            r#"subscription_id = "{GUID}"; active_directory_id = "{GUID}"; application_id = "{GUID}"; application_secret = "{SECRET}""#
        ),
        "aws" | WORKSPACES => format!(r#"region = "us-east-1"; {keys}"#),
        DAAS => format!(r#"connection_type = "AWS"; aws_region = "us-east-1"; {keys}"#),
        "gcp" => format!(
            r#"service_account_id = "citrix@example.test"; service_account_credentials = "{SECRET}""#
        ),
        "openshift" => format!(
            r#"{url}; ssl_thumbprints = ["{THUMBPRINT}"]; service_account_token = "{SECRET}""#
        ),
        "vsphere" | "xenserver" => format!("{url}; {login}"),
        WAKE_ON_LAN => String::new(),
        _ => format!(r#"addresses = ["host.example.test"]; {login}"#),
    };
    let usual = format!(r#"name = "{label}"; zone = {PRIMARY}; {own}"#);
    resource(&format!("citrix_{kind}_hypervisor"), label, &overridden(&usual, changes))
}

/// A workspace on `site` that knows [`PRIMARY`].
fn workspace(site: &Site, cli: Cli, config: impl AsRef<str>) -> Result<Workspace> {
    let ws = site.workspace(cli, config)?;
    ws.write(
        "primary.tf",
        format!("locals {{\n  primary = {}\n}}\n", site.zone("Primary")?["Id"]),
    )?;
    Ok(ws)
}

/// An empty on-premises site, and a workspace on it.
fn start(cli: Cli, config: impl AsRef<str>) -> Result<(Site, Workspace)> {
    let site = Site::holding(&json!({}))?;
    let ws = workspace(&site, cli, config)?;
    Ok((site, ws))
}

fn start_in_the_cloud(cli: Cli, config: impl AsRef<str>) -> Result<(Site, Workspace)> {
    let (site, mut ws) = start(cli, config)?;
    cloud::sign_in_to_the_cloud(&mut ws);
    Ok((site, ws))
}

/// A file of `tests/fixtures/hosting`.
fn hosting_fixture(name: &str) -> Result<String> {
    Ok(fs::read_to_string(fixture("../hosting").join(name))?)
}

fn write_count(site: &Site) -> usize {
    let calls = site.journal().calls(ANY);
    let writes = calls.iter().filter(|call| call.method != "GET").count();
    writes - site.journal().count(route::SIGN_IN)
}

fn metadata_value<'a>(object: &'a Value, name: &str) -> &'a Value {
    let entry = items(&object["Metadata"]).find(|entry| entry["Name"] == name);
    entry.map_or(&Value::Null, |entry| &entry["Value"])
}

fn remove_stamp(object: &mut Value) {
    if let Some(Value::Array(metadata)) = object.get_mut("Metadata") {
        metadata.retain(|entry| entry["Name"] != "InterlockStamp");
    }
    if let Value::Object(members) = object {
        members.retain(|name, value| name != "Metadata" || *value != json!([]));
    }
}

/// The bodies sent to `routes` by the name in them, without stamps and with `ZONE` for zone ids.
fn sent_bodies(site: &Site, routes: [&str; 2]) -> Result<BTreeMap<String, Value>> {
    let mut bodies = Vec::new();
    for mut body in [site.bodies(routes[0])?, site.bodies(routes[1])?].concat() {
        remove_stamp(&mut body);
        if let Some(details) = body.get_mut("ConnectionDetails") {
            remove_stamp(details);
            site.zone(details["Zone"].as_str().context("no zone")?)?;
            details["Zone"] = "ZONE".into();
        }
        bodies.push(body);
    }
    Ok(by_name(bodies))
}

fn by_name(bodies: Vec<Value>) -> BTreeMap<String, Value> {
    let name = |body: &Value| body.get("ConnectionDetails").unwrap_or(body)["Name"].to_string();
    bodies.into_iter().map(|body| (name(&body), body)).collect()
}

/// Makes the state and the site look as citrix/citrix leaves them: only the attributes of its
/// recorded schema, and no identity, private state or stamp.
fn make_upstreams(site: &Site, ws: &Workspace) -> Result<()> {
    let schemas = read_json(&fixture("schema-hosting.json"))?;
    let schemas = &schemas["provider_schemas"][upstream::UPSTREAM]["resource_schemas"];
    let mut state = ws.state()?.json;
    for resource in state["resources"].as_array_mut().context("no resources")? {
        let type_name = resource["type"].as_str().context("no type")?;
        let known = schemas[type_name]["block"]["attributes"].as_object().context("no schema")?;
        let mut attributes = resource["instances"][0]["attributes"].take();
        let members = attributes.as_object_mut().context("no attributes")?;
        members.retain(|name, _| known.contains_key(name));
        assert_eq!(members.len(), known.len());
        resource["instances"] = json!([{
            "schema_version": 0,
            "attributes": attributes,
            "sensitive_attributes": resource["instances"][0]["sensitive_attributes"],
            "dependencies": resource["instances"][0]["dependencies"],
        }]);
    }
    for connection in site.connections() {
        site.edit_connection(connection["Id"].as_str().context("no id")?, remove_stamp)?;
    }
    for zone in site.zones() {
        site.edit_zone(zone["Id"].as_str().context("no id")?, remove_stamp)?;
    }
    ws.write("terraform.tfstate", state.to_string())
}

/// What the provider's `check` command says of the state, taken as that of citrix/citrix.
fn check_as_upstreams(ws: &Workspace) -> Result<String> {
    let state =
        ws.read("terraform.tfstate")?.replace(&mirror::address("citrix"), upstream::UPSTREAM);
    Ok(check("citrix", state)?.success()?.stdout)
}
