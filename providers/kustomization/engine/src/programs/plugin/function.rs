//! KRM functions that are programs: a `ResourceList` goes in and one comes out.

use std::path::{Path, PathBuf};
use std::process::Command;

use interlock_goyaml::{Body, Entry, Node};

use super::{annotations, as_yaml};
use crate::base::error::{Error, Result, fail};
use crate::external::process;
use crate::load::loader::Loader;
use crate::nodes::documents;

const DECLARATIONS: [&str; 2] = ["config.kubernetes.io/function", "config.k8s.io/function"];

/// The annotations that number a function's input, each with its first number.
const COUNTERS: [(&str, usize); 5] = [
    ("config.kubernetes.io/index", 0),
    ("internal.config.kubernetes.io/index", 0),
    ("internal.config.kubernetes.io/annotations-migration-resource-id", 0),
    ("internal.config.kubernetes.io/id", 1),
    ("config.k8s.io/id", 1),
];

pub(super) struct Function {
    program: PathBuf,
    arguments: Vec<String>,
    variables: Vec<String>,
    config: Node,
}

impl Function {
    /// `None` if `config` declares no function.
    pub(super) fn declared_by(config: &Node, loader: &Loader) -> Result<Option<Self>> {
        let Some(declaration) = declaration(config)? else { return Ok(None) };
        let [exec, container, starlark, _] =
            fields(Some(&declaration), ["exec", "container", "starlark", "deferFailure"])?;
        if container.is_some_and(|container| !container.is_empty()) {
            return Err(unsupported("container"));
        }
        if starlark.is_some() {
            return Err(unsupported("starlark"));
        }
        let [path, arguments, variables] = fields(exec, ["path", "args", "envs"])?;
        let path = path.map(Node::value).unwrap_or_default();
        if path.is_empty() {
            fail!("the function has no exec.path");
        }
        if !loader.options().exec {
            fail!(
                "exec functions are off: must specify --enable-exec (enable_exec in \
                 kustomize_options)"
            );
        }
        let mut config = reread(config)?;
        annotations::set(&mut config, "config.kubernetes.io/local-config", "true");
        Ok(Some(Self {
            // A bare name is looked for on PATH.
            program: if path.contains('/') { loader.root().join(path) } else { path.into() },
            arguments: strings(arguments, "exec.args")?,
            variables: strings(variables, "exec.envs")?,
            config,
        }))
    }

    /// A generator's input is its own config, which is local and so leaves the build at the end.
    pub(super) fn generate(&self, loader: &Loader) -> Result<Vec<Node>> {
        self.run(vec![self.config.clone()], loader)
    }

    pub(super) fn transform(&self, objects: &[Node], loader: &Loader) -> Result<Vec<Node>> {
        self.run(objects.iter().map(reread).collect::<Result<_>>()?, loader)
    }

    fn run(&self, mut objects: Vec<Node>, loader: &Loader) -> Result<Vec<Node>> {
        for (index, object) in objects.iter_mut().enumerate() {
            for (key, first) in COUNTERS {
                annotations::set(object, key, &(index + first).to_string());
            }
        }
        let (items, unseen) = objects.into_iter().partition(|object| self.sees(object));
        let input = interlock_goyaml::write_v3(&Node::map(vec![
            Entry::new("apiVersion", Node::string("config.kubernetes.io/v1")),
            Entry::new("kind", Node::string("ResourceList")),
            Entry::new("items", Node::seq(items)),
            Entry::new("functionConfig", self.config.clone()),
        ]))?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(loader.root());
        // Kustomize passes on only the entries with exactly one `=`.
        let variables = self.variables.iter().filter_map(|entry| entry.split_once('='));
        command.envs(variables.filter(|(_, value)| !value.contains('=')));
        let finished = process::run(&mut command, input.into_bytes(), &loader.options().stop)?;

        let list = resource_list(&finished.stdout);
        let results = list.as_ref().and_then(|list| list.get("results")).map(Node::items);
        let messages = results.unwrap_or_default().iter().filter_map(|item| item.get("message"));
        let messages: String = messages.flat_map(|message| ["\n  ", message.text()]).collect();
        let output = finished.output(&format!("'{}'", self.program.display()));
        let output = output.map_err(|error| Error::new(format_args!("{error}{messages}")))?;
        let mut objects = match list {
            Some(list) if list.get("items").is_none_or(Node::is_empty) => Vec::new(),
            _ => documents::parse(&output, loader.budget())
                .map_err(|e| e.in_file("the function's output"))?,
        };
        objects.extend::<Vec<_>>(unseen);
        for object in &mut objects {
            for (key, _) in COUNTERS {
                annotations::take(object, key);
            }
        }
        Ok(objects)
    }

