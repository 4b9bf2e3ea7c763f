//! The ConfigMap that lists a stack's objects. It is the ApplySet's parent, and has the owner's stamp.

use std::collections::{BTreeMap, BTreeSet};

use interlock::ownership::STAMP_KEY;
use interlock::{Cx, Error, Facts, Name, Purpose, Remote, Removal, Result, Stamp};
use interlock_kube::Kind;
use serde_json::{Value, json};

use super::Views;
use super::scope::Scope;
use crate::id::ObjectId;
use crate::resources::manifest::Manifest;
use crate::resources::target::{Run, Target};
use crate::resources::{annotation, ownership, remote};

pub const ID_LABEL: &str = "applyset.kubernetes.io/id";
/// The key of the list: a JSON object of ids and API versions, compressed to fit in a ConfigMap.
const LIST: &str = "objects.v1.json.gz";

/// The objects that may be a stack's, by id. The version is empty where it is not known.
pub type Contents = BTreeMap<String, ObjectId>;

/// The inventory, and what a write changes in it.
pub struct Inventory<'a> {
    scope: Scope<'a>,
    manifest: Manifest,
    pub added: Contents,
    pub removed: BTreeSet<String>,
}

/// What the inventory `live` lists, and the objects in `state` too.
pub fn contents(live: Option<&Value>, state: &Views) -> Result<Contents> {
    let mut versions: BTreeMap<String, String> = BTreeMap::new();
    if let Some(live) = live {
        let list = live["binaryData"][LIST].as_str().and_then(annotation::unpack);
        versions = list.and_then(|list| serde_json::from_str(&list).ok()).ok_or_else(|| {
            Error::new(format!(
                "The ConfigMap {} holds no list of objects",
                live["metadata"]["name"]
            ))
            .hint(
                "If it is this stack's damaged inventory, delete it. The next apply writes it \
                 again.",
            )
        })?;
    }
    for id in state.keys() {
        versions.entry(id.clone()).or_default();
    }
    let parse = |(id, version): (String, String)| {
        let parsed = ObjectId { version, ..id.parse()? };
        Ok((id, parsed))
    };
    versions.into_iter().map(parse).collect()
}

impl<'a> Inventory<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let manifest = Manifest::of_id(ObjectId {
            group: String::new(),
            version: "v1".into(),
            kind: "ConfigMap".into(),
            namespace: scope.set.namespace.clone(),
            name: scope.set.inventory_name(),
        });
        Self { scope, manifest, added: Contents::new(), removed: BTreeSet::new() }
    }

    fn target(&self) -> Target<'_> {
        let Scope { cluster, cx, provider, .. } = self.scope;
        let group = String::new();
        let version = "v1".into();
        let resource = "configmaps".into();
        let kind = Kind { group, version, resource, is_namespaced: true };
        Target { manifest: &self.manifest, cluster, cx, provider, kind, stamp: None }
    }

    fn body(&self, contents: &Contents, stamp: &Stamp) -> Result<Value> {
        let set = self.scope.set;
        let versions: BTreeMap<_, _> = contents.iter().map(|(id, it)| (id, &it.version)).collect();
        let group_kind =
            |id: &ObjectId| format!("{}.{}", id.kind, id.group).trim_end_matches('.').to_owned();
        let kinds: BTreeSet<_> = contents.values().map(group_kind).collect();
        let mut namespaces: BTreeSet<_> =
            contents.values().map(|id| id.namespace.as_str()).collect();
        namespaces.retain(|namespace| !namespace.is_empty() && *namespace != set.namespace);
        Ok(json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": self.manifest.id.name,
                "namespace": set.namespace,
                "labels": {ID_LABEL: set.id},
                "annotations": {
                    STAMP_KEY: stamp.to_string(),
                    "applyset.kubernetes.io/tooling": format!("{}/v1", ownership::MANAGER),
                    "applyset.kubernetes.io/contains-group-kinds": Vec::from_iter(kinds).join(","),
                    "applyset.kubernetes.io/additional-namespaces": Vec::from_iter(namespaces).join(","),
                },
            },
            "binaryData": {LIST: annotation::pack(&serde_json::to_string(&versions)?)?},
        }))
    }
}

impl Remote for Inventory<'_> {
    type Live = Value;

    fn name(&self) -> Name {
        self.scope.set.name()
    }

    fn stored_id(&self) -> Option<&str> {
        None
    }

    fn facts(live: &Value) -> Facts<'_> {
        remote::facts(live)
    }

    fn checkpoint(&self, _cx: &Cx) {}

    async fn find(&self, _cx: &Cx) -> Result<Option<Value>> {
        self.target().get().await
    }

    async fn create(&self, stamp: &Stamp, _cx: &Cx) -> Result<Value> {
        self.target().post(&self.body(&self.added, stamp)?).await.map_err(|error| {
            let namespace = &self.scope.set.namespace;
            let summary =
                format!("Cannot create the stack's inventory in the namespace {namespace}");
            error.context(summary).hint(
                "`inventory_namespace` must exist or be in the build, and the credentials must be \
                 allowed to write ConfigMaps there.",
            )
        })
    }

    async fn update(&self, live: Value, stamp: &Stamp, _: Purpose, _cx: &Cx) -> Result<Value> {
        let listed = contents(Some(&live), &Views::new())?;
        let mut wanted = listed.clone();
        wanted.extend(self.added.clone());
        wanted.retain(|id, _| !self.removed.contains(id));
        if wanted == listed && Self::facts(&live).stamp == Some(&stamp.to_string()) {
            return Ok(live);
        }
        let mut body = self.body(&wanted, stamp)?;
        body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        self.target().patch("application/merge-patch+json", &body, Run::Real).await
    }

    async fn delete(&self, live: &Value, _cx: &Cx) -> Result<Removal> {
        self.target().delete(live).await
    }
}
