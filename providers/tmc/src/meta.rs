//! The `meta` block that every object has.

use interlock::{Computed, Model, STAMP_KEY};
use serde_json::{Value, json};

use crate::json::{Strings, strings, text};

#[derive(Clone, Default, Model)]
pub struct Tags {
    /// Labels. Those that TMC adds cause no difference and are kept.
    #[tf(canonical = without_servers_keys)]
    labels: Option<Strings>,
    /// Annotations. Those that others add cause no difference and are kept.
    #[tf(optional, stable, canonical = without_servers_keys)]
    annotations: Computed<Strings>,
}

#[derive(Clone, Default, Model)]
pub struct Meta {
    #[tf(flatten)]
    tags: Tags,
    /// What the object is for.
    description: Option<String>,
    /// Its unique id.
    #[tf(stable)]
    uid: Computed<String>,
    /// Its version at the service.
    resource_version: Computed<String>,
}

pub fn is_servers_key(key: &str) -> bool {
    key == "authoritativeRID"
        || key == STAMP_KEY
        || ["tmc.cloud.vmware.com", "x-customer-domain", "GeneratedTemplateID"]
            .iter()
            .any(|sign| key.contains(sign))
}

fn without_servers_keys(map: &Strings) -> Strings {
    map.iter()
        .filter(|(key, _)| !is_servers_key(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

impl Tags {
    pub fn to_json(&self) -> Value {
        json!({ "labels": self.labels, "annotations": self.annotations.known() })
    }

    pub fn absorb(&mut self, live: &Value) {
        let mut annotations = strings(&live["annotations"]);
        annotations.remove(STAMP_KEY);
        if let Some(ours) = self.annotations.known() {
            annotations.retain(|key, _| ours.contains_key(key) || is_servers_key(key));
        }
        self.annotations.set(annotations);
        self.labels = Some(strings(&live["labels"]));
    }
}

impl Meta {
    pub fn uid(meta: &Computed<Self>) -> Option<&String> {
        meta.known()?.uid.known()
    }

    pub fn to_json(meta: &Computed<Self>) -> Value {
        meta.known().map_or(Value::Null, |meta| {
            let mut json = meta.tags.to_json();
            json["description"] = json!(meta.description);
            json
        })
    }

    pub fn absorb(meta: &mut Computed<Self>, live: &Value) {
        let mut tags = meta.known().map(|meta| meta.tags.clone()).unwrap_or_default();
        tags.absorb(live);
        meta.set(Self {
            tags,
            description: Some(text(&live["description"])),
            uid: Computed::Known(text(&live["uid"])),
            resource_version: Computed::Known(text(&live["resourceVersion"])),
        });
    }
}
