//! The built-in transformers.

pub(crate) mod images;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod namespace;
pub(crate) mod patches;
pub(crate) mod replacements;
pub(crate) mod replicas;
pub(crate) mod value_add;

use self::names::Affix;
use self::namespace::Namespacing;
use crate::base::error::Result;
use crate::config::{Kustomization, Labels, Spec};
use crate::load::loader::Loader;
use crate::steps::objects::Objects;
use crate::steps::origin::Origin;
use crate::steps::specs::{self, Specs};

/// Runs the transformers that the fields of a kustomization stand for, in kustomize's order.
pub(crate) fn run(
    k: &Kustomization,
    objects: &mut Objects,
    specs: &Specs,
    origin: Option<&Origin>,
    loader: &Loader,
) -> Result<()> {
    let build = loader.build;
    let mut steps = Steps { objects, origin, loader, file: &k.label };
    if !k.patches_strategic_merge.is_empty() {
        steps.run("PatchStrategicMerge", 0, |objects| {
            patches::strategic_merge(&k.patches_strategic_merge, &k.label, objects, loader)
        })?;
    }
    for patch in &k.patches {
        steps.run("Patch", patch.line, |objects| patches::either(patch, objects, loader))?;
    }
    if !k.namespace.is_empty() {
        let namespacing = Namespacing::to(&k.namespace, &specs.namespace);
        steps.run("Namespace", k.namespace.line, |objects| namespacing.run(objects, build))?;
    }
    for (kind, text, affix, specs) in [
        ("Prefix", &k.name_prefix, Affix::Prefix, &specs.name_prefix),
        ("Suffix", &k.name_suffix, Affix::Suffix, &specs.name_suffix),
    ] {
        if !text.is_empty() {
            steps.run(kind, text.line, |objects| names::add(affix, text, specs, objects, build))?;
        }
    }
    for entry in &k.labels {
        steps.run("Label", entry.line, |objects| {
            labels::add(&entry.pairs, &label_specs(entry, specs)?, objects, build)
        })?;
    }
    for (kind, pairs, specs, runs_anyway) in [
        ("Label", &k.common_labels, &specs.common_labels, !k.labels.is_empty()),
        ("Annotations", &k.common_annotations, &specs.common_annotations, false),
    ] {
        if runs_anyway || !pairs.is_empty() {
            steps.run(kind, pairs.line, |objects| labels::add(pairs, specs, objects, build))?;
        }
    }
    for patch in &k.patches_json6902 {
        steps.run("PatchJson6902", patch.line, |objects| {
            patches::json6902(patch, objects, loader)
        })?;
    }
    for entry in &k.replicas {
        steps
            .run("ReplicaCount", entry.line, |o| replicas::set(entry, &specs.replicas, o, build))?;
    }
    for image in &k.images {
        steps.run("ImageTag", image.line, |o| images::set(image, &specs.images, o, build))?;
    }
    if !k.replacements.is_empty() {
        steps.run("Replacement", 0, |o| replacements::run(&k.replacements, &k.label, o, loader))?;
    }
    Ok(())
}

fn label_specs(entry: &Labels, all: &Specs) -> Result<Vec<Spec>> {
    let mut specs = entry.fields.clone();
    specs::extend(&mut specs, &all.labels)?;
    if entry.include_selectors {
        specs::extend(&mut specs, &all.common_labels)?;
        return Ok(specs);
    }
    if entry.include_templates {
        specs::extend(&mut specs, &all.template_labels)?;
    }
    specs::extend(&mut specs, &[Spec::creating("metadata/labels")])?;
    Ok(specs)
}

struct Steps<'a> {
    objects: &'a mut Objects,
    origin: Option<&'a Origin>,
    loader: &'a Loader<'a>,
    file: &'a str,
}

impl Steps<'_> {
    /// A step with no line places its own errors.
    fn run(
        &mut self,
        kind: &str,
        line: u32,
        step: impl FnOnce(&mut Objects) -> Result<()>,
    ) -> Result<()> {
        step(self.objects).map_err(|e| if line == 0 { e } else { e.via(self.file, line) })?;
        let Some(origin) = self.origin else { return Ok(()) };
        let author = origin.builtin(&format!("{kind}Transformer"));
        self.objects
            .update_all(self.loader.build, |object| author.changed(object, self.loader.budget()))
    }
}
