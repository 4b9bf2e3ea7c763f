//! The "Schema" section of a page: every attribute and block, and a heading for each nested shape.

use std::collections::BTreeMap;

use serde_json::Value;

use super::markdown;
use super::schema::{Attribute, Block, NestedBlock, Nesting};
use super::sections::{Section, Sections, requires_anything};

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Required,
    Optional,
    ReadOnly,
}

/// An attribute or a block, as one item of a list.
struct Entry<'a> {
    name: &'a str,
    group: Group,
    notes: Vec<String>,
    description: &'a str,
    nested: Option<&'a Block>,
}

pub fn render(root: &Block) -> String {
    let sections = Sections::of(root);
    let mut linked = BTreeMap::new();
    let mut text = lists(root, &[], &sections, &mut linked);
    // Only the sections that a link leads to are written, in the order of their paths.
    let mut written = BTreeMap::new();
    while let Some((path, block)) = linked.pop_first() {
        written.entry(path).or_insert_with(|| lists(block, path, &sections, &mut linked));
    }
    for (path, lists) in written {
        let (anchor, name) = (anchor(path), path.join("."));
        text += &format!("\n<a id=\"{anchor}\"></a>\n### Nested Schema for `{name}`\n{lists}");
    }
    text
}

/// The fields of one block. The sections that they link to are added to `linked`.
fn lists<'a>(
    block: &'a Block,
    path: &[&str],
    sections: &'a Sections<'a>,
    linked: &mut BTreeMap<&'a [&'a str], &'a Block>,
) -> String {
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
        let mut lines = String::new();
        for entry in entries.iter().filter(|entry| entry.group == group) {
            let label = format!("`{}` ({})", entry.name, entry.notes.join(", "));
            let mut note = String::new();
            if let Some(nested) = entry.nested
                && let Some(section) = sections.describing(nested)
            {
                note = link(section, nested, &[path, &[entry.name]].concat());
                linked.insert(&section.path, section.block);
            }
            lines += &markdown::item("-", &label, entry.description, &note);
        }
        if !lines.is_empty() {
            let heading = if path.is_empty() { "###" } else { "####" };
            text += &format!("\n{heading} {title}\n\n{lines}");
        }
    }
    text
}

/// Points from `block`, which is at `path`, to its section.
fn link(section: &Section<'_>, block: &Block, path: &[&str]) -> String {
    let anchor = anchor(&section.path);
    if section.path == path {
        return format!("(see [below](#{anchor}))");
    }
    let is_relaxed = requires_anything(section.block) && !requires_anything(block);
    let but = if is_relaxed { ", but nothing in it is required" } else { "" };
    format!("(as [`{}`](#{anchor}){but})", section.path.join("."))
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
    use serde_json::{Value, json};

    /// A block with a name and a nested port, as it is declared or as a partial copy.
    fn spec(about: &str, required: bool) -> Value {
        let description = format!("{about}\nDefaults to `1`.");
        let field = json!({
            "type": "string", "required": required, "optional": !required,
            "description": description.trim_start(),
        });
        let port = holding(json!({ "attributes": { "number": field } }));
        holding(json!({ "attributes": { "name": field }, "block_types": { "port": port } }))
    }

    fn holding(block: Value) -> Value {
        json!({ "nesting_mode": "list", "block": block })
    }

    fn page(blocks: Value) -> String {
        super::render(&serde_json::from_value(json!({ "block_types": blocks })).unwrap())
    }

    fn headings(page: &str) -> Vec<&str> {
        page.lines().filter_map(|line| line.strip_prefix("### Nested Schema for ")).collect()
    }

    #[test]
    fn the_shallowest_block_of_a_shape_has_its_section() {
        let copies = json!({ "full": spec("Text.", true), "partial": spec("", false) });
        let page = page(
            json!({ "a": holding(json!({ "block_types": copies })), "z": spec("Text.", true) }),
        );
        assert_eq!(headings(&page), ["`a`", "`z`", "`z.port`"]);
        let links = "- `full` (Block List) (as [`z`](#nested--z))\n\
            - `partial` (Block List) (as [`z`](#nested--z), but nothing in it is required)\n";
        assert!(page.contains(links), "{page}");
    }

    #[test]
    fn a_copy_without_descriptions_yields_to_a_deeper_block_with_them() {
        let deeper = holding(json!({ "block_types": { "full": spec("Text.", true) } }));
        let page = page(json!({ "a": spec("", false), "b": deeper }));
        assert_eq!(headings(&page), ["`b`", "`b.full`", "`b.full.port`"]);
    }

    #[test]
    fn a_copy_is_recognised_although_the_description_has_several_lines() {
        let page =
            page(json!({ "a": spec("Text:\n\n- one\n\nMore.\n\n", true), "b": spec("", false) }));
        assert_eq!(headings(&page), ["`a`", "`a.port`"]);
    }

    #[test]
    fn blocks_that_differ_in_a_description_or_a_type_are_not_merged() {
        let mut numbered = spec("One.", true);
        numbered["block"]["attributes"]["name"]["type"] = "number".into();
        let page = page(json!({ "a": spec("One.", true), "b": spec("Two.", true), "c": numbered }));
        assert_eq!(headings(&page), ["`a`", "`a.port`", "`b`", "`b.port`", "`c`"]);
    }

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
