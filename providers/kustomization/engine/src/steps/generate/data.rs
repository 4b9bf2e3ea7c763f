//! ConfigMaps and Secrets from literals, files and env files.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use interlock_goyaml::{Entry, Node, Style, Tag};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::FIELD_BYTES;
use crate::base::text::or;
use crate::config::{Generator, GeneratorOptions, Pairs};
use crate::load::loader::Loader;
use crate::nodes::tree;
use crate::resource::object::Object;

/// kustomize drops a line this long with all that follow it, and says nothing.
const LONGEST_ENV_LINE: usize = 64 * 1024;
const BASE64_LINE: usize = 70;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DataKind {
    ConfigMap,
    Secret,
}

pub(crate) fn config_map_or_secret(
    kind: DataKind,
    generator: &Generator,
    shared: &GeneratorOptions,
    (file, line): (&Arc<str>, u32),
    loader: &Loader,
) -> Result<Object> {
    if generator.name.is_empty() {
        fail!("a generator must have a name");
    }
    let own = &generator.options;
    let names = [("name", &*generator.name), ("namespace", &generator.namespace)];
    let mut metadata = tree::string_map(names.into_iter().filter(|(_, value)| !value.is_empty()))?;
    add_pairs(&mut metadata, "labels", &shared.labels, &own.labels)?;
    add_pairs(&mut metadata, "annotations", &shared.annotations, &own.annotations)?;
    let kind_name = if kind == DataKind::Secret { "Secret" } else { "ConfigMap" };
    let mut fields = vec![
        Entry::new("apiVersion", Node::string("v1")),
        Entry::new("kind", Node::string(kind_name)),
        Entry::new("metadata", metadata),
    ];
    let data = gather(kind, generator, loader).map_err(|error| error.during(&generator.name))?;
    if kind == DataKind::Secret {
        let secret_type = or(generator.secret_type.as_deref().unwrap_or_default(), "Opaque");
        fields.push(Entry::new("type", Node::string(secret_type)));
        let data = data.into_iter().map(|(key, value)| (key, wrapped_base64(&value)));
        fields.push(Entry::new("data", tree::string_map(data)?));
    } else {
        let (mut text, mut binary) = (Vec::new(), Vec::new());
        for (key, value) in data {
            match String::from_utf8(value) {
                Ok(value) => text.push((key, value)),
                Err(error) => binary.push((key, wrapped_base64(error.as_bytes()))),
            }
        }
        for (field, pairs) in [("data", text), ("binaryData", binary)] {
            if !pairs.is_empty() {
                fields.push(Entry::new(field, tree::string_map(pairs)?));
            }
        }
    }
    if shared.immutable || own.immutable {
        fields.push(Entry::new("immutable", Node::scalar("true", Tag::Bool)));
    }
    let mut object = Object::new(Node { line, ..Node::map(fields) }, file, &loader.build.schemas)?;
    object.history.needs_hash |= !(shared.disable_name_suffix_hash || own.disable_name_suffix_hash);
    let behavior =
        Some(&*generator.behavior).filter(|b| ["create", "merge", "replace"].contains(b));
    object.history.behavior = Some(behavior.unwrap_or("unspecified").into());
    object.edit_annotations(|_| {})?;
    Ok(object)
}

fn add_pairs(metadata: &mut Node, field: &str, shared: &Pairs, own: &Pairs) -> Result<()> {
    let pairs: BTreeMap<_, _> = shared.iter().chain(own).collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let mut map = tree::string_map(pairs)?;
    tree::entries_mut(&mut map).iter_mut().for_each(|entry| entry.value.style = Style::Single);
    tree::set_field(metadata, field, map)
}

/// Errors quote no entry. In a malformed one, even what stands for the key may be a secret.
fn gather(
    kind: DataKind,
    generator: &Generator,
    loader: &Loader,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut data = BTreeMap::new();
    let mut add = |key: &str, value: Vec<u8>| {
        loader.budget().spend(FIELD_BYTES + key.len() + value.len())?;
        match data.insert(key.to_owned(), value) {
            Some(_) => fail!("this illegally repeats the key of an earlier entry; remove one"),
            None => Ok(()),
        }
    };
    for path in generator.envs.iter().chain(Some(&generator.env).filter(|env| !env.is_empty())) {
        let content = loader.read(path)?;
        read_env(&content, &mut add).map_err(|error| error.in_file(loader.label(path)))?;
    }
    for (index, literal) in generator.literals.iter().enumerate() {
        let Some((key, value)) = literal.split_once('=').filter(|(key, _)| !key.is_empty()) else {
            fail!("invalid literal source at literals[{index}], expected key=value")
        };
        let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
        add(key, unquoted('"').or_else(|| unquoted('\'')).unwrap_or(value).into())
            .map_err(|error| error.during(format_args!("literals[{index}]")))?;
    }
    for (index, source) in generator.files.iter().enumerate() {
        let (key, path) = match source.split_once('=') {
            None => (source.trim_end_matches('/').rsplit('/').next().unwrap_or(source), &**source),
            Some((key, path)) if !key.is_empty() && !path.is_empty() && !path.contains('=') => {
                (key, path)
            }
            Some(_) => fail!("invalid file source at files[{index}], expected path or key=path"),
        };
        let may_be_secret = kind == DataKind::Secret || source.contains('=');
        let content = if may_be_secret { loader.read_unquoted(path) } else { loader.read(path) };
        content
            .and_then(|content| add(key, content))
            .map_err(|error| error.during(format_args!("files[{index}]")))?;
    }
    Ok(data)
}

fn read_env(content: &[u8], add: &mut impl FnMut(&str, Vec<u8>) -> Result<()>) -> Result<()> {
    for (number, line) in (1..).zip(content.split(|&byte| byte == b'\n')) {
        if line.len() >= LONGEST_ENV_LINE {
            let message = "a line must be shorter than 64 KiB; put so long a value under files";
            return Err(Error::new(message).on_line(number));
        }
        let Ok(line) = str::from_utf8(line.strip_suffix(b"\r").unwrap_or(line)) else {
            return Err(Error::new("invalid utf8 bytes; save the file as UTF-8").on_line(number));
        };
        let line =
            line.strip_prefix('\u{feff}').filter(|_| number == 1).unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            add(key, value.into()).map_err(|error| error.on_line(number))?;
        }
    }
    Ok(())
}

fn wrapped_base64(bytes: &[u8]) -> String {
    let text = STANDARD.encode(bytes);
    if text.len() < BASE64_LINE {
        return text;
    }
    let lines = text.as_bytes().chunks(BASE64_LINE);
    lines.flat_map(|line| [str::from_utf8(line).unwrap_or_default(), "\n"]).collect()
}
