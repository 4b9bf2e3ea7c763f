//! What a build gives, which all data sources share.

use std::collections::{BTreeMap, BTreeSet};

use aws_lc_rs::digest::{SHA512, digest};
use interlock::text::hex;
use interlock::{Computed, Cx, Model, Secret, Warning};
use interlock_kustomize::{Built, Object};

use crate::builder::Digest;
use crate::id::{Format, ObjectId};

#[derive(Model)]
pub struct Hiding {
    /// Move Secrets from `manifests` to `sensitive_manifests`, so that plans do not show them.
    /// `ids` and `ids_prio` still list them, and state still holds them in clear.
    hide_secrets: Option<bool>,
}

#[derive(Model)]
pub struct Outputs {
    /// The SHA-512 of the objects as YAML, in the order in which they were loaded.
    id: Computed<String>,
    /// The id of every object: `group/Kind/namespace/name`, with `_` for no group or namespace.
    ids: Computed<BTreeSet<String>>,
    /// The ids in three sets, to apply one after another: namespaces and custom resource
    /// definitions, then most objects, then webhook configurations.
    ids_prio: Computed<Vec<BTreeSet<String>>>,
    /// Each object as JSON, by its id.
    manifests: Computed<BTreeMap<String, String>>,
    /// With `hide_secrets`, each Secret by its id; otherwise empty. The keys are not sensitive.
    sensitive_manifests: Computed<BTreeMap<String, Hidden>>,
}

// The mark is on the entries: on the map itself, even an empty one, it would make the CLIs refuse
// every existing output of a whole data source, and every `for_each` over the map.
#[derive(Model)]
struct Hidden {
    /// The Secret as JSON.
    manifest: Secret,
}

impl Outputs {
    pub fn digest(format: Format, hiding: &Hiding, cx: &Cx) -> impl Digest<Self> + use<> {
        let hide_secrets = hiding.hide_secrets == Some(true);
        let cx = cx.clone();
        move |built: &Built| Self::of(built, format, hide_secrets, &cx)
    }

    fn of(
        built: &Built,
        format: Format,
        hide_secrets: bool,
        cx: &Cx,
    ) -> interlock_kustomize::Result<Self> {
        let hash = digest(&SHA512, built.yaml()?.as_bytes());
        let mut ids = BTreeSet::new();
        let [mut first, mut rest, mut last] = [const { BTreeSet::new() }; 3];
        let mut manifests = BTreeMap::new();
        let mut hidden = BTreeMap::new();
        for (object, json) in built.objects.iter().zip(built.json()?) {
            let id = id_of(object);
            let key = id.format(format);
            if !ids.insert(key.clone()) {
                cx.warn(Warning::new(format!("Two objects have the id {key}")).hint(format!(
                    "Only the later one, of version {}, is in the result. Remove the other.",
                    id.version
                )));
            }
            // By prefix and in any group, as upstream: another set is another resource address.
            let is = |prefixes: [&str; 2]| prefixes.iter().any(|start| id.kind.starts_with(start));
            if is(["Namespace", "CustomResourceDefinition"]) {
                first.insert(key.clone());
            } else if is(["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]) {
                last.insert(key.clone());
            } else {
                rest.insert(key.clone());
            }
            if hide_secrets && id.group.is_empty() && id.kind == "Secret" {
                hidden.insert(key, Hidden { manifest: json.into() });
            } else {
                manifests.insert(key, json);
            }
        }
        Ok(Self {
            id: Computed::Known(hex(hash.as_ref())),
            ids: Computed::Known(ids),
            ids_prio: Computed::Known(vec![first, rest, last]),
            manifests: Computed::Known(manifests),
            sensitive_manifests: Computed::Known(hidden),
        })
    }
}

pub fn id_of(object: &Object) -> ObjectId {
    let id = object.id();
    ObjectId {
        group: id.group.to_string(),
        version: id.version.to_string(),
        kind: id.kind.to_string(),
        namespace: id.namespace.to_string(),
        name: id.name.to_string(),
    }
}
