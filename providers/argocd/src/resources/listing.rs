//! Argo CD's objects, for `terraform query`.

use interlock::mapping::from_json;
use interlock::{Cx, Listed, Model, NoFilter, Result, Results};
use serde_json::Value;

use super::application::Application;
use super::application_set::ApplicationSet;
use super::entry::{Entry, Registered};
use super::project::Project;
use crate::ArgoCd;
use crate::backend::{Kind, Reading, items};

/// Lists the objects of one namespace. Applications that a set has generated are left out.
#[derive(Model)]
pub struct Filter {
    /// The namespace that holds them, if not Argo CD's own.
    namespace: Option<String>,
}

/// `I` has fields of an object's metadata.
async fn identities<I: Model>(
    kind: Kind,
    namespace: Option<String>,
    argo: &ArgoCd,
    cx: &Cx,
) -> Result<Vec<I>> {
    let objects = argo.backend(cx).await?.list(cx, kind, namespace).await?;
    let is_generated = |it: &Value| {
        items(&it["metadata"]["ownerReferences"])
            .iter()
            .any(|owner| owner["kind"] == "ApplicationSet")
    };
    objects
        .iter()
        .filter(|it| !is_generated(it))
        .map(|it| from_json(&it["metadata"], None))
        .collect()
}

impl Listed for Project {
    type Filter = NoFilter;

    async fn list(_: NoFilter, argo: &ArgoCd, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        results.extend(identities(Kind::Project, None, argo, cx).await?).await
    }
}

impl Listed for Application {
    type Filter = Filter;

    async fn list(
        filter: Filter,
        argo: &ArgoCd,
        results: &Results<'_, Self>,
        cx: &Cx,
    ) -> Result<()> {
        results.extend(identities(Kind::Application, filter.namespace, argo, cx).await?).await
    }
}

impl Listed for ApplicationSet {
    type Filter = Filter;

    async fn list(
        filter: Filter,
        argo: &ArgoCd,
        results: &Results<'_, Self>,
        cx: &Cx,
    ) -> Result<()> {
        results.extend(identities(Kind::ApplicationSet, filter.namespace, argo, cx).await?).await
    }
}

impl<E: Entry> Listed for Registered<E> {
    type Filter = NoFilter;

    async fn list(_: NoFilter, argo: &ArgoCd, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let mut entries = argo.backend(cx).await?.entries(cx, E::LIST, Reading::Lookup).await?;
        // A host's chain of certificates is several entries.
        entries.dedup_by_key(|entry| E::LIST.name_of(entry));
        for entry in entries.iter_mut().filter(|entry| entry["certType"] == "https") {
            entry["certSubType"].take();
        }
        let identities = entries.iter().map(|entry| from_json(entry, None));
        results.extend(identities.collect::<Result<_>>()?).await
    }
}
