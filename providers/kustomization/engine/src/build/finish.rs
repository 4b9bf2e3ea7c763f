//! The root kustomization, and the steps that a build takes once, at its end.

use std::rc::Rc;

use interlock_goyaml::BUDGET_BYTES;

use crate::base::error::{Error, Result};
use crate::base::options::Dialect;
use crate::build::built::Built;
use crate::build::level::{Accumulated, Level};
use crate::config::{Kustomization, Overlay, Pairs, Spec};
use crate::load::loader::Loader;
use crate::nodes::history::{self, History};
use crate::nodes::{documents, metadata};
use crate::resource::object::Object;
use crate::steps::generate::hash;
use crate::steps::objects::Objects;
use crate::steps::origin::{ORIGIN, Origin, TRANSFORMATIONS};
use crate::steps::specs;
use crate::steps::transform::labels;
use crate::steps::{references, sort};

pub(crate) fn build(loader: &Loader, overlay: Option<&Overlay>) -> Result<Built> {
    let (build, options) = (loader.build, loader.options());
    let k = &*Kustomization::load(loader, overlay)?;
    build
        .schemas
        .choose(&k.openapi, |path| loader.read(path), |path| loader.label(path))
        .map_err(|e| e.via(&k.label, k.openapi.line))?;
    let level = Level {
        kustomization: k,
        loader,
        defaults: &Rc::new(specs::defaults()),
        origin: (!k.build_metadata.is_empty()).then(Origin::default),
        outer_namespace: "",
        inline_resources: overlay.map_or(&[], |overlay| &overlay.inline),
    };
    let mut all = Accumulated::default();
    level.run(&mut all)?;

    let Accumulated { mut objects, specs, vars } = all;
    let (specs, at_root) = (specs.get(), |error: Error| error.via(&k.label, 0));
    hash::add_suffixes(&mut objects, build).map_err(at_root)?;
    references::fix(&mut objects, &specs.name_reference, build).map_err(at_root)?;
    vars.resolve(&mut objects, &specs.var_reference, build).map_err(at_root)?;
    drop_local_config(&mut objects, loader).map_err(at_root)?;

    let asks_for = |option: &str| k.build_metadata.iter().any(|asked| asked == option);
    if options.managed_by_label || asks_for("managedByLabel") {
        let version = if options.dialect == Dialect::V5_8 { "5.8.1" } else { "5.7.1" };
        let label =
            Pairs::from([("app.kubernetes.io/managed-by".into(), format!("kustomize-v{version}"))]);
        labels::add(&label, &[Spec::creating("metadata/labels")], &mut objects, build)
            .map_err(at_root)?;
    }
    let mut objects: Vec<_> = objects.into_iter().collect();
    let line = k.sort_options.as_ref().map_or(0, |options| options.line);
    sort::sort(&mut objects, k.sort_options.as_deref(), options.order)
        .map_err(|e| e.via(&k.label, line))?;
    let (origins, transformations) =
        (asks_for("originAnnotations"), asks_for("transformerAnnotations"));
    for object in &mut objects {
        strip_bookkeeping(object, origins, transformations)
            .map_err(|e| at_root(object.blame(e)))?;
    }
    let size_hint = (BUDGET_BYTES - build.budget.left()) / 2;
    Ok(Built { objects, warnings: build.warnings.take(), size_hint })
}

fn drop_local_config(objects: &mut Objects, loader: &Loader) -> Result<()> {
    objects.update_all(loader.build, |object| {
        documents::validate(&object.node)?;
        let mark = metadata::annotation(&object.node, "config.kubernetes.io/local-config");
        if mark.is_some_and(|mark| mark.value() != "false") {
            object.node = interlock_goyaml::Node::null();
        }
        Ok(())
    })?;
    objects.check_unique()
}

fn strip_bookkeeping(object: &mut Object, origins: bool, transformations: bool) -> Result<()> {
    object.history = History::default();
    object.edit_annotations(|all| {
        all.retain(|key, _| match key.as_str() {
            ORIGIN => origins,
            TRANSFORMATIONS => transformations,
            key => !history::is_bookkeeping(key),
        });
    })
}
