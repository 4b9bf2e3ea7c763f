//! Field specs from a file listed in `crds`.

use interlock_goyaml::{NODE_BYTES, Node, Tag, Text};

use super::{References, Spec, Specs, extend};
use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::nodes::tree::Kind;

/// Types that refer to each other many times over would otherwise never end.
const MAX_PROPERTIES: usize = 1_000_000;

pub(crate) fn from_crds(content: &[u8], budget: &Budget) -> Result<Specs> {
    let types = match content.first() {
        None => fail!("the file is empty"),
        Some(b'{') => budget.read_json(content)?,
        Some(_) => budget.read_v2(content)?,
    };
    let definitions = types.entries().iter().map(|entry| &entry.value);
    if let Some(odd) = definitions.chain([&types]).find(|node| Kind::Map.check(node).is_err()) {
        let message = "crds takes a map from type names to {Schema: ...}, not CRD manifests";
        return Err(Error::new(message).on_line(odd.line));
    }
    let mut reader = Reader { types: &types, specs: Specs::default(), properties: 0 };
    for entry in types.entries() {
        let has = |name| properties(&entry.value).and_then(|all| all.get(name)).is_some();
        if has("apiVersion") && has("kind") && has("metadata") {
            let kind = entry.key.rsplit('.').next().unwrap_or_default();
            reader.read(kind, "", &mut vec![entry.key.as_str()])?;
        }
    }
    budget.spend(reader.properties * NODE_BYTES)?;
    reader.specs.sort();
    Ok(reader.specs)
}

fn properties(definition: &Node) -> Option<&Node> {
    let schema = definition.entries().iter().find(|e| e.key.eq_ignore_ascii_case("schema"))?;
    schema.value.get("properties")
}

struct Reader<'a> {
    types: &'a Node,
    specs: Specs,
    properties: usize,
}

impl<'a> Reader<'a> {
    /// `open` holds the types being read, this one last.
    fn read(&mut self, kind: &str, parent: &str, open: &mut Vec<&'a str>) -> Result<()> {
        let definition = open.last().and_then(|name| self.types.get(name));
        for entry in definition.and_then(properties).map_or(&[][..], Node::entries) {
            self.properties += 1;
            if self.properties > MAX_PROPERTIES || open.len() > interlock_goyaml::MAX_DEPTH {
                fail!("the type {kind} is too large, or contains itself");
            }
            let path = format!("{parent}{}", entry.key);
            let text = |key: &str| {
                entry.value.get(key).filter(|value| value.tag == Tag::Str).map(Node::text)
            };
            let marker = |name: &str| text(&format!("x-kubernetes-{name}"));
            let spec =
                |path: &str| Spec { kind: kind.into(), path: path.into(), ..Spec::default() };
            for (name, list) in [
                ("annotation", &mut self.specs.common_annotations),
                ("label-selector", &mut self.specs.common_labels),
                ("identity", &mut self.specs.name_prefix),
            ] {
                if marker(name).is_some() {
                    extend(list, &[spec(&path)])?;
                }
            }
            if let Some((version, target)) =
                marker("object-ref-api-version").zip(marker("object-ref-kind"))
            {
                let key = marker("object-ref-name-key").unwrap_or("name");
                self.specs.add_references(&References {
                    group: Text::default(),
                    version: version.into(),
                    kind: target.into(),
                    field_specs: vec![spec(&format!("{path}/{key}"))],
                })?;
            }
            if let Some(name) = text("$ref") {
                open.push(name);
                self.read(kind, &format!("{path}/"), open)?;
                open.pop();
            }
        }
        Ok(())
    }
}
