//! Environment variables behind provider arguments.
//!
//! A variable fills in what the block leaves open. It never overrides, weakens or redirects what
//! the block says, so it is ignored when the block sets its argument or one in its `env_unless`.

use crate::schema::{Field, Schema, Type};
use crate::{Cx, Path, Result, Step, Value, Warning, bail};

/// Gives omitted arguments their variables. Those inside a block count only if the block is there.
pub fn fill(ty: &Type, value: &mut Value, at: &Path, cx: &Cx) -> Result<()> {
    match (ty, value) {
        (Type::Object(schema), object @ Value::Map(_)) => {
            // Only what the block says silences a variable, never another variable.
            let written = object.clone();
            for field in &schema.fields {
                let at = at.join(Step::Attribute(field.name));
                let mut member = written.get(field.name).clone();
                let rival = first_set(field.env_unless, schema, &written)?;
                let variable = if member.is_null() { field.env } else { None };
                match (variable, rival) {
                    (None, _) => fill(&field.ty, &mut member, &at, cx)?,
                    (Some(variable), None) => member = read_variable(variable, &field.ty, at, cx),
                    (Some(variable), Some(rival)) => {
                        if std::env::var_os(variable).is_some() {
                            tracing::info!("{variable} is ignored, since the block sets `{rival}`");
                        }
                    }
                }
                object.insert(field.name, member);
            }
        }
        (Type::List(element), Value::List(blocks)) => {
            for (index, block) in blocks.iter_mut().enumerate() {
                fill(element, block, &at.join(Step::Index(index)), cx)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The sentence of a field's docs that says when its variable counts.
pub fn describe(field: &Field) -> Option<String> {
    let variable = field.env?;
    let rivals: Vec<String> = field.env_unless.iter().map(|name| format!("`{name}`")).collect();
    let condition = match rivals.as_slice() {
        [] => String::new(),
        [only] => format!(", unless the block sets {only}"),
        [others @ .., last] => format!(", unless the block sets {} or {last}", others.join(", ")),
    };
    Some(format!("Read from `{variable}` when omitted{condition}."))
}

/// The first of `arguments` that `object` sets. All are looked up, so that a misspelt one fails
/// every run.
fn first_set<'a>(
    arguments: &[&'a str],
    schema: &Schema,
    object: &Value,
) -> Result<Option<&'a str>> {
    let mut first = None;
    for &argument in arguments {
        match is_set(argument, schema, object) {
            Some(true) => first = first.or(Some(argument)),
            Some(false) => {}
            None => bail!("Provider bug: `env_unless` names `{argument}`, which is no argument"),
        }
    }
    Ok(first)
}

/// `None` if the schema has no such argument.
fn is_set(argument: &str, schema: &Schema, object: &Value) -> Option<bool> {
    let Some((outer, inner)) = argument.split_once('.') else {
        return Some(schema.field(argument)?.is_set(object.get(argument)));
    };
    let nested = schema.field(outer)?.ty.nested()?;
    let member = object.get(outer);
    let mut found = is_set(inner, nested, member)? || *member == Value::Unknown;
    for block in member.elements() {
        found |= is_set(inner, nested, block)?;
    }
    Some(found)
}

fn read_variable(variable: &'static str, ty: &Type, at: Path, cx: &Cx) -> Value {
    let Some(raw) = std::env::var_os(variable).filter(|raw| !raw.is_empty()) else {
        return Value::Null;
    };
    let value = raw.to_str().ok_or("UTF-8 text").and_then(|text| parse(ty, text));
    match value {
        Ok(_) => cx.notes(|notes| notes.from_env.push((at, variable))),
        Err(wanted) => cx.warn(Warning::new(format!("{variable} is ignored: set it to {wanted}"))),
    }
    value.unwrap_or_default()
}

/// `text` as a value of `ty`, or else what it should have been.
pub fn parse(ty: &Type, text: &str) -> Result<Value, &'static str> {
    match ty {
        Type::Bool => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Ok(Value::Bool(true)),
            "false" | "f" | "0" => Ok(Value::Bool(false)),
            _ => Err("true or false"),
        },
        Type::Number => text.trim().parse().map(Value::Number).map_err(|_| "a number"),
        _ => Ok(text.into()),
    }
}
