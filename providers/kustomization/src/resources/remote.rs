//! An object as the SDK's life cycle sees it.

use interlock::ownership::{Adoption, STAMP_KEY};
use interlock::{Computed, Cx, Facts, Name, Purpose, Remote, Removal, Result, Stamp};
use serde_json::Value;

use super::manifest::{Manifest, text_at};
use super::target::Target;
use super::{Object, annotation, create, ownership, update};
use crate::Kustomize;

pub fn name(manifest: &Manifest) -> Name {
    Name::new("Object", manifest.to_string())
}

pub fn facts(live: &Value) -> Facts<'_> {
    let status = || {
        let lists = [&live["metadata"]["finalizers"], &live["spec"]["finalizers"]];
        let finalizers = lists.into_iter().filter_map(Value::as_array).flatten();
        let finalizers: Vec<_> = finalizers.filter_map(Value::as_str).collect();
        let held = if finalizers.is_empty() { "none".into() } else { finalizers.join(", ") };
        format!("It still exists; finalizers: {held}")
    };
    Facts {
        id: text_at(live, "/metadata/uid"),
        stamp: live["metadata"]["annotations"][STAMP_KEY].as_str(),
        deletion: if live["metadata"]["deletionTimestamp"].is_string() {
            Some(status())
        } else {
            None
        },
    }
}

/// The object that a manifest names.
pub struct InCluster<'a> {
    pub wanted: &'a Object,
    pub manifest: &'a Manifest,
    /// `None` for a create.
    pub prior: Option<&'a Object>,
    pub provider: &'a Kustomize,
    pub cx: &'a Cx,
}

pub struct Found<'a> {
    pub target: Target<'a>,
    pub live: Value,
}

impl<'a> Remote for InCluster<'a> {
    type Live = Found<'a>;

    fn name(&self) -> Name {
        name(self.manifest)
    }

    fn stored_id(&self) -> Option<&str> {
        self.prior?.id.known().map(String::as_str)
    }

    fn facts<'b>(Found { live, .. }: &'b Found<'a>) -> Facts<'b> {
        facts(live)
    }

    /// An object that was restored from a backup has a new uid, and the same manifest.
    fn resembles(&self, Found { live, .. }: &Found<'a>) -> bool {
        let Some(held) = self.prior.and_then(|prior| prior.declared(self.cx).ok()) else {
            return false;
        };
        match annotation::last_applied(live, &held) {
            Some(applied) => held.means(&applied.text),
            // Server-side apply leaves out an annotation that is too large.
            None => ownership::was_applied_by_us(live),
        }
    }

    fn adoption(&self) -> Adoption {
        self.wanted.adopt.into()
    }

    fn rejects_duplicates(&self) -> bool {
        true
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(&Object { id: Computed::Null, ..self.wanted.clone() });
    }

    async fn find(&self, _cx: &Cx) -> Result<Option<Found<'a>>> {
        let found = Target::find(self.manifest, self.provider, self.cx).await?;
        Ok(found.map(|(target, live)| Found { target, live }))
    }

    async fn create(&self, stamp: &Stamp, _cx: &Cx) -> Result<Found<'a>> {
        create::write(self, stamp).await
    }

    async fn update(
        &self,
        found: Found<'a>,
        stamp: &Stamp,
        _: Purpose,
        _cx: &Cx,
    ) -> Result<Found<'a>> {
        update::write(self, found, stamp).await
    }

    async fn delete(&self, found: &Found<'a>, _cx: &Cx) -> Result<Removal> {
        found.target.delete(&found.live).await
    }
}
