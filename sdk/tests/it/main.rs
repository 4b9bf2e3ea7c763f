//! The SDK through its public API, without a CLI.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod attributes;
mod audit;
mod batches;
mod codec;
mod guide;
mod mapping;
mod planning;
mod rules;
mod schemas;
mod unit_tests;

use interlock::{Model, Value};
use interlock_core::codec::json;
use interlock_core::{plan, type_of, validate};

/// Stands for an unknown value in [`config`].
const UNKNOWN: &str = "(unknown)";

/// A configuration of `M`. What `object` leaves out is null, or no blocks.
fn config<M: Model>(object: &serde_json::Value) -> Value {
    fn mark_unknowns(value: &mut Value) {
        match value {
            Value::String(text) if text == UNKNOWN => *value = Value::Unknown,
            Value::List(elements) => elements.iter_mut().for_each(mark_unknowns),
            Value::Map(entries) => entries.values_mut().for_each(mark_unknowns),
            _ => {}
        }
    }
    let ty = type_of::<M>();
    let mut value =
        json::conform(&ty, json::parse(object.to_string().as_bytes()).unwrap()).unwrap();
    ty.edit(&mut value, &mut |field, member| {
        if member.is_null() {
            *member = field.absent();
        }
    });
    mark_unknowns(&mut value);
    value
}

/// The `M` that a state or plan of `object` gives, with its defaults.
fn model<M: Model>(object: &serde_json::Value) -> M {
    let mut value = config::<M>(object);
    plan::fill_defaults(&type_of::<M>(), &mut value);
    M::from_object(&value).unwrap()
}

/// What validation says of `object`, each as `path: summary`.
fn errors<M: Model>(object: &serde_json::Value) -> Vec<String> {
    let found = validate(&type_of::<M>(), &config::<M>(object)).errors;
    found.iter().map(|error| format!("{}: {}", error.path(), error.summary())).collect()
}
