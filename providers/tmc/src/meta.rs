//! The `meta` block that every object has.

use std::collections::BTreeMap;

use interlock::mapping::{KeyOwner, to_json};
use interlock::ownership::STAMP_KEY;
use interlock::{Computed, Model};

use crate::free_form::is_empty;

pub type Strings = BTreeMap<String, String>;

#[derive(Clone, Default, Model)]
pub struct Tags {
    /// Labels. Those that TMC adds cause no difference and are kept.
    #[tf(canonical = without_servers_keys, keys = label_owner)]
    labels: Option<Strings>,
    /// Annotations. Those that others add cause no difference and are kept.
    #[tf(optional, stable, canonical = without_servers_keys, keys = annotation_owner)]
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
    pub resource_version: Computed<String>,
}

fn is_servers_key(key: &str) -> bool {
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

fn label_owner(key: &str) -> KeyOwner {
    if is_servers_key(key) { KeyOwner::Service } else { KeyOwner::Configuration }
}

fn annotation_owner(key: &str) -> KeyOwner {
    match key {
        // No state has the stamp, so it is never read or removed.
        STAMP_KEY => KeyOwner::Author,
        _ if is_servers_key(key) => KeyOwner::Service,
        _ => KeyOwner::AuthorOrImporter,
    }
}

impl Meta {
    pub fn uid(meta: &Computed<Self>) -> Option<&String> {
        meta.known()?.uid.known()
    }

    /// Whether it has a label, an annotation or a description.
    pub fn has_settings(&self) -> bool {
        !is_empty(&to_json(self))
    }

    /// Gives `meta` the labels, annotations and description of `state`, where that has them.
    pub fn keep_settings(meta: &mut Computed<Self>, state: &Computed<Self>) {
        let (Computed::Known(meta), Computed::Known(state)) = (meta, state) else { return };
        meta.description.clone_from(&state.description);
        meta.tags.labels.clone_from(&state.tags.labels);
        if !state.tags.annotations.is_unknown() {
            meta.tags.annotations.clone_from(&state.tags.annotations);
        }
    }
}