    /// A config that says which directory it is in sees only objects that say they are below it.
    fn sees(&self, object: &Node) -> bool {
        match directory(&self.config) {
            None | Some("" | ".") => true,
            Some(scope) => directory(object).is_some_and(|place| place.starts_with(scope)),
        }
    }
}

fn directory(object: &Node) -> Option<&str> {
    let path = annotations::get(object, "internal.config.kubernetes.io/path")
        .or_else(|| annotations::get(object, "config.kubernetes.io/path"))?;
    let directory = Path::new(path.trim_start_matches("./")).parent()?;
    if directory.ends_with("functions") { directory.parent()? } else { directory }.to_str()
}

fn declaration(config: &Node) -> Result<Option<Node>> {
    let annotated = |key| annotations::get(config, key).filter(|text| !text.is_empty());
    if let Some(text) = DECLARATIONS.into_iter().find_map(annotated) {
        let read = interlock_goyaml::read_v2(text.as_bytes());
        let bad = |error: interlock_goyaml::Error| {
            Error::new(format_args!("the function annotation is not YAML: {}", error.message))
        };
        return read.map(Some).map_err(bad);
    }
    let inline = config.get("metadata").and_then(|metadata| metadata.get("configFn"));
    match inline.filter(|inline| !inline.is_null()) {
        None if annotated("config.kubernetes.io/container").is_some() => {
            Err(unsupported("container"))
        }
        inline => Ok(inline.cloned()),
    }
}

fn unsupported(runtime: &str) -> Error {
    Error::new(format_args!("{runtime} functions are not supported; use an exec function"))
}

/// The named fields of a map, which may have no others.
fn fields<'a, const N: usize>(
    map: Option<&'a Node>,
    names: [&str; N],
) -> Result<[Option<&'a Node>; N]> {
    let entries = map.map(Node::entries).unwrap_or_default();
    let known = |entry: &&Entry| names.iter().any(|name| entry.key.eq_ignore_ascii_case(name));
    if let Some(entry) = entries.iter().find(|entry| !known(entry)) {
        fail!("the function has an unknown field \"{}\"; try {}", entry.key, names.join(", "));
    }
    let find = |name| entries.iter().rfind(|entry| entry.key.eq_ignore_ascii_case(name));
    Ok(names.map(|name| find(name).map(|entry| &entry.value)))
}

fn strings(list: Option<&Node>, field: &str) -> Result<Vec<String>> {
    match list.filter(|list| !list.is_null()).map(|list| &list.body) {
        None => Ok(Vec::new()),
        Some(Body::Seq(items)) if items.iter().all(Node::is_scalar) => {
            Ok(items.iter().map(|item| item.value().to_owned()).collect())
        }
        Some(_) => fail!("the function's {field} must be a list of strings"),
    }
}

/// An object as it would be printed, which is how functions that edit text expect it.
fn reread(object: &Node) -> Result<Node> {
    let documents = interlock_goyaml::read_documents(as_yaml(object)?.as_bytes())?.nodes;
    documents.into_iter().next().ok_or_else(|| Error::new("an object is empty"))
}

/// The output, if it is one `ResourceList` and not bare objects.
fn resource_list(output: &[u8]) -> Option<Node> {
    let [list] =
        <[Node; 1]>::try_from(interlock_goyaml::read_documents(output).ok()?.nodes).ok()?;
    (list.get("kind")?.text() == "ResourceList").then_some(list)
}
