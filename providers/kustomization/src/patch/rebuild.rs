//! The outcome of a three-way merge, for a list whose entries a patch cannot address.
//!
//! A Service may have port 53 for both TCP and UDP, yet its ports merge on the number alone. There
//! `kubectl apply` edits the wrong entry or deletes both. Such a list is sent whole instead.

use std::collections::HashSet;

use serde_json::Value;

use super::pairing::Pairing;
use super::{Fields, Shape, Sides};

/// The declared entries in their order, around those of other writers.
pub(super) fn list(sides: Sides<[Value]>, shape: Shape, pairing: &Pairing) -> Vec<Value> {
    let mut declared = pairing.entries(sides).map(|(entry, live)| match live {
        Some(sides) => value(sides, shape.entry()),
        None => entry.clone(),
    });
    let places: HashSet<usize> = pairing.declared.iter().filter_map(|pair| pair.1).collect();
    let mut entries = Vec::new();
    for (index, entry) in sides.current.iter().enumerate() {
        if places.contains(&index) {
            entries.extend(declared.next());
        } else if pairing.dropped.binary_search(&index).is_err() {
            entries.push(entry.clone());
        }
    }
    entries.extend(declared);
    entries
}

fn value(sides: Sides<Value>, shape: Shape) -> Value {
    if let Some(sides) = sides.objects(shape) {
        object(sides, shape).into()
    } else if let Some(sides) = sides.lists(shape) {
        list(sides, shape, &Pairing::new(sides, shape.merge_key())).into()
    } else {
        sides.modified.clone()
    }
}

fn object(sides: Sides<Fields>, shape: Shape) -> Fields {
    let is_union = shape.retains_keys() && sides.modified.values().any(|value| !value.is_null());
    let mut fields = if is_union { Fields::new() } else { sides.current.clone() };
    for name in sides.dropped() {
        fields.remove(name);
    }
    for (name, modified) in sides.modified {
        let original = sides.original_field(name);
        match sides.current.get(name) {
            _ if modified.is_null() => fields.remove(name),
            Some(current) => {
                let merged = value(Sides { original, modified, current }, shape.field(name));
                fields.insert(name.clone(), merged)
            }
            None => fields.insert(name.clone(), modified.clone()),
        };
    }
    fields
}
