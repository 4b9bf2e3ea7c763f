//! Attributes that reach the provider but never a plan or a state.

use crate::{Type, Value};

/// Sets every write-only attribute of `value` to null.
pub fn clear(ty: &Type, value: &mut Value) {
    ty.edit(value, &mut |field, member| {
        if field.write_only {
            *member = Value::Null;
        }
    });
}

/// Copies the write-only attributes of `config` into `planned`. The CLI allows none inside sets.
pub fn fill(ty: &Type, config: &Value, planned: &mut Value) {
    match (ty, planned) {
        (Type::Object(schema), Value::Map(members)) => {
            for field in &schema.fields {
                match members.get_mut(field.name) {
                    Some(member) if field.write_only => member.clone_from(config.get(field.name)),
                    Some(member) => fill(&field.ty, config.get(field.name), member),
                    None => {}
                }
            }
        }
        (Type::List(element), Value::List(plans)) => {
            for (config, plan) in config.elements().iter().zip(plans) {
                fill(element, config, plan);
            }
        }
        (Type::Map(element), Value::Map(plans)) => {
            for (key, plan) in plans {
                fill(element, config.get(key), plan);
            }
        }
        _ => {}
    }
}

/// The name of a write-only attribute that `config` sets, if any.
pub fn first_set(ty: &Type, config: &Value) -> Option<&'static str> {
    let mut found = None;
    ty.visit(config, &mut |field, member| {
        if field.write_only && !member.is_null() {
            found.get_or_insert(field.name);
        }
    });
    found
}
