//! Finds which element of one collection stands for which of another, by sorted look-up.

use std::collections::{BTreeMap, VecDeque};

use super::{Mode, meaning};
use crate::{Field, Schema, Type, Value};

/// For each of `patterns`, the index of its counterpart in `candidates`.
///
/// Elements with a key pair by it. Other list elements pair by position, and other set
/// elements by every field that the pattern gives.
pub fn pair(ty: &Type, patterns: &[Value], candidates: &[Value], mode: Mode) -> Vec<Option<usize>> {
    let (Type::List(element) | Type::Set(element)) = ty else { return vec![None; patterns.len()] };
    match (&**element, ty) {
        (Type::Object(schema), _) if schema.key().is_some() => {
            by_fields(schema, patterns, candidates, mode, |field, _| field.key)
        }
        (Type::Object(schema), Type::Set(_)) => {
            by_fields(schema, patterns, candidates, mode, |field, value| {
                !is_free(field) || !matches!(value, Value::Null | Value::Unknown)
            })
        }
        (_, Type::Set(_)) => patterns.iter().map(|p| candidates.binary_search(p).ok()).collect(),
        _ => (0..patterns.len()).map(|index| (index < candidates.len()).then_some(index)).collect(),
    }
}

/// Whether the provider picks the value of `field` when the configuration does not.
fn is_free(field: &Field) -> bool {
    field.presence.is_computed() && field.default.is_none()
}

fn by_fields(
    schema: &Schema,
    patterns: &[Value],
    candidates: &[Value],
    mode: Mode,
    compares: impl Fn(&Field, &Value) -> bool,
) -> Vec<Option<usize>> {
    // Patterns that compare the same fields share one index of the candidates.
    let mut groups: BTreeMap<Vec<bool>, Vec<usize>> = BTreeMap::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let compared = schema.fields.iter().map(|f| compares(f, pattern.get(f.name))).collect();
        groups.entry(compared).or_default().push(index);
    }

    let mut pairs = vec![None; patterns.len()];
    let mut taken = vec![false; candidates.len()];
    // The more specific patterns must choose first. In reverse order, a group comes before every
    // group that compares only a subset of its fields.
    for (compared, members) in groups.iter().rev() {
        let identity = |element: &Value| -> Vec<Value> {
            let fields = schema.fields.iter().zip(compared).filter(|(_, compared)| **compared);
            fields.map(|(f, _)| meaning::of_field(f, element.get(f.name), mode, &is_free)).collect()
        };
        let mut free: BTreeMap<Vec<Value>, VecDeque<usize>> = BTreeMap::new();
        for (index, candidate) in candidates.iter().enumerate().filter(|(i, _)| !taken[*i]) {
            free.entry(identity(candidate)).or_default().push_back(index);
        }
        for &member in members {
            let found = free.get_mut(&identity(&patterns[member])).and_then(VecDeque::pop_front);
            if let Some(index) = found {
                taken[index] = true;
                pairs[member] = found;
            }
        }
    }
    pairs
}
