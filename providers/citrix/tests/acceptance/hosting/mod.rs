//! Connections, zones and resource locations.

mod bad_input;
mod bodies;
mod connections;
mod creates;
mod go;
mod import;
mod locations;
mod moved;
mod recording;
mod secrets;
mod whole;
mod zones;

use std::collections::BTreeMap;

use interlock_services::check::check;
use interlock_sim::citrix::Seed;
use interlock_test::mirror;

use self::recording::Case;
use super::upstream::UPSTREAM;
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

fn write_count(site: &Site) -> usize {
    let calls = site.journal().calls(ANY);
    let writes = calls.iter().filter(|call| call.method != "GET").count();
    writes - site.journal().count(route::SIGN_IN)
}

fn metadata_value<'a>(object: &'a Value, name: &str) -> &'a Value {
    let entry = items(&object["Metadata"]).find(|entry| entry["Name"] == name);
    entry.map_or(&Value::Null, |entry| &entry["Value"])
}

/// The site is as it started, with its primary zone alone.
fn expect_empty(site: &Site) {
    assert_eq!((site.connections().len(), site.zones().len(), site.locations().len()), (0, 1, 0));
}
