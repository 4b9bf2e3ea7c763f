//! The suffix that gives a generated object a new name when its content changes.

use aws_lc_rs::digest::{SHA256, digest};
use interlock_goyaml::{Entry, Node, Numbers, Style, Tag, through_json, write_json};

use crate::base::error::{Result, fail};
use crate::load::context::Build;
use crate::nodes::metadata;
use crate::nodes::tree::Kind;
use crate::steps::objects::Objects;

/// Hex digits, with those swapped out that could spell a word.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

pub(crate) fn add_suffixes(objects: &mut Objects, build: &Build) -> Result<()> {
    objects.update_all(build, |object| {
        if !object.history.needs_hash {
            return Ok(());
        }
        let name = format!("{}-{}", object.id.name, suffix(&object.node, &object.id.kind)?);
        object.remember_id()?;
        metadata::set(&mut object.node, "name", &name)
    })
}

fn suffix(object: &Node, kind: &str) -> Result<String> {
    let quoted = |text: &str| Node { style: Style::Double, ..Node::scalar(text, Tag::Str) };
    let field = |key: &str| match object.get(key) {
        Some(map) if Kind::of(map) == Kind::Map => Entry::new(key, map.clone()),
        Some(list) if Kind::of(list) == Kind::List => Entry::new(key, Node::null()),
        other => Entry::new(key, quoted(other.map_or("", Node::text))),
    };
    // The name is always blank, by a slip in kustomize that every existing suffix depends on.
    let mut fields = vec![field("data"), field("kind"), Entry::new("name", quoted(""))];
    let optional = match kind {
        "ConfigMap" => "binaryData",
        "Secret" => {
            fields.push(field("type"));
            "stringData"
        }
        _ => fail!("only a ConfigMap or a Secret can get a hash suffix"),
    };
    if object.get(optional).is_some_and(|value| !value.is_scalar()) {
        fields.push(field(optional));
    }
    // kustomize hashes a number as the nearest float.
    for Entry { value, .. } in &mut fields {
        if !value.entries().iter().all(|entry| entry.value.tag == Tag::Str) {
            through_json(value, Numbers::Float)?;
        }
    }
    let mut json = String::new();
    write_json(&Node::map(fields), &mut json)?;
    let hash = digest(&SHA256, json.as_bytes());
    let digits = hash.as_ref().iter().take(5).flat_map(|byte| [byte >> 4, byte & 15]);
    Ok(digits.map(|digit| char::from(DIGITS[usize::from(digit)])).collect())
}
