//! A local state file, by resource address.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::Value;

/// The state of a workspace.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The whole file.
    pub json: Value,
    instances: BTreeMap<String, Value>,
    objects: BTreeSet<String>,
}

impl State {
    /// Reads the text of a state file.
    pub fn parse(text: &str) -> Result<Self> {
        // The CLIs create the file, empty, before they have anything to put in it.
        if text.is_empty() {
            return Ok(Self::default());
        }
        let json: Value = serde_json::from_str(text).context("the state is not JSON")?;
        let mut instances = BTreeMap::new();
        let mut objects = BTreeSet::new();
        for resource in json["resources"].as_array().into_iter().flatten() {
            for instance in resource["instances"].as_array().into_iter().flatten() {
                let address = address(resource, instance);
                if resource["mode"] != "data" {
                    objects.insert(address.clone());
                }
                instances.insert(address, instance.clone());
            }
        }
        Ok(Self { json, instances, objects })
    }

    /// Every address, in order, such as `ipam_allocation.net["a"]` or `data.x.y`.
    pub fn addresses(&self) -> Vec<&str> {
        self.instances.keys().map(String::as_str).collect()
    }

    /// The addresses of what a destroy would delete, which leaves out data sources.
    pub fn objects(&self) -> Vec<&str> {
        self.objects.iter().map(String::as_str).collect()
    }

    /// The whole record of `address`, with `status`, `private` and `schema_version`.
    pub fn instance(&self, address: &str) -> Result<&Value> {
        let found = self.instances.get(address);
        found.with_context(|| format!("the state has no {address}, only {:?}", self.addresses()))
    }

    /// The attributes of `address`.
    pub fn attributes(&self, address: &str) -> Result<&Value> {
        Ok(&self.instance(address)?["attributes"])
    }

    /// One string attribute of `address`.
    pub fn string(&self, address: &str, attribute: &str) -> Result<String> {
        let value = &self.attributes(address)?[attribute];
        let text = value.as_str().map(str::to_owned);
        text.with_context(|| format!("{address}.{attribute} is {value}, not a string"))
    }

    /// One string attribute of every instance whose address starts with `prefix`, by address.
    pub fn strings(&self, prefix: &str, attribute: &str) -> Result<BTreeMap<String, String>> {
        let addresses = self.instances.keys().filter(|address| address.starts_with(prefix));
        addresses.map(|address| Ok((address.clone(), self.string(address, attribute)?))).collect()
    }

    /// Whether the next apply will replace `address` because its create failed.
    pub fn is_tainted(&self, address: &str) -> Result<bool> {
        Ok(self.instance(address)?["status"] == "tainted")
    }

    /// The root module's outputs, as an object of plain values.
    pub fn outputs(&self) -> Value {
        let outputs = self.json["outputs"].as_object().into_iter().flatten();
        outputs.map(|(name, output)| (name.clone(), output["value"].clone())).collect()
    }
}

fn address(resource: &Value, instance: &Value) -> String {
    let data = (resource["mode"] == "data").then_some("data");
    let parts =
        [resource["module"].as_str(), data, resource["type"].as_str(), resource["name"].as_str()];
    let mut address = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
    if let Some(key) = instance.get("index_key") {
        address += &format!("[{key}]");
    }
    if let Some(key) = instance["deposed"].as_str() {
        address += &format!(" (deposed {key})");
    }
    address
}
