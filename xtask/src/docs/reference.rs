//! The "Schema" section of a page: every attribute and block, nested ones under their own heading.

use serde_json::Value;

use super::schema::{Attribute, Block, NestedBlock, Nesting};

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Required,
    Optional,
    ReadOnly,
}

/// An attribute or a block, as one line of a list.
struct Entry<'a> {
    name: &'a str,
    group: Group,
    notes: Vec<String>,
    description: &'a str,
    nested: Option<&'a Block>,
}

pub fn render(block: &Block) -> String {
    section(block, &[])
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn section(block: &Block, path: &[&str]) -> String {
    let attributes = block.attributes.iter().map(|(name, a)| attribute_entry(name, a));
    let blocks = block.block_types.iter().map(|(name, b)| block_entry(name, b));
    let mut entries: Vec<_> = attributes.chain(blocks).collect();
    entries.sort_by_key(|entry| entry.name);

    let mut text = String::new();
    let groups = [
        (Group::Required, "Required"),
        (Group::Optional, "Optional"),
        (Group::ReadOnly, "Read-Only"),
    ];
    for (group, title) in groups {
        let members = entries.iter().filter(|entry| entry.group == group);
        let lines: String = members.map(|entry| line(entry, path)).collect();
        if !lines.is_empty() {
            let heading = if path.is_empty() { "###" } else { "####" };
            text += &format!("\n{heading} {title}\n\n{lines}");
        }
    }
    for entry in &entries {
        if let Some(nested) = entry.nested {
            let path = [path, &[entry.name]].concat();
            let (anchor, name) = (anchor(&path), path.join("."));
            text += &format!("\n<a id=\"{anchor}\"></a>\n### Nested Schema for `{name}`\n");
            text += &section(nested, &path);
        }
    }
    text
}

fn line(entry: &Entry<'_>, path: &[&str]) -> String {
    let mut line = format!("- `{}` ({}) {}", entry.name, entry.notes.join(", "), entry.description);
    if entry.nested.is_some() {
        line += &format!(" (see [below](#{}))", anchor(&[path, &[entry.name]].concat()));
    }
    one_line(&line) + "\n"
}

fn anchor(path: &[&str]) -> String {
    format!("nested--{}", path.join("--"))
}

fn attribute_entry<'a>(name: &'a str, attribute: &'a Attribute) -> Entry<'a> {
    let kind = match &attribute.nested_type {
        Some(nested) => nested_kind("Attributes", nested.nesting_mode),
        None => type_name(&attribute.r#type),
    };
    let flags = [
        (attribute.sensitive, "Sensitive"),
        (attribute.write_only, "Write-only"),
        (attribute.deprecated, "Deprecated"),
    ];
    let flags = flags.into_iter().filter(|(set, _)| *set).map(|(_, note)| note.to_owned());
    Entry {
        name,
        group: match (attribute.required, attribute.optional) {
            (true, _) => Group::Required,
            (_, true) => Group::Optional,
            _ => Group::ReadOnly,
        },
        notes: std::iter::once(kind).chain(flags).collect(),
        description: &attribute.description,
        nested: attribute.nested_type.as_ref().map(|nested| &nested.block),
    }
}

fn block_entry<'a>(name: &'a str, nested: &'a NestedBlock) -> Entry<'a> {
    let notes = [
        Some(nested_kind("Block", nested.nesting_mode)),
        (nested.min_items > 0).then(|| format!("Min: {}", nested.min_items)),
        (nested.max_items > 0).then(|| format!("Max: {}", nested.max_items)),
        nested.block.deprecated.then(|| "Deprecated".to_owned()),
    ];
    Entry {
        name,
        group: if nested.min_items > 0 { Group::Required } else { Group::Optional },
        notes: notes.into_iter().flatten().collect(),
        description: &nested.block.description,
        nested: Some(&nested.block),
    }
}

fn nested_kind(noun: &str, nesting: Nesting) -> String {
    match nesting {
        Nesting::Single | Nesting::Group => noun.to_owned(),
        Nesting::List => format!("{noun} List"),
        Nesting::Set => format!("{noun} Set"),
        Nesting::Map => format!("{noun} Map"),
    }
}

/// Spells out a type, which is a name or a pair of a kind and its contents.
fn type_name(ty: &Value) -> String {
    let kind = ty.as_str().or(ty[0].as_str()).unwrap_or_default();
    let listed = |parts: Vec<String>| parts.join(", ");
    match (kind, &ty[1]) {
        ("string", _) => "String".to_owned(),
        ("number", _) => "Number".to_owned(),
        ("bool", _) => "Boolean".to_owned(),
        ("dynamic", _) => "Dynamic".to_owned(),
        ("list", element) => format!("List of {}", type_name(element)),
        ("set", element) => format!("Set of {}", type_name(element)),
        ("map", element) => format!("Map of {}", type_name(element)),
        ("tuple", Value::Array(items)) => {
            format!("Tuple [{}]", listed(items.iter().map(type_name).collect()))
        }
        ("object", Value::Object(fields)) => {
            let fields = fields.iter().map(|(name, ty)| format!("`{name}`: {}", type_name(ty)));
            format!("Object {{{}}}", listed(fields.collect()))
        }
        _ => format!("`{ty}`"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn nested_shapes_are_grouped_and_linked() {
        let block = serde_json::from_value(json!({
            "attributes": {
                "key": { "type": "string", "optional": true, "sensitive": true, "write_only": true },
                "seen": { "type": ["list", ["object", { "at": "number" }]], "computed": true },
            },
            "block_types": { "spec": { "nesting_mode": "list", "min_items": 1, "max_items": 1, "block": {
                "description": "What to\nbuild.",
                "attributes": { "disks": { "optional": true, "nested_type": {
                    "nesting_mode": "set",
                    "attributes": { "boot": { "type": "bool", "required": true } },
                } } },
            } } },
        }));
        let expected = r#"
### Required

- `spec` (Block List, Min: 1, Max: 1) What to build. (see [below](#nested--spec))

### Optional

- `key` (String, Sensitive, Write-only)

### Read-Only

- `seen` (List of Object {`at`: Number})

<a id="nested--spec"></a>
### Nested Schema for `spec`

#### Optional

- `disks` (Attributes Set) (see [below](#nested--spec--disks))

<a id="nested--spec--disks"></a>
### Nested Schema for `spec.disks`

#### Required

- `boot` (Boolean)
"#;
        assert_eq!(super::render(&block.unwrap()), expected);
    }
}
