//! The SDK's schemas, values and errors as protocol messages.

use std::time::{SystemTime, UNIX_EPOCH};

use interlock_core::codec::{json, msgpack};
use interlock_proto::tfplugin6::attribute_path::step::Selector;
use interlock_proto::tfplugin6::diagnostic::Severity;
use interlock_proto::tfplugin6::schema::nested_block::NestingMode;
use interlock_proto::tfplugin6::schema::{Attribute, Block, NestedBlock, Object};
use interlock_proto::tfplugin6::{self as proto, StringKind};

use crate::log::Masker;
use crate::schema::{Field, Presence, Syntax, Type};
use crate::{Error, Path, Result, ResultExt, Step, Value};

pub fn value(value: &Value) -> Option<proto::DynamicValue> {
    Some(proto::DynamicValue { msgpack: msgpack::encode(value), json: Vec::new() })
}

pub fn decode(ty: &Type, wire: Option<&proto::DynamicValue>) -> Result<Value> {
    let value = match wire {
        Some(wire) if !wire.msgpack.is_empty() => msgpack::decode(ty, &wire.msgpack),
        Some(wire) if !wire.json.is_empty() => {
            json::parse(&wire.json).and_then(|value| json::conform(ty, value))
        }
        _ => Ok(Value::Null),
    };
    value.context("The CLI sent a value that does not fit the schema")
}

pub fn ty(ty: &Type) -> Vec<u8> {
    ty.to_json().to_string().into_bytes()
}

pub fn path(path: &Path) -> proto::AttributePath {
    let steps = path.steps().iter().map(|step| proto::attribute_path::Step {
        selector: Some(match step {
            Step::Attribute(name) => Selector::AttributeName((*name).to_owned()),
            Step::Key(key) => Selector::ElementKeyString(key.clone()),
            Step::Index(index) => Selector::ElementKeyInt(*index as i64),
        }),
    });
    proto::AttributePath { steps: steps.collect() }
}

/// The only way from an error to the user, so nothing goes out unmasked.
pub fn diagnostic(severity: Severity, error: &Error, masker: &Masker) -> proto::Diagnostic {
    proto::Diagnostic {
        severity: severity.into(),
        summary: masker.mask(error.summary()),
        detail: masker.mask(&error.detail()),
        attribute: (!error.path().steps().is_empty()).then(|| path(error.path())),
    }
}

pub fn schema(ty: &Type, version: u32) -> proto::Schema {
    let description = ty.nested().map_or("", |schema| schema.description);
    let deprecation = ty.nested().and_then(|schema| schema.deprecated);
    let block = block(ty, description.to_owned(), deprecation);
    proto::Schema { version: version.into(), block: Some(block) }
}

/// The same for a type that has no state, whose model may be shared with one that has.
pub fn stateless_schema(ty: &Type) -> proto::Schema {
    fn without_replacement(ty: &Type) -> Type {
        ty.map_nested(|schema| {
            schema.clone().edited(|rules| {
                for field in &mut rules.fields {
                    field.replace = false;
                    field.ty = without_replacement(&field.ty);
                }
            })
        })
    }
    schema(&without_replacement(ty), 0)
}

/// The same without computed attributes, for a block that has only arguments.
pub fn provider_schema(ty: &Type) -> proto::Schema {
    fn clear_attribute(attribute: &mut Attribute) {
        attribute.computed = false;
        if let Some(nested) = &mut attribute.nested_type {
            for attribute in &mut nested.attributes {
                clear_attribute(attribute);
            }
        }
    }
    fn clear_block(block: &mut Block) {
        for attribute in &mut block.attributes {
            clear_attribute(attribute);
        }
        for nested in &mut block.block_types {
            if let Some(block) = &mut nested.block {
                clear_block(block);
            }
        }
    }
    let mut schema = schema(ty, 0);
    if let Some(block) = &mut schema.block {
        clear_block(block);
    }
    schema
}

pub fn fields(ty: &Type) -> impl Iterator<Item = &Field> {
    ty.nested().into_iter().flat_map(|schema| &schema.fields)
}

