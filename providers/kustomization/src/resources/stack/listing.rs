//! Reading many objects in few calls: a list for each kind, and a GET for whatever the lists lack.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use interlock::concurrency::concurrently;
use interlock::{Result, ResultExt};
use interlock_kube::{Kind, Pages};
use serde_json::Value;

use super::PARALLELISM;
use super::inventory::Contents;
use super::scope::Scope;
use crate::id::ObjectId;
use crate::resources::manifest::{Manifest, text_at};
use crate::resources::target::Target;

/// Each kind holds one page in memory.
const KINDS_AT_ONCE: usize = 6;

/// An object's id, as text and in parts.
type Entry<'a> = (&'a String, &'a ObjectId);

/// Takes from a live object what its reader needs, so that no more than a page of them is held.
pub trait Inspect<T>: Fn(&ObjectId, &Kind, Value) -> T + Sync {}

impl<T, F: Fn(&ObjectId, &Kind, Value) -> T + Sync> Inspect<T> for F {}

/// What `inspect` makes of each of `objects` that exists, whoever holds it.
pub async fn read<T>(
    scope: Scope<'_>,
    objects: &Contents,
    inspect: impl Inspect<T>,
) -> Result<BTreeMap<String, T>> {
    let mut by_kind = BTreeMap::<_, Vec<Entry>>::new();
    for entry @ (_, id) in objects {
        by_kind.entry((&id.group, &id.kind, &id.version)).or_default().push(entry);
    }
    let groups = by_kind.into_values().collect();
    let mut found = BTreeMap::new();
    for results in
        concurrently(KINDS_AT_ONCE, groups, |group| read_kind(scope, group, &inspect)).await
    {
        found.extend(results?);
    }
    Ok(found)
}

/// The kind at the version of `id`, or at another if that is not served. `None` if it is gone.
async fn kind_of(scope: Scope<'_>, id: &ObjectId) -> Result<Option<Kind>> {
    let Scope { cluster, cx, .. } = scope;
    if !id.version.is_empty()
        && let Some(kind) = cluster.kind(cx, &id.group, &id.version, &id.kind).await?
    {
        return Ok(Some(kind));
    }
    match cluster.kind_at_any_version(cx, &id.group, &id.kind).await? {
        None => cluster.kind_for_certain(cx, &id.group, &id.kind).await,
        found => Ok(found),
    }
}

async fn read_kind<T>(
    scope: Scope<'_>,
    mut entries: Vec<Entry<'_>>,
    inspect: &impl Inspect<T>,
) -> Result<Vec<(String, T)>> {
    let Some((_, first)) = entries.first() else { return Ok(Vec::new()) };
    let Some(kind) = kind_of(scope, first).await? else { return Ok(Vec::new()) };
    entries.retain(|(_, id)| kind.is_namespaced != id.namespace.is_empty());
    let namespaces: BTreeSet<_> = entries.iter().map(|(_, id)| id.namespace.as_str()).collect();
    let unseen =
        entries.iter().map(|&(key, id)| ((id.namespace.clone(), id.name.clone()), (key, id)));
    let mut reader = Reader { scope, kind: &kind, unseen: unseen.collect(), found: Vec::new() };

    // Credentials may be allowed to list in all namespaces, in some, or nowhere.
    let is_listed = namespaces.len() > 1 && reader.list(None, inspect).await?;
    if !is_listed {
        for namespace in namespaces {
            reader.list(Some(namespace), inspect).await?;
        }
    }
    // An object may have lost its label, so only a GET can say that it is gone.
    let Reader { unseen, mut found, .. } = reader;
    let unseen = unseen.into_values().collect();
    for result in concurrently(PARALLELISM, unseen, |entry| get(scope, entry, inspect)).await {
        found.extend(result?);
    }
    Ok(found)
}

async fn get<T>(
    scope: Scope<'_>,
    (key, id): Entry<'_>,
    inspect: &impl Inspect<T>,
) -> Result<Option<(String, T)>> {
    let manifest = Manifest::of_id(id.clone());
    let found = Target::find(&manifest, scope.provider, scope.cx).await;
    let found = found.context(format!("Cannot read {key}"))?;
    Ok(found.map(|(target, live)| (key.clone(), inspect(id, &target.kind, live))))
}

struct Reader<'a, T> {
    scope: Scope<'a>,
    kind: &'a Kind,
    /// By namespace and name.
    unseen: HashMap<(String, String), Entry<'a>>,
    found: Vec<(String, T)>,
}

impl<T> Reader<'_, T> {
    /// Says whether the list could be read.
    async fn list(&mut self, namespace: Option<&str>, inspect: &impl Inspect<T>) -> Result<bool> {
        let Scope { set, cluster, cx, .. } = self.scope;
        let selector = set.selector();
        let mut pages = Pages::new(cluster, self.kind, namespace, &selector);
        loop {
            let page = match pages.next(cx).await {
                Ok(Some(page)) => page,
                Ok(None) => return Ok(true),
                Err(error) if error.effect() == interlock::Effect::Transient => return Err(error),
                Err(error) => {
                    tracing::debug!("Cannot list {}: {error}", self.kind.resource);
                    return cx.check().map(|()| false);
                }
            };
            for live in page {
                let [namespace, name] = ["/metadata/namespace", "/metadata/name"]
                    .map(|at| text_at(&live, at).to_owned());
                // Controllers copy labels to what they make, so a list holds strangers too.
                if let Some((key, id)) = self.unseen.remove(&(namespace, name)) {
                    self.found.push((key.clone(), inspect(id, self.kind, live)));
                }
            }
        }
    }
}
