//! Finds the changes that an update cannot make.

use std::collections::BTreeSet;

use super::{Mode, meaning, pairing};
use crate::{Path, Step, Type, Value};

/// The sorted paths of `replace` fields that differ between `prior` and `planned`.
pub fn paths(ty: &Type, prior: &Value, planned: &Value, mode: Mode) -> Vec<Path> {
    let mut paths = Vec::new();
    collect(ty, prior, planned, mode, &Path::root(), &mut paths);
    paths.sort();
    paths
}

fn has_replace_field(ty: &Type) -> bool {
    ty.nested().is_some_and(|schema| schema.has_replace_field)
}

fn collect(ty: &Type, prior: &Value, planned: &Value, mode: Mode, at: &Path, out: &mut Vec<Path>) {
    if prior == planned || !has_replace_field(ty) {
        return;
    }
    let priors = prior.elements();
    let plans = planned.elements();
    match ty {
        _ if *planned == Value::Unknown => out.push(at.clone()),
        Type::Object(schema) => {
            for field in schema.fields.iter().filter(|field| field.can_force_replacement()) {
                let prior = prior.get(field.name);
                let planned = planned.get(field.name);
                let at = at.join(Step::Attribute(field.name));
                if !field.replace {
                    collect(&field.ty, prior, planned, mode, &at, out);
                } else if !meaning::same(field, prior, planned, mode) {
                    out.push(at);
                }
            }
        }
        // Adding or removing a keyed element is an update, so only the elements that stay count.
        // The CLI would follow a path into the list by position, so the whole list is reported.
        Type::List(element) | Type::Set(element) if is_keyed(element) => {
            let pairs = pairing::pair(ty, plans, priors, mode).into_iter().zip(plans);
            let mut kept = pairs.filter_map(|(pair, plan)| Some((&priors[pair?], plan)));
            if kept.any(|(prior, plan)| !paths(element, prior, plan, mode).is_empty()) {
                out.push(at.clone());
            }
        }
        Type::List(element) if priors.len() == plans.len() => {
            for (index, (prior, planned)) in priors.iter().zip(plans).enumerate() {
                collect(element, prior, planned, mode, &at.join(Step::Index(index)), out);
            }
        }
        _ if fixed_parts(ty, prior, mode) != fixed_parts(ty, planned, mode) => out.push(at.clone()),
        _ => {}
    }
}

fn is_keyed(element: &Type) -> bool {
    matches!(element, Type::Object(schema) if schema.key().is_some())
}

/// The meanings of the `replace` fields that are set in `value`, in a comparable form.
fn fixed_parts(ty: &Type, value: &Value, mode: Mode) -> Value {
    let parts: BTreeSet<(Value, Value)> = match (ty, value) {
        (_, Value::Unknown) if has_replace_field(ty) => return Value::Unknown,
        (Type::Object(schema), Value::Map(_)) => {
            (schema.fields.iter().filter(|field| field.can_force_replacement()))
                .map(|field| {
                    let member = value.get(field.name);
                    let part = if field.replace {
                        meaning::of_field(field, member, mode, &|_| false)
                    } else {
                        fixed_parts(&field.ty, member, mode)
                    };
                    (field.name.into(), part)
                })
                .collect()
        }
        (Type::List(element), Value::List(elements)) => {
            (0..).zip(elements).map(|(i, e)| (i.into(), fixed_parts(element, e, mode))).collect()
        }
        (Type::Set(element), Value::List(elements)) => {
            elements.iter().map(|e| (Value::Null, fixed_parts(element, e, mode))).collect()
        }
        (Type::Map(element), Value::Map(entries)) => entries
            .iter()
            .map(|(k, e)| (k.as_str().into(), fixed_parts(element, e, mode)))
            .collect(),
        _ => return Value::Null,
    };
    let set = parts.into_iter().filter(|(_, part)| !part.is_null());
    let parts: Vec<Value> = set.map(|(place, part)| Value::List(vec![place, part])).collect();
    if parts.is_empty() { Value::Null } else { Value::List(parts) }
}