fn block(ty: &Type, mut description: String, deprecation: Option<&str>) -> Block {
    for group in ty.nested().into_iter().flat_map(|schema| &schema.groups) {
        // The write-only form of an argument says in its own description what it replaces.
        if !fields(ty).any(|field| field.write_only && group.members.contains(&field.name)) {
            append(&mut description, &format!("{}.", group.describe()));
        }
    }
    Block {
        attributes: fields(ty).filter(|field| !field.is_block()).map(attribute).collect(),
        block_types: fields(ty).filter_map(nested_block).collect(),
        description,
        description_kind: StringKind::Markdown.into(),
        deprecated: deprecation.is_some(),
        deprecation_message: deprecation.unwrap_or_default().to_owned(),
    }
}

fn nested_block(field: &Field) -> Option<NestedBlock> {
    let Syntax::Block { min, max } = field.syntax else { return None };
    let nesting = nesting(&field.ty)?;
    // The CLI wants a single block's limits to be equal: both 0, or both 1 if it is required.
    let max = if nesting == NestingMode::Single { min } else { max.unwrap_or(0) };
    Some(NestedBlock {
        type_name: field.name.to_owned(),
        block: Some(block(&field.ty, describe(field), field.deprecated)),
        nesting: nesting.into(),
        min_items: min as i64,
        max_items: max as i64,
    })
}

fn attribute(field: &Field) -> Attribute {
    let nesting = if field.syntax == Syntax::Plain { None } else { nesting(&field.ty) };
    let nested_type = nesting.map(|nesting| {
        let attributes = fields(&field.ty).map(attribute).collect();
        Object { attributes, nesting: nesting.into() }
    });
    let bare = nested_type.is_none();
    Attribute {
        name: field.name.to_owned(),
        r#type: if bare { ty(&field.ty) } else { Vec::new() },
        nested_type,
        description: describe(field),
        description_kind: StringKind::Markdown.into(),
        required: field.presence == Presence::Required,
        optional: matches!(field.presence, Presence::Optional | Presence::OptionalComputed),
        computed: field.presence.is_computed(),
        // A bare type has no way to mark only a part.
        sensitive: field.sensitive || (bare && holds_sensitive(&field.ty)),
        deprecated: field.deprecated.is_some(),
        deprecation_message: field.deprecated.unwrap_or_default().to_owned(),
        write_only: field.write_only,
    }
}

fn holds_sensitive(ty: &Type) -> bool {
    fields(ty).any(|field| field.sensitive || holds_sensitive(&field.ty))
}

fn nesting(ty: &Type) -> Option<NestingMode> {
    let (nesting, element) = match ty {
        Type::List(element) => (NestingMode::List, &**element),
        Type::Set(element) => (NestingMode::Set, &**element),
        Type::Map(element) => (NestingMode::Map, &**element),
        other => (NestingMode::Single, other),
    };
    matches!(element, Type::Object(_)).then_some(nesting)
}

/// The doc comment, and then the rules that the protocol has no field for.
pub fn describe(field: &Field) -> String {
    let default = match &field.default {
        Some(Value::String(text)) => Some(format!("{text:?}")),
        Some(Value::Number(number)) => Some(number.to_string()),
        Some(Value::Bool(flag)) => Some(flag.to_string()),
        _ => None,
    };
    let default = if field.sensitive { None } else { default };
    let sentences = [
        (!field.choices.is_empty()).then(|| format!("One of `{}`.", field.choices.join("`, `"))),
        (!field.constraints.is_empty()).then(|| field.constraints.join(" ")),
        field.api.since.map(|version| format!("Needs version {version} of the service.")),
        super::variables::describe(field),
        default.map(|value| format!("Defaults to `{value}`.")),
        field.replace.then(|| "A change replaces the resource.".to_owned()),
        field.deprecated.map(str::to_owned),
    ];
    let mut description = field.description.to_owned();
    for sentence in sentences.into_iter().flatten() {
        append(&mut description, &sentence);
    }
    description
}

/// A sentence after a list or a code block needs a paragraph of its own.
fn append(description: &mut String, sentence: &str) {
    let last_paragraph = description.rsplit("\n\n").next().unwrap_or_default();
    if last_paragraph.contains('\n')
        || last_paragraph.starts_with(['-', '*', '|'])
        || description.ends_with("```")
    {
        description.push_str("\n\n");
    } else if !description.is_empty() {
        description.push(' ');
    }
    description.push_str(sentence);
}

pub fn timestamp(time: SystemTime) -> proto::Timestamp {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    proto::Timestamp { seconds: since.as_secs() as i64, nanos: since.subsec_nanos() as i32 }
}
