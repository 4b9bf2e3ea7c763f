//! The steps of one kustomization.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use interlock_goyaml::Node;

use crate::base::error::{Error, Result, fail};
use crate::base::limits::{Budget, OBJECT_BYTES};
use crate::base::options::Dialect;
use crate::base::text::or;
use crate::config::{At, Kustomization};
use crate::load::loader::{Found, Loader};
use crate::nodes::documents;
use crate::resource::object::Object;
use crate::steps::generate::{self, DataKind};
use crate::steps::objects::Objects;
use crate::steps::origin::{Author, Origin};
use crate::steps::specs::{self, Gathered, Specs};
use crate::steps::vars::Vars;
use crate::steps::{plugins, transform};

/// What a kustomization hands up.
#[derive(Default)]
pub(crate) struct Accumulated {
    pub objects: Objects,
    pub specs: Gathered,
    pub vars: Vars,
}

/// A kustomization, and what it inherits from those above it.
pub(crate) struct Level<'a> {
    pub kustomization: &'a Kustomization,
    pub loader: &'a Loader<'a>,
    pub defaults: &'a Rc<Specs>,
    /// Its directory, if the root asks for `buildMetadata`.
    pub origin: Option<Origin>,
    /// The nearest `namespace` above it, for helm.
    pub outer_namespace: &'a str,
    pub inline_resources: &'a [String],
}

