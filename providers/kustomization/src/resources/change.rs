//! Bringing a live object to its manifest, by a patch or by server-side apply.

use interlock::Result;
use interlock::ownership::STAMP_KEY;
use serde_json::{Value, json};

use super::gaps::{self, Forms, Gap};
use super::manifest::Manifest;
use super::target::{Options, Run, Target, has_status};
use super::{aliases, annotation, field_path, kinds, ownership};
use crate::patch::three_way;

/// What the server writes whatever a manifest says.
const SERVER_FIELDS: [&str; 8] = [
    "status",
    "metadata.creationTimestamp",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.selfLink",
    "metadata.uid",
    "metadata.annotations.deprecated.daemonset.template.generation",
];

/// The update of one live object.
pub struct Change<'a> {
    pub target: &'a Target<'a>,
    pub live: &'a Value,
    options: &'a Options,
    /// What was applied last. If that is not known, it declares nothing.
    original: Value,
    wanted: Value,
}

impl<'a> Change<'a> {
    pub fn new(
        target: &'a Target<'a>,
        live: &'a Value,
        last_applied: Option<&Manifest>,
        options: &'a Options,
    ) -> Self {
        let original = last_applied.map(aliases::stored_form);
        let mut wanted = aliases::stored_form(target.manifest);
        field_path::keep_live(&mut wanted, original.as_ref(), live, &options.ignored);
        let mut original = original.unwrap_or_else(|| json!({"metadata": {}}));
        if target.manifest.is_secret() {
            aliases::spare_undeclared_keys(&original, &mut wanted);
        } else if kinds::is_built_in(&target.manifest.id.group) {
            aliases::declare_both_account_fields(&mut original, &wanted);
        }
        Self { target, live, options, original, wanted }
    }

    /// Makes the change, or tries it, and gives the resulting object.
    pub async fn send(&self, run: Run) -> Result<Value> {
        if self.options.server_side { self.apply(run).await } else { self.patch(run).await }
    }

    /// The manifest's edits that `updated` lacks. `fresh` is a new object's form, or null.
    pub fn gaps<'b>(&'b self, updated: &'b Value, fresh: &'b Value) -> Vec<Gap<'b>> {
        let mut ignored = self.options.ignored.clone();
        ignored.extend(SERVER_FIELDS.map(str::to_owned));
        ignored.extend(annotation::KEYS.map(|key| format!("metadata.annotations.{key}")));
        ignored.push(format!("metadata.annotations.{STAMP_KEY}"));
        // Dropping `replicas` from the manifest is how users hand it over to an autoscaler.
        if self.options.server_side && ownership::is_scaled_by_another(self.live) {
            ignored.push("spec.replicas".to_owned());
        }
        let Self { original, wanted, live, .. } = self;
        gaps::find(Forms { original, wanted, live, updated, fresh }, &ignored)
    }

    /// The fields in which the manifest differs from the one that was applied last.
    pub fn edited_fields(&self) -> Vec<String> {
        let unchanged = &self.original;
        let forms = Forms {
            original: unchanged,
            wanted: &self.wanted,
            live: unchanged,
            updated: unchanged,
            fresh: &Value::Null,
        };
        let mut paths: Vec<_> = gaps::find(forms, &[]).into_iter().map(|gap| gap.path).collect();
        paths.dedup();
        paths
    }

    async fn patch(&self, run: Run) -> Result<Value> {
        let modified = self.target.body(self.wanted.clone(), self.options)?;
        let mut original = self.original.clone();
        // This deletes the form of the annotation that is not written now.
        for key in annotation::KEYS {
            if let Some(value) = self.live["metadata"]["annotations"].get(key) {
                original["metadata"]["annotations"][key] = value.clone();
            }
        }
        let schemas = self.target.schemas().await?;
        let patch = three_way(&original, &modified, self.live, schemas.as_deref())?;
        if patch.is_empty() {
            return Ok(self.live.clone());
        }
        self.target.patch(patch.content_type, &patch.body, run).await
    }

    /// Server-side apply cannot remove a field that another manager shares, or a default that the
    /// change makes invalid. Such a change is made in one patch, and then applied to own it.
    async fn apply(&self, run: Run) -> Result<Value> {
        let body = self.target.body(self.wanted.clone(), self.options)?;
        let mut force = self.options.force;
        match run {
            Run::Real => self.hand_over(self.live).await?,
            // A dry run cannot see the handover, and would clash with the entries that it removes.
            Run::Dry => force |= ownership::handover(self.live).is_some(),
        }
        let patched = match self.target.apply(&body, force, Run::Dry).await {
            Ok(applied) => {
                let gaps = self.gaps(&applied, &Value::Null);
                if gaps.iter().any(|gap| gap.removal.is_some()) {
                    Some(self.replace_with(gaps::close(&applied, &gaps), run).await?)
                } else if run == Run::Dry {
                    return Ok(applied);
                } else {
                    None
                }
            }
            Err(error) if has_status(&error, |status| status.code == 422) => {
                Some(self.patch(run).await?)
            }
            Err(error) => return Err(error),
        };
        match patched {
            Some(patched) if run == Run::Dry => return Ok(patched),
            Some(patched) => self.hand_over(&patched).await?,
            None => {}
        }
        self.target.apply(&body, force, Run::Real).await
    }

    async fn hand_over(&self, live: &Value) -> Result<()> {
        if let Some(handover) = ownership::handover(live) {
            self.target.patch("application/json-patch+json", &handover, Run::Real).await?;
        }
        Ok(())
    }

    /// Makes the live object equal to `object`, unless it has changed since that was made from it.
    async fn replace_with(&self, mut object: Value, run: Run) -> Result<Value> {
        let version = object["metadata"]["resourceVersion"].clone();
        for name in ["generation", "managedFields"] {
            if let Some(metadata) = object["metadata"].as_object_mut() {
                metadata.insert(name.to_owned(), self.live["metadata"][name].clone());
            }
        }
        let mut patch = three_way(self.live, &object, self.live, None)?;
        if run == Run::Real {
            patch.body["metadata"]["resourceVersion"] = version;
        }
        self.target.patch(patch.content_type, &patch.body, run).await
    }
}
