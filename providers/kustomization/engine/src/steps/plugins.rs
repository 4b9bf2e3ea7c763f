//! The configs under `generators`, `transformers` and `validators`.

use std::collections::HashMap;

use interlock_goyaml::{Entry, Node, Numbers, through_json};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result, fail};
use crate::base::limits::OBJECT_BYTES;
use crate::config::{
    At, Generator, GeneratorOptions, Image, Mode, Pairs, Patch, Replacement, Replicas, Spec, decode,
};
use crate::load::loader::Loader;
use crate::nodes::{documents, tree};
use crate::programs::plugin::External;
use crate::resource::object::Object;
use crate::steps::generate::{self, DataKind, hash};
use crate::steps::objects::Objects;
use crate::steps::transform::names::{self, Affix};
use crate::steps::transform::namespace::Namespacing;
use crate::steps::transform::value_add::ValueAdd;
use crate::steps::transform::{images, labels, patches, replacements, replicas};

/// The fields of the built-in transformers that have no struct of their own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    field_specs: Option<Vec<Spec>>,
    labels: Pairs,
    annotations: Pairs,
    prefix: String,
    suffix: String,
    image_tag: Image,
    replica: Replicas,
    unset_only: bool,
    set_role_binding_subjects: String,
    json_op: String,
    paths: Vec<At<String>>,
    patches: At<String>,
    replacements: Vec<At<Replacement>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IamPolicy {
    cloud: String,
    kubernetes_service: IamAccount,
    service_account: IamAccount,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IamAccount {
    name: String,
    namespace: String,
    project_id: String,
}

fn is_builtin(config: &Object) -> bool {
    config.id.group.is_empty() && config.id.version == "builtin"
}

fn read<T: DeserializeOwned>(config: &Object) -> Result<T> {
    let mut node = config.node.clone();
    through_json(&mut node, Numbers::Exact)?;
    decode(&node, Mode::Lenient)
}

pub(crate) fn generate(config: &Object, loader: &Loader) -> Result<Vec<Object>> {
    let adopt = |node| Object::new(node, config.file(), &loader.build.schemas);
    if !is_builtin(config) {
        return External::find(&config.node, loader)?
            .generate(loader)?
            .into_iter()
            .map(adopt)
            .collect();
    }
    let kind = match config.id.kind.as_str() {
        "ConfigMapGenerator" => DataKind::ConfigMap,
        "SecretGenerator" => DataKind::Secret,
        "IAMPolicyGenerator" => return Ok(vec![adopt(service_account(read(config)?)?)?]),
        "HelmChartInflationGenerator" => {
            return generate::from_chart(&read(config)?, &read(config)?, loader);
        }
        other => fail!("unable to load builtin {other} as a generator"),
    };
    let mut generator: Generator = read(config)?;
    for (own, default) in
        [(&mut generator.name, &config.id.name), (&mut generator.namespace, &config.id.namespace)]
    {
        if own.is_empty() {
            *own = default.to_string();
        }
    }
    // Only a kustomization knows this older spelling.
    generator.env.clear();
    let (shared, place) = (GeneratorOptions::default(), (config.file(), config.node.line));
    Ok(vec![generate::config_map_or_secret(kind, &generator, &shared, place, loader)?])
}

fn service_account(policy: IamPolicy) -> Result<Node> {
    let IamPolicy { cloud, kubernetes_service: own, service_account: google } = policy;
    if cloud != "gke" {
        fail!("cloud provider '{cloud}' not supported yet; use gke");
    }
    let address = format!("{}@{}.iam.gserviceaccount.com", google.name, google.project_id);
    let names = [("name", own.name), ("namespace", own.namespace)];
    let mut metadata = tree::string_map(names.into_iter().filter(|(_, value)| !value.is_empty()))?;
    let annotations = tree::string_map([("iam.gke.io/gcp-service-account", address)])?;
    tree::set_field(&mut metadata, "annotations", annotations)?;
    Ok(Node::map(vec![
        Entry::new("apiVersion", Node::string("v1")),
        Entry::new("kind", Node::string("ServiceAccount")),
        Entry::new("metadata", metadata),
    ]))
}

pub(crate) fn transform(config: &Object, objects: &mut Objects, loader: &Loader) -> Result<()> {
    if !is_builtin(config) {
        return transform_outside(config, objects, loader);
    }
    let (build, file) = (loader.build, config.file());
    let mut fields: Fields = read(config)?;
    let given_specs = fields.field_specs.take();
    let specs = given_specs.as_deref().unwrap_or_default();
    let mut affix = |affix, text: &str| match given_specs {
        Some(_) => names::add(affix, text, specs, objects, build),
        None => Err(Error::new("fieldSpecs is not expected to be nil; a plugin has no defaults")),
    };
    match config.id.kind.as_str() {
        "PrefixTransformer" => affix(Affix::Prefix, &fields.prefix),
        "SuffixTransformer" => affix(Affix::Suffix, &fields.suffix),
        "PrefixSuffixTransformer" => {
            affix(Affix::Prefix, &fields.prefix)?;
            affix(Affix::Suffix, &fields.suffix)
        }
        "LabelTransformer" => labels::add(&fields.labels, specs, objects, build),
        "AnnotationsTransformer" => labels::add(&fields.annotations, specs, objects, build),
        "ImageTagTransformer" => images::set(&fields.image_tag, specs, objects, build),
        "ReplicaCountTransformer" => replicas::set(&fields.replica, specs, objects, build),
        "HashTransformer" => hash::add_suffixes(objects, build),
        "ValueAddTransformer" => read::<ValueAdd>(config)?.run(objects, loader),
        "ReplacementTransformer" => replacements::run(&fields.replacements, file, objects, loader),
        "PatchTransformer" => patches::either(&read(config)?, objects, loader),
        "PatchJson6902Transformer" => {
            patches::json6902(&Patch { patch: fields.json_op, ..read(config)? }, objects, loader)
        }
        "PatchStrategicMergeTransformer" => {
            fields.paths.push(fields.patches);
            patches::strategic_merge(&fields.paths, file, objects, loader)
        }
        "NamespaceTransformer" => {
            let subjects = match fields.set_role_binding_subjects.as_str() {
                "" | "defaultOnly" => Some(("name", "default")),
                "allServiceAccounts" => Some(("kind", "ServiceAccount")),
                "none" => None,
                _ => {
                    fail!("setRoleBindingSubjects must be defaultOnly, allServiceAccounts or none")
                }
            };
            let (namespace, unset_only) = (config.id.namespace.as_str(), fields.unset_only);
            if namespace.is_empty() {
                return Ok(());
            }
            Namespacing { namespace, specs, unset_only, subjects }.run(objects, build)
        }
        other => fail!("unable to load builtin {other} as a transformer"),
    }
}

fn transform_outside(config: &Object, objects: &mut Objects, loader: &Loader) -> Result<()> {
    let plugin = External::find(&config.node, loader)?;
    let (mut nodes, mut earlier) = (Vec::new(), HashMap::new());
    for mut object in std::mem::take(objects).into_iter() {
        object.history.expose(&mut object.node)?;
        nodes.push(std::mem::replace(&mut object.node, Node::null()));
        earlier.insert(object.id.to_string(), object);
    }
    let nodes = plugin.transform(nodes, loader)?;
    loader.budget().spend(nodes.len() * OBJECT_BYTES)?;
    for node in nodes {
        documents::validate(&node)?;
        let mut object = Object::new(node, config.file(), &loader.build.schemas)?;
        if let Some(mut old) = earlier.remove(&object.id.to_string()) {
            (old.node, old.history, old.shares_nodes) = (object.node, object.history, false);
            object = old;
        }
        objects.push(object)?;
    }
    Ok(())
}

/// A transformer that may change nothing but the `validated-by` label.
pub(crate) fn validate(config: &Object, objects: &mut Objects, loader: &Loader) -> Result<()> {
    let print = |objects: &Objects, strips_label: bool| -> Result<Vec<String>> {
        let each = objects.iter().map(|(_, object)| {
            let mut object = object.clone();
            if strips_label
                && crate::nodes::metadata::strings(&object.node, "labels")?
                    .contains_key("validated-by")
            {
                crate::nodes::metadata::edit(&mut object.node, "labels", |all| {
                    _ = all.remove("validated-by")
                })?;
            }
            object.history.expose(&mut object.node)?;
            crate::nodes::metadata::edit(&mut object.node, "annotations", |_| {})?;
            let mut text = String::new();
            object.write_json(&mut text).map(|()| text)
        });
        let mut texts = each.collect::<Result<Vec<_>>>()?;
        texts.sort();
        Ok(texts)
    };
    let before = print(objects, false)?;
    transform(config, objects, loader)?;
    if before != print(objects, true)? {
        fail!("validator shouldn't modify the resource map; list it under transformers");
    }
    Ok(())
}
