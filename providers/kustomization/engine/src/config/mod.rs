//! The kustomization file.

mod decode;
mod entries;
pub(crate) mod helm;
mod spec;
mod var;

use std::collections::BTreeMap;

pub(crate) use decode::{At, Mode, decode};
pub(crate) use entries::*;
use interlock_goyaml::{Body, Entry, Node};
use serde::Deserialize;
pub(crate) use spec::Spec;
pub(crate) use var::{ObjectRef, Var};

use self::helm::{Chart, Globals, OldChart};
use crate::base::error::{Error, Result, fail};
use crate::base::limits::KUSTOMIZATION_BYTES;
use crate::base::options::Dialect;
use crate::load::loader::Loader;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", IN_MEMORY];
const IN_MEMORY: &str = "Kustomization";
const DEPRECATED: [(&str, &str); 6] = [
    ("bases", "resources"),
    ("commonLabels", "labels"),
    ("imageTags", "images"),
    ("patchesJson6902", "patches"),
    ("patchesStrategicMerge", "patches"),
    ("vars", "replacements"),
];

pub(crate) type Pairs = BTreeMap<String, String>;

/// A root kustomization that is not on disk.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// Its text. Errors call it `Kustomization`.
    pub kustomization: String,
    /// YAML that is loaded after its `resources`. Errors call each `inline_resources[N]`.
    pub inline: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Kustomization {
    api_version: At<String>,
    kind: At<String>,
    #[serde(rename = "metadata")]
    _metadata: Metadata,
    pub openapi: At<Pairs>,
    pub name_prefix: At<String>,
    pub name_suffix: At<String>,
    pub namespace: At<String>,
    pub common_labels: At<Pairs>,
    pub labels: Vec<At<Labels>>,
    pub common_annotations: At<Pairs>,
    pub patches_strategic_merge: Vec<At<String>>,
    pub patches_json6902: Vec<At<Patch>>,
    pub patches: Vec<At<Patch>>,
    pub images: Vec<At<Image>>,
    image_tags: Vec<At<Image>>,
    pub replacements: Vec<At<Replacement>>,
    pub replicas: Vec<At<Replicas>>,
    pub vars: Vec<At<Var>>,
    pub sort_options: Option<At<SortOptions>>,
    pub resources: Vec<At<String>>,
    pub components: Vec<At<String>>,
    pub crds: Vec<At<String>>,
    bases: Vec<At<String>>,
    pub config_map_generator: Vec<At<Generator>>,
    pub secret_generator: Vec<At<Generator>>,
    pub helm_globals: Option<Globals>,
    pub helm_charts: Vec<At<Chart>>,
    helm_chart_inflation_generator: At<Vec<OldChart>>,
    pub generator_options: GeneratorOptions,
    pub configurations: Vec<At<String>>,
    pub generators: Vec<At<String>>,
    pub transformers: Vec<At<String>>,
    pub validators: Vec<At<String>>,
    pub build_metadata: Vec<String>,
    /// Which of the accepted names the file has.
    #[serde(skip)]
    pub file_name: &'static str,
    /// How errors name the file.
    #[serde(skip)]
    pub label: String,
}

impl Kustomization {
    /// The one kustomization of the loader's directory.
    pub fn load(loader: &Loader, overlay: Option<&Overlay>) -> Result<Box<Self>> {
        loader.budget().spend(KUSTOMIZATION_BYTES)?;
        let mut found = Vec::new();
        for name in FILE_NAMES {
            found.extend(loader.read_if_present(name)?.map(|content| (name, content)));
        }
        let (file_name, label, content) = match (overlay, found.as_slice()) {
            (Some(overlay), []) => (IN_MEMORY, IN_MEMORY.into(), overlay.kustomization.as_bytes()),
            (None, [(name, content)]) => (*name, loader.label(name), content.as_slice()),
            (None, []) => fail!(
                "unable to find one of 'kustomization.yaml', 'kustomization.yml' or \
                 'Kustomization' in directory '{}'",
                loader.label("")
            ),
            (Some(_), [(name, _), ..]) => fail!(
                "Found multiple kustomization files: the overlay takes the place of '{}'; move \
                 that file into a directory of its own",
                loader.label(name)
            ),
            (None, _) => {
                fail!("Found multiple kustomization files under '{}'; keep one", loader.label(""))
            }
        };
        let has_inline = overlay.is_some_and(|overlay| !overlay.inline.is_empty());
        let mut this =
            Self::parse(content, has_inline, loader).map_err(|error| error.in_file(&label))?;
        (this.file_name, this.label) = (file_name, label);
        Ok(this)
    }

