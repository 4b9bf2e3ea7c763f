//! A kustomization that is written in HCL.

mod document;
mod generators;
mod helm;
mod selectors;
mod transformers;

use std::collections::BTreeMap;

use interlock::{Cx, Error, Model, Result, Step};
use interlock_kustomize::{Engine, Options};

use self::document::Document;
use self::generators::{ConfigMapGenerator, GeneratorOptions, SecretGenerator};
use self::helm::{HelmChart, HelmGlobals};
use self::transformers::{Image, Labels, Patch, Replacement, Replicas, Var};
use crate::builder::{Builder, Digest};
use crate::options::BuildOptions;

/// A map argument. Its null values are left out.
type Pairs = BTreeMap<String, Option<String>>;

#[derive(Default, Model)]
pub struct Kustomization {
    /// Files, directories and URLs to load. A directory must be a relative path.
    #[tf(check = no_blanks)]
    resources: Option<Vec<String>>,
    /// YAML or JSON texts to load after `resources`, each with any number of objects.
    inline_resources: Option<Vec<String>>,
    /// Directories and URLs of components to apply.
    #[tf(check = no_blanks)]
    components: Option<Vec<String>>,
    /// Files of OpenAPI definitions that tell which fields of custom resources name other objects.
    #[tf(check = no_blanks)]
    crds: Option<Vec<String>>,
    /// Generator configurations: files, directories or YAML texts.
    #[tf(check = no_blanks)]
    generators: Option<Vec<String>>,
    /// Transformer configurations: files, directories or YAML texts.
    #[tf(check = no_blanks)]
    transformers: Option<Vec<String>>,
    /// The namespace of every namespaced object.
    namespace: Option<String>,
    /// Put before every name.
    name_prefix: Option<String>,
    /// Put after every name.
    name_suffix: Option<String>,
    /// Labels for every object, pod template and selector.
    common_labels: Option<Pairs>,
    /// Annotations for every object and pod template.
    common_annotations: Option<Pairs>,
    /// Labels for every object.
    #[tf(block)]
    labels: Vec<Labels>,
    /// Options for all of this overlay's generators.
    #[tf(block)]
    generator_options: Option<GeneratorOptions>,
    /// A ConfigMap to make or change.
    #[tf(block)]
    config_map_generator: Vec<ConfigMapGenerator>,
    /// A Secret to make or change.
    #[tf(block)]
    secret_generator: Vec<SecretGenerator>,
    /// A change to container images.
    #[tf(block)]
    images: Vec<Image>,
    /// A workload's number of replicas.
    #[tf(block)]
    replicas: Vec<Replicas>,
    /// A strategic merge patch or a JSON patch.
    #[tf(block)]
    patches: Vec<Patch>,
    /// Copies a field of one object into others.
    #[tf(block)]
    replacements: Vec<Replacement>,
    /// A value for `$(NAME)` in the objects.
    #[tf(block)]
    vars: Vec<Var>,
    /// Settings for all charts.
    #[tf(block)]
    helm_globals: Option<HelmGlobals>,
    /// A chart to render. It needs `enable_helm` in `kustomize_options`.
    #[tf(block)]
    helm_charts: Vec<HelmChart>,
}

impl Kustomization {
    pub fn document(&self) -> Result<Document> {
        let attr = Self::ATTR;
        let mut document = Document::new();
        document.field(attr.namespace, &self.namespace)?;
        document.field(attr.name_prefix, &self.name_prefix)?;
        document.field(attr.name_suffix, &self.name_suffix)?;
        document.field(attr.common_labels, &self.common_labels)?;
        document.field(attr.common_annotations, &self.common_annotations)?;
        document.field(attr.generator_options, &self.generator_options)?;
        document.field(attr.helm_globals, &self.helm_globals)?;
        document.list(attr.resources, self.resources.iter().flatten())?;
        document.list(attr.components, self.components.iter().flatten())?;
        document.list(attr.crds, self.crds.iter().flatten())?;
        document.list(attr.generators, self.generators.iter().flatten())?;
        document.list(attr.transformers, self.transformers.iter().flatten())?;
        document.list(attr.labels, &self.labels)?;
        document.list(attr.config_map_generator, &self.config_map_generator)?;
        document.list(attr.secret_generator, &self.secret_generator)?;
        document.list(attr.images, &self.images)?;
        document.list(attr.replicas, &self.replicas)?;
        document.list(attr.patches, &self.patches)?;
        document.list(attr.replacements, &self.replacements)?;
        document.list(attr.vars, &self.vars)?;
        document.list(attr.helm_charts, &self.helm_charts)?;
        Ok(document)
    }

    /// Whether no argument says anything.
    pub fn is_empty(&self) -> bool {
        self.inline_resources.is_none() && self.document().is_ok_and(|document| document.is_empty())
    }

    pub async fn build<T: Send + 'static>(
        &self,
        builder: &Builder,
        build_options: &BuildOptions,
        cx: &Cx,
        digest: impl Digest<T>,
    ) -> Result<T> {
        for generator in &self.secret_generator {
            generator.mask(cx);
        }
        let document = self.document()?;
        let overlay = interlock_kustomize::Overlay {
            kustomization: document.text().to_owned(),
            inline: self.inline_resources.clone().unwrap_or_default(),
        };
        let build = move |engine: &Engine, options: &Options| {
            engine.build_overlay(".".as_ref(), &overlay, options)
        };
        builder
            .run(cx, build_options, build, digest)
            .await?
            .map_err(|error| document.explain(&error.to_string()))
    }
}

fn no_blanks(texts: &[String]) -> Result<()> {
    match texts.iter().position(String::is_empty) {
        Some(index) => Err(Error::new("expected some text, but found none")
            .hint("Wrap the list in compact() to leave out empty strings.")
            .within(Step::Index(index))),
        None => Ok(()),
    }
}
