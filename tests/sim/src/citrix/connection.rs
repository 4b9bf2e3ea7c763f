//! A hypervisor connection, and how it shows its resources.

use serde_json::{Value, json};

use super::Platform;
use super::error::{Error, Result};
use super::path::{Path, suffix};
use super::site::text;
use super::tree::Node;
use crate::uuid::uuid;

pub struct Connection {
    pub object: Value,
    pub tree: Node,
    /// The secret last written, which is never served.
    pub secret: Option<String>,
}

impl Connection {
    pub fn new(object: Value) -> Self {
        Self { tree: Node::root(text(&object["Name"])), object, secret: None }
    }

    pub fn generate(platform: Platform, name: &str, networks: usize, zone: &Value) -> Self {
        use Platform::{Aws, Azure, Gcp, WorkSpaces};
        let (_, connection_type, plugin) = platform.facts();
        let mut connection = Self::new(json!({
            "Id": uuid(),
            "Name": name,
            "XDPath": format!("XDHyp:\\Connections\\{name}"),
            "ConnectionType": connection_type,
            "PluginId": plugin,
            "Addresses": [],
            "InMaintenanceMode": false,
            "Scopes": [],
            "Tenants": null,
            "UsesCloudInfrastructure": matches!(platform, Azure | Aws | WorkSpaces | Gcp),
            "Zone": {"Id": zone["Id"], "Name": zone["Name"]},
            "Fault": {"State": "None"},
        }));
        for leaf in platform.leaves(networks) {
            connection.tree.add(&leaf);
        }
        connection
    }

    /// The failure does not give the fault's reason: a client has to read the connection for it.
    pub fn check_health(&self) -> Result<()> {
        match text(&self.object["Fault"]["State"]) {
            "" | "None" => Ok(()),
            _ => Err(Error::new(500, "The hypervisor could not be reached.")),
        }
    }

    /// The resource at `path`, which must be of one of the `kinds`.
    pub fn resource(&mut self, path: &str, kinds: &[&str]) -> Result<Value> {
        let root = text(&self.object["XDPath"]).to_owned();
        let (node, spelt) = self.resolve(path).map_err(|error| Error::new(400, error.detail))?;
        if !kinds.contains(&&*node.kind()) {
            return Err(Error::new(
                400,
                format!("'{path}' is not of type {}.", kinds.join(" or ")),
            ));
        }
        Ok(describe(node, &root, &spelt))
    }

    pub fn list(&mut self, path: &str, kind: Option<&str>, fresh: bool) -> Result<Value> {
        let root = text(&self.object["XDPath"]).to_owned();
        let (node, spelt) = self.resolve(path)?;
        let mut children = Vec::new();
        let mut show = |child: &mut Node, parent: &[String]| {
            if kind.is_none_or(|kind| kind.eq_ignore_ascii_case(&child.kind())) {
                child.hidden_for = child.hidden_for.saturating_sub(fresh.into());
                if child.hidden_for == 0 {
                    let path = [parent, std::slice::from_ref(&child.segment)].concat();
                    children.push(describe(child, &root, &path));
                }
            }
        };
        for child in &mut node.children {
            // Azure lists the networks of every group directly under the folder.
            if suffix(&child.segment) == "resourcegroup" {
                let group = [&spelt[..], std::slice::from_ref(&child.segment)].concat();
                child.children.iter_mut().for_each(|vnet| show(vnet, &group));
            } else {
                show(child, &spelt);
            }
        }
        let mut listing = describe(node, &root, &spelt);
        listing["Children"] = children.into();
        Ok(listing)
    }

    /// The resource, and its path as it is echoed.
    fn resolve(&mut self, sent: &str) -> Result<(&mut Node, Vec<String>)> {
        let path = Path::parse(sent);
        let ours = path.connection.is_none_or(|name| name.eq_ignore_ascii_case(&self.tree.name));
        let found = self.tree.find(&path.segments).filter(|_| ours);
        let (node, spelt) =
            found.ok_or_else(|| Error::new(404, format!("The path '{sent}' is not valid.")))?;
        Ok((node, [path.prefix, spelt].concat()))
    }
}

fn describe(node: &Node, root: &str, path: &[String]) -> Value {
    let type_name = if path.is_empty() { "connection" } else { suffix(&node.segment) };
    let kind = node.kind();
    json!({
        "Id": node.id,
        "Name": node.name,
        "FullName": format!("{}.{type_name}", node.name),
        "IsContainer": !matches!(&*kind, "Network" | "Storage" | "Vm"),
        "ResourceType": kind,
        "ObjectTypeName": type_name,
        "RelativePath": path.join("/"),
        "XDPath": path.iter().fold(root.to_owned(), |all, segment| all + "\\" + segment),
    })
}
