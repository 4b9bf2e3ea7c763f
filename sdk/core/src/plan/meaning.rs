//! What a value means, whatever its spelling.

use super::Mode;
use crate::{Field, Type, Value};

/// Whether two values of `field` mean the same. An unknown value equals nothing.
pub fn same(field: &Field, a: &Value, b: &Value, mode: Mode) -> bool {
    let meaning = |value| of_field(field, value, mode, &|_| false);
    a.is_known() && (a == b || (b.is_known() && meaning(a) == meaning(b)))
}

/// A form of `value` that is equal for equivalent values. Nested fields that `skip` picks
/// are left out.
pub fn of_field(field: &Field, value: &Value, mode: Mode, skip: &dyn Fn(&Field) -> bool) -> Value {
    let value = match &field.default {
        Some(default) if value.is_null() => default,
        _ => value,
    };
    let zero_is_unset = mode == Mode::Legacy && !field.exact;
    let is_empty = is_zero(value) && !matches!(value, Value::Bool(_) | Value::Number(_));
    if value.is_null() || (zero_is_unset && is_zero(value)) || (field.empty_is_null && is_empty) {
        return Value::Null;
    }
    let Some(canonical) = &field.canonical else {
        return of_value(&field.ty, value, mode, skip);
    };
    match canonical(value) {
        // The value has no canonical form. The boolean tag keeps it from comparing equal to the
        // canonical form of another value.
        Value::Null => Value::List(vec![Value::Bool(false), value.clone()]),
        meaning @ (Value::String(_) | Value::List(_) | Value::Map(_))
            if zero_is_unset && is_zero(&meaning) =>
        {
            Value::Null
        }
        meaning => Value::List(vec![Value::Bool(true), meaning]),
    }
}

fn of_value(ty: &Type, value: &Value, mode: Mode, skip: &dyn Fn(&Field) -> bool) -> Value {
    match (ty, value) {
        (Type::Object(schema), Value::Map(_)) => {
            let kept = schema.fields.iter().filter(|field| !skip(field));
            Value::List(kept.map(|f| of_field(f, value.get(f.name), mode, skip)).collect())
        }
        (Type::List(element) | Type::Set(element), Value::List(elements)) => {
            ty.collect(elements.iter().map(|value| of_value(element, value, mode, skip)).collect())
        }
        (Type::Map(element), Value::Map(entries)) => Value::Map(
            entries.iter().map(|(k, v)| (k.clone(), of_value(element, v, mode, skip))).collect(),
        ),
        _ => value.clone(),
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Unknown | Value::Bool(true) => false,
        Value::Typed(typed) => is_zero(&typed.value),
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::List(elements) => elements.is_empty(),
        Value::Map(entries) => entries.is_empty(),
    }
}