impl Level<'_> {
    pub fn run(&self, all: &mut Accumulated) -> Result<()> {
        let (k, loader) = (self.kustomization, self.loader);
        self.each(&k.resources, |path| self.add_resource(path, all))?;
        for (index, text) in self.inline_resources.iter().enumerate() {
            let label = format!("inline_resources[{index}]");
            self.add_objects(
                documents::parse(text.as_bytes(), loader.budget()),
                label,
                k.file_name,
                &mut all.objects,
            )?;
        }
        self.add_specs(&mut all.specs)?;
        self.generate(&mut all.objects)?;
        self.each(&k.components, |path| self.add_base(&loader.enter(path)?, path, true, all))?;
        let (objects, file) = (&mut all.objects, self.origin.as_ref().map(|o| o.join(k.file_name)));
        transform::run(k, objects, &all.specs.get(), file.as_ref(), loader)?;
        self.each_plugin(&k.transformers, |config| {
            plugins::transform(config, objects, loader)?;
            match Author::of_plugin(config)? {
                Some(author) => objects
                    .update_all(loader.build, |object| author.changed(object, loader.budget())),
                None => Ok(()),
            }
        })?;
        self.each_plugin(&k.validators, |config| plugins::validate(config, objects, loader))?;
        self.each(&k.vars, |var| all.vars.declare(var, &k.label, var.line, objects))
    }

    /// Runs `step` on each entry of a list, and blames the entry for what fails.
    fn each<T>(&self, entries: &[At<T>], mut step: impl FnMut(&At<T>) -> Result<()>) -> Result<()> {
        let file = &self.kustomization.label;
        entries.iter().try_for_each(|entry| step(entry).map_err(|e| e.via(file, entry.line)))
    }

    fn namespace(&self) -> &str {
        or(&self.kustomization.namespace, self.outer_namespace)
    }

    fn add_resource(&self, path: &str, all: &mut Accumulated) -> Result<()> {
        match self.loader.find(path)? {
            Found::Base(loader) => self.add_base(&loader, path, false, all),
            Found::File(content) => {
                let nodes = match &self.loader.build.sources.cache {
                    Some(cache) => cache.parse(&content, self.loader.budget()),
                    None => documents::parse(&content, self.loader.budget()),
                };
                self.add_objects(nodes, self.loader.label(path), path, &mut all.objects)
            }
        }
    }

    fn add_objects(
        &self,
        nodes: Result<Vec<Node>>,
        label: String,
        path: &str,
        objects: &mut Objects,
    ) -> Result<()> {
        let (build, file) = (self.loader.build, Arc::from(label));
        let nodes = nodes.map_err(|error| error.in_file(&file))?;
        build.budget.spend(nodes.len() * OBJECT_BYTES)?;
        let origin = self.origin.as_ref().map(|origin| origin.join(path));
        for node in nodes {
            let mut object = Object::new(node, &file, &build.schemas)?;
            if let Some(origin) = &origin {
                origin.stamp(&mut object, &build.budget).map_err(|error| object.blame(error))?;
            }
            objects.push(object)?;
        }
        Ok(())
    }

    /// A component works on the objects so far; a base starts from nothing.
    fn add_base(
        &self,
        loader: &Loader,
        path: &str,
        is_component: bool,
        all: &mut Accumulated,
    ) -> Result<()> {
        let kustomization = &*Kustomization::load(loader, None)?;
        let chosen = loader.build.schemas.choose(
            &kustomization.openapi,
            |path| loader.read(path),
            |path| loader.label(path),
        );
        chosen.map_err(|error| error.via(&kustomization.label, kustomization.openapi.line))?;
        match (is_component, kustomization.is_component()) {
            (true, false) => {
                fail!("expected kind 'Component' for path '{path}'; list it under resources")
            }
            (false, true) => {
                fail!("expected kind != 'Component' for path '{path}'; list it under components")
            }
            _ => {}
        }
        let origin = self.origin.as_ref().map(|origin| origin.join(path));
        let (defaults, outer_namespace) = (self.defaults, self.namespace());
        let level = Level {
            kustomization,
            loader,
            defaults,
            origin,
            outer_namespace,
            inline_resources: &[],
        };
        let mut base = if is_component { mem::take(all) } else { Accumulated::default() };
        level.run(&mut base)?;
        all.objects.append(base.objects)?;
        let specs = base.specs.get();
        if !Rc::ptr_eq(&specs, defaults) {
            loader.budget().spend(specs.merge_cost())?;
        }
        all.specs.merge(&specs, defaults)?;
        all.vars.append(base.vars)
    }

    fn add_specs(&self, gathered: &mut Gathered) -> Result<()> {
        let k = self.kustomization;
        let read = |paths: &[At<String>], parse: fn(&[u8], &Budget) -> Result<Specs>| {
            let mut specs = Specs::default();
            self.each(paths, |path| {
                let parsed = parse(&self.loader.read(path)?, self.loader.budget());
                specs.merge(&parsed.map_err(|error| error.in_file(self.loader.label(path)))?)
            })?;
            Ok(specs) as Result<_>
        };
        let blame = |paths: &[At<String>], error: Error| {
            error.via(&k.label, paths.first().map_or(0, |path| path.line))
        };
        let mut own = Rc::clone(self.defaults);
        if !k.configurations.is_empty() {
            let more = read(&k.configurations, Specs::parse)?;
            Rc::make_mut(&mut own).merge(&more).map_err(|e| blame(&k.configurations, e))?;
        }
        gathered.merge(&own, self.defaults).map_err(|e| blame(&k.configurations, e))?;
        if !k.crds.is_empty() {
            let more = Rc::new(read(&k.crds, specs::from_crds)?);
            gathered.merge(&more, self.defaults).map_err(|e| blame(&k.crds, e))?;
        }
        Ok(())
    }

    fn generate(&self, objects: &mut Objects) -> Result<()> {
        let (k, loader) = (self.kustomization, self.loader);
        let mut absorb = |made: Vec<Object>, author: Option<Author>| {
            made.into_iter().try_for_each(|mut object| {
                author
                    .as_ref()
                    .map_or(Ok(()), |author| author.made(&mut object, loader.budget()))?;
                generate::absorb(objects, object, loader.build)
            })
        };
        let author =
            |kind| self.origin.as_ref().map(|origin| origin.join(k.file_name).builtin(kind));
        let file = Arc::from(k.label.as_str());
        for (kind, name, entries) in [
            (DataKind::ConfigMap, "ConfigMapGenerator", &k.config_map_generator),
            (DataKind::Secret, "SecretGenerator", &k.secret_generator),
        ] {
            self.each(entries, |entry| {
                let (shared, place) = (&k.generator_options, (&file, entry.line));
                let object = generate::config_map_or_secret(kind, entry, shared, place, loader)?;
                absorb(vec![object], author(name))
            })?;
        }
        self.each(&k.helm_charts, |entry| {
            let mut chart = entry.value.clone();
            if chart.namespace.is_empty() && loader.options().dialect == Dialect::V5_8 {
                chart.namespace = self.namespace().into();
            }
            let globals = k.helm_globals.clone().unwrap_or_default();
            let made = generate::from_chart(&chart, &globals, loader)?;
            absorb(made, author("HelmChartInflationGenerator"))
        })?;
        self.each_plugin(&k.generators, |config| {
            absorb(plugins::generate(config, loader)?, Author::of_plugin(config)?)
        })
    }

    /// Runs `step` on each config. The inline ones come first, then those in files and bases.
    fn each_plugin(
        &self,
        entries: &[At<String>],
        mut step: impl FnMut(&Object) -> Result<()>,
    ) -> Result<()> {
        let k = self.kustomization;
        let (mut configs, mut paths, mut lines) = (Accumulated::default(), Vec::new(), Vec::new());
        self.each(entries, |entry| {
            match documents::parse(entry.as_bytes(), self.loader.budget()) {
                Err(_) if !entry.contains('\n') => paths.push(entry.clone()),
                inline => self.add_objects(
                    inline,
                    "inline config".into(),
                    k.file_name,
                    &mut configs.objects,
                )?,
            }
            lines.resize(configs.objects.slots().end, entry.line);
            Ok(())
        })?;
        self.each(&paths, |path| {
            self.add_resource(path, &mut configs)?;
            lines.resize(configs.objects.slots().end, path.line);
            Ok(())
        })?;
        configs.objects.iter().try_for_each(|(slot, config)| {
            let line = lines.get(slot).copied().unwrap_or(0);
            step(config).map_err(|error| config.blame(error).via(&k.label, line))
        })
    }
}