    fn parse(content: &[u8], has_inline: bool, loader: &Loader) -> Result<Box<Self>> {
        let mut node = loader.budget().read_v2(content)?;
        if loader.options().dialect == Dialect::V5_7 {
            drop_unknown_patch_options(&mut node);
        }
        join_respelled_maps(&mut node);
        let mut this: Box<Self> = decode(&node, Mode::Strict)?;
        if !has_inline && !node.entries().iter().any(says_something) {
            fail!("kustomization.yaml is empty; give it `resources` or another field");
        }
        this.check_kinds()?;
        for (old, new) in DEPRECATED {
            if node.entries().iter().any(|e| e.key.eq_ignore_ascii_case(old) && !e.value.is_null())
            {
                loader.build.warn(format!("'{old}' is deprecated; use '{new}'"));
            }
        }
        this.resources.append(&mut this.bases);
        this.images.append(&mut this.image_tags);
        let At { line, value } = std::mem::take(&mut this.helm_chart_inflation_generator);
        let (charts, globals) = helm::modernise(value);
        this.helm_charts.extend(charts.into_iter().map(|value| At { line, value }));
        this.helm_globals.get_or_insert(globals);
        Ok(this)
    }

    pub fn is_component(&self) -> bool {
        *self.kind == "Component"
    }

    fn check_kinds(&self) -> Result<()> {
        let refuse = |line, message: &str| Err(Error::new(message).on_line(line));
        let wanted = match self.kind.as_str() {
            "" | "Kustomization" => "kustomize.config.k8s.io/v1beta1",
            "Component" => "kustomize.config.k8s.io/v1alpha1",
            _ => return refuse(self.kind.line, "kind should be Kustomization or Component"),
        };
        if !self.api_version.is_empty() && *self.api_version != wanted {
            return refuse(self.api_version.line, &format!("apiVersion should be {wanted}"));
        }
        match self.config_map_generator.iter().find(|entry| entry.secret_type.is_some()) {
            Some(entry) => refuse(entry.line, "unknown field \"type\"; only a secret has one"),
            None => Ok(()),
        }
    }
}

/// An empty list counts, unless it is one of those that are moved to a newer field.
fn says_something(Entry { key, value, .. }: &Entry) -> bool {
    let is_one_of = |names: &[&str]| names.iter().any(|name| key.eq_ignore_ascii_case(name));
    match value.body {
        _ if is_one_of(&["apiVersion", "kind"]) => false,
        Body::Scalar(_) => !value.value().is_empty(),
        _ => {
            !(value.is_empty() && is_one_of(&["bases", "imageTags", "helmChartInflationGenerator"]))
        }
    }
}

fn drop_unknown_patch_options(kustomization: &mut Node) {
    for field in ["patches", "patchesJson6902"] {
        let Some(Body::Seq(patches)) = kustomization.get_mut(field).map(|n| &mut n.body) else {
            continue;
        };
        for options in patches.iter_mut().filter_map(|patch| patch.get_mut("options")) {
            if let Body::Map(options) = &mut options.body {
                options.retain(|o| matches!(&*o.key, "allowNameChange" | "allowKindChange"));
            }
        }
    }
}

/// A map field that is written twice, in different cases, holds the pairs of both.
fn join_respelled_maps(kustomization: &mut Node) {
    let mut earlier = std::collections::HashMap::new();
    for field in crate::nodes::tree::entries_mut(kustomization) {
        if let interlock_goyaml::Body::Map(pairs) = &mut field.value.body
            && let Some(before) = earlier.insert(field.key.to_ascii_lowercase(), pairs)
            && let Some(pairs) = earlier.get_mut(&field.key.to_ascii_lowercase())
        {
            pairs.splice(..0, before.drain(..));
        }
    }
}
