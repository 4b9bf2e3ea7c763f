//! The examples that pages show.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, ensure};

use super::schema::{Attribute, Block, Nesting};

pub fn required(file: &Path) -> Result<String> {
    optional(file)?
        .with_context(|| format!("every page needs an example: write {}", file.display()))
}

pub fn optional(file: &Path) -> Result<Option<String>> {
    match fs::read_to_string(file) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", file.display())),
    }
}

/// Fails if the provider's example would have readers install something other than `address`.
pub fn expect_source(file: &Path, address: &str) -> Result<()> {
    let text = required(file)?;
    // A public registry's host is usually left out.
    let short = address.split_once('/').map_or(address, |(_, short)| short);
    let is_named = [address, short].iter().any(|source| text.contains(&format!("\"{source}\"")));
    ensure!(
        is_named || !text.contains("required_providers"),
        "{} does not require the address in Cargo.toml; write source = \"{address}\" there",
        file.display()
    );
    Ok(())
}

/// The smallest `list` block that the schema allows, with placeholders for what it requires.
pub fn minimal_list(provider: &str, type_name: &str, config: &Block) -> String {
    let mut text = format!("list \"{type_name}\" \"all\" {{\n  provider = {provider}\n");
    let arguments = required_arguments(config, "    ");
    if !arguments.is_empty() {
        text += &format!("\n  config {{\n{arguments}  }}\n");
    }
    text + "}"
}

fn required_arguments(block: &Block, indent: &str) -> String {
    let required = Vec::from_iter(block.attributes.iter().filter(|(_, it)| it.required));
    let width = required.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    let mut text = String::new();
    for (name, attribute) in required {
        text += &format!("{indent}{name:width$} = {}\n", placeholder(attribute));
    }
    for (name, nested) in block.block_types.iter().filter(|(_, nested)| nested.min_items > 0) {
        let inner = required_arguments(&nested.block, &format!("{indent}  "));
        text += &format!("{indent}{name} {{\n{inner}{indent}}}\n");
    }
    text
}

fn placeholder(attribute: &Attribute) -> &'static str {
    if let Some(nested) = &attribute.nested_type {
        return if matches!(nested.nesting_mode, Nesting::List | Nesting::Set) {
            "[]"
        } else {
            "{}"
        };
    }
    match attribute.r#type.as_str().or(attribute.r#type[0].as_str()) {
        Some("number") => "1",
        Some("bool") => "false",
        Some("list" | "set" | "tuple") => "[]",
        Some("map" | "object") => "{}",
        _ => "\"example\"",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_minimal_list_has_only_what_is_required() -> Result<()> {
        let bare = "list \"acme_thing\" \"all\" {\n  provider = acme\n}";
        assert_eq!(minimal_list("acme", "acme_thing", &Block::default()), bare);

        let config = serde_json::from_value(json!({
            "attributes": {
                "kind": { "type": "string", "required": true },
                "prefix": { "type": "string", "optional": true },
                "regions": { "type": ["set", "string"], "required": true },
            },
            "block_types": { "scope": { "nesting_mode": "list", "min_items": 1, "block": {
                "attributes": { "depth": { "type": "number", "required": true } },
            } } },
        }))?;
        let expected = r#"list "acme_thing" "all" {
  provider = acme

  config {
    kind    = "example"
    regions = []
    scope {
      depth = 1
    }
  }
}"#;
        assert_eq!(minimal_list("acme", "acme_thing", &config), expected);
        Ok(())
    }

    #[test]
    fn the_provider_example_must_require_the_address() -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let judge = |source: &str| {
            fs::write(&file, format!("required_providers {{ a = {{ source = {source:?} }} }}"))?;
            expect_source(file.path(), "example.com/acme/thing")
        };
        judge("example.com/acme/thing")?;
        judge("acme/thing")?;
        let error = judge("terraform.local/interlock/thing").unwrap_err().to_string();
        interlock_test::mentions(&error, &["source = \"example.com/acme/thing\""])
    }
}
