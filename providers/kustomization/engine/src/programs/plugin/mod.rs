//! Generators and transformers that are other programs.

mod annotations;
mod function;
mod legacy;

use std::collections::HashMap;

use interlock_goyaml::{Entry, Node};

use self::function::Function;
use self::legacy::Legacy;
use crate::base::error::{Result, fail};
use crate::base::text::go_bool;
use crate::load::loader::Loader;
use crate::resource::gvk::split_api_version;

/// Tells a transformer which object it is looking at.
const ID: &str = "kustomize.config.k8s.io/id";
const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";

/// A plugin that is not built in, with its config.
pub(crate) struct External {
    label: String,
    program: Program,
}

enum Program {
    Function(Function),
    Legacy(Legacy),
}

impl External {
    /// The program that `config` asks for, if the options allow it.
    pub(crate) fn find(config: &Node, loader: &Loader) -> Result<Self> {
        let Identity { kind, name, .. } = Identity::of(config);
        if !loader.options().plugins {
            fail!(
                "external plugins disabled; unable to load external plugin '{kind}' without \
                 --enable-alpha-plugins (enable_alpha_plugins in kustomize_options)"
            );
        }
        let label = format!("plugin {kind} '{name}'");
        let program = Function::declared_by(config, loader).and_then(|function| match function {
            Some(function) => Ok(Program::Function(function)),
            None => Legacy::find(config, loader).map(Program::Legacy),
        });
        Ok(Self { program: program.map_err(|error| error.during(&label))?, label })
    }

    /// The objects it makes, with their wishes turned into the build's own annotations.
    pub(crate) fn generate(&self, loader: &Loader) -> Result<Vec<Node>> {
        let made = match &self.program {
            Program::Function(function) => function.generate(loader),
            Program::Legacy(legacy) => legacy.run(&[], loader),
        };
        made.and_then(|made| made.into_iter().map(adopt_wishes).collect())
            .map_err(|error| error.during(&self.label))
    }

    /// What it makes of `objects`. Those that keep their id keep their order; the rest follow.
    pub(crate) fn transform(&self, mut objects: Vec<Node>, loader: &Loader) -> Result<Vec<Node>> {
        let mut places = HashMap::with_capacity(objects.len());
        for (place, object) in objects.iter_mut().enumerate() {
            let identity = Identity::of(object);
            annotations::set(object, ID, &identity.yaml()?);
            places.insert(identity.effective(), place);
        }
        let changed = match &self.program {
            Program::Function(function) => function.transform(&objects, loader),
            Program::Legacy(legacy) => legacy.run(&objects, loader),
        };
        changed.and_then(|changed| arrange(changed, places)).map_err(|e| e.during(&self.label))
    }
}

fn adopt_wishes(mut object: Node) -> Result<Node> {
    if let Some(wish) = annotations::take(&mut object, NEEDS_HASH) {
        let Some(wanted) = go_bool(wish.text()) else {
            fail!("the annotation {NEEDS_HASH} must be true or false, not '{}'", wish.text())
        };
        if wanted {
            let key = "internal.config.kubernetes.io/needsHashSuffix";
            annotations::set(&mut object, key, "enabled");
        }
    }
    let wish = annotations::take(&mut object, BEHAVIOR);
    let behavior = wish.as_ref().map(Node::text);
    let behavior = behavior.filter(|wish| ["create", "merge", "replace"].contains(wish));
    let key = "internal.config.kubernetes.io/generatorBehavior";
    annotations::set(&mut object, key, behavior.unwrap_or("unspecified"));
    Ok(object)
}

fn arrange(objects: Vec<Node>, mut places: HashMap<Identity, usize>) -> Result<Vec<Node>> {
    let mut arranged = Vec::new();
    let mut end = places.values().max().map_or(0, |last| last + 1);
    for mut object in objects {
        annotations::take(&mut object, ID);
        let place = *places.entry(Identity::of(&object).effective()).or_insert_with(|| {
            end += 1;
            end - 1
        });
        arranged.resize_with(end, || None);
        if let Some(twin) = arranged.get_mut(place).and_then(|slot| slot.replace(object)) {
            let Identity { kind, name, .. } = Identity::of(&twin);
            fail!("generated duplicate resource {kind} '{name}'");
        }
    }
    Ok(arranged.into_iter().flatten().collect())
}

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
}

impl Identity {
    fn of(object: &Node) -> Self {
        let text = |node: Option<&Node>| node.map(Node::value).unwrap_or_default().to_owned();
        let metadata = |key| text(object.get("metadata").and_then(|metadata| metadata.get(key)));
        let api = text(object.get("apiVersion"));
        let (group, version) = split_api_version(&api);
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: text(object.get("kind")),
            name: metadata("name"),
            namespace: metadata("namespace"),
        }
    }

    /// Equal for two spellings of one object.
    fn effective(mut self) -> Self {
        if self.namespace == "default" {
            self.namespace.clear();
        }
        self
    }

    fn yaml(&self) -> Result<String> {
        let parts = [
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
        ];
        let parts = parts.into_iter().filter(|(_, value)| !value.is_empty());
        as_yaml(&Node::map(parts.map(|(k, v)| Entry::new(k, Node::string(v.as_str()))).collect()))
    }
}

fn as_yaml(object: &Node) -> Result<String> {
    let mut text = String::new();
    interlock_goyaml::write_yaml(object, &mut text)?;
    Ok(text)
}
