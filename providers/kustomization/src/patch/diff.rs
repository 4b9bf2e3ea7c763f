//! Writes the patch, in one walk over the three documents.

use serde_json::{Value, json};

use super::pairing::{Pairing, identity};
use super::{Fields, Shape, Sides, rebuild, same, same_entries};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Strategic,
    Merge,
}

/// A list that must change has an entry without its merge key, which the server would refuse.
pub(super) struct Keyless {
    pub list: String,
    pub key: String,
}

impl Keyless {
    fn within(self, parent: &str) -> Self {
        Self { list: format!("{parent}.{}", self.list), ..self }
    }
}

pub(super) fn object(
    sides: Sides<Fields>,
    shape: Shape,
    format: Format,
) -> Result<Fields, Keyless> {
    let mut patch: Fields = sides.dropped().map(|name| (name.clone(), Value::Null)).collect();
    for (name, modified) in sides.modified {
        let Some(current) = sides.current.get(name) else {
            if !modified.is_null() {
                patch.insert(name.clone(), modified.clone());
            }
            continue;
        };
        let field = Sides { original: sides.original_field(name), modified, current };
        let shape = shape.field(name);
        if let Some(sides) = field.objects(shape) {
            let inner = object(sides, shape, format).map_err(|error| error.within(name))?;
            if !inner.is_empty() {
                patch.insert(name.clone(), inner.into());
            }
        } else if let Some(sides) = field.lists(shape) {
            patch.extend(list(name, sides, shape)?);
        } else if !same(modified, current) && !is_spent_null(field, format) {
            patch.insert(name.clone(), modified.clone());
        }
    }
    if shape.retains_keys() {
        retain_keys(sides, &mut patch);
    }
    Ok(patch)
}

/// In a JSON merge patch, kubectl lets a null delete only when it first appears.
fn is_spent_null(field: Sides<Value>, format: Format) -> bool {
    format == Format::Merge && field.modified.is_null() && field.original == Some(&Value::Null)
}

/// Clears the members of a union that the manifest does not name, defaults among them.
fn retain_keys(sides: Sides<Fields>, patch: &mut Fields) {
    let declared = sides.modified.iter().filter(|(_, value)| !value.is_null());
    let keys: Vec<&str> = declared.map(|(name, _)| name.as_str()).collect();
    let has_others = sides
        .current
        .iter()
        .any(|(name, live)| !live.is_null() && !sides.modified.contains_key(name));
    if !keys.is_empty() && (has_others || !patch.is_empty()) {
        patch.insert("$retainKeys".into(), keys.into());
    }
}

/// The fields that the parent's patch needs for its merged list `name`.
fn list(name: &str, sides: Sides<[Value]>, shape: Shape) -> Result<Fields, Keyless> {
    let key = shape.merge_key();
    let pairing = Pairing::new(sides, key);
    if let Some(key) = key
        && pairing.ambiguous
    {
        return whole_list(name, key, rebuild::list(sides, shape, &pairing), sides.current);
    }
    let address = |entry: &Value| match key {
        Some(key) => json!({key: entry[key]}),
        None => entry.clone(),
    };

    let mut changes = Vec::new();
    for (entry, live) in pairing.entries(sides) {
        let Some(live) = live else {
            changes.push(entry.clone());
            continue;
        };
        if let (Some(key), Some(sides)) = (key, live.objects(Shape::default())) {
            let mut change =
                object(sides, shape.entry(), Format::Strategic).map_err(|e| e.within(name))?;
            if !change.is_empty() {
                change.insert(key.into(), entry[key].clone());
                changes.push(change.into());
            }
        }
    }

    let mut patch = Fields::new();
    let dropped = pairing.dropped.iter().map(|&index| &sides.current[index]);
    if let Some(key) = key {
        changes.extend(dropped.map(|entry| json!({key: entry[key], "$patch": "delete"})));
    } else {
        // The server deletes every copy of a scalar, so one that is still declared must stay.
        let gone: Vec<_> = dropped.filter(|old| !sides.modified.contains(old)).cloned().collect();
        if !gone.is_empty() {
            patch.insert(format!("$deleteFromPrimitiveList/{name}"), gone.into());
        }
    }
    if !changes.is_empty() {
        patch.insert(name.into(), changes.into());
    }
    let in_order = pairing.declared.iter().map(|pair| pair.1).is_sorted();
    if !sides.modified.is_empty() && (!in_order || !patch.is_empty()) {
        let order = sides.modified.iter().map(address).collect();
        patch.insert(format!("$setElementOrder/{name}"), order);
    }
    Ok(patch)
}

fn whole_list(
    name: &str,
    key: &str,
    mut entries: Vec<Value>,
    current: &[Value],
) -> Result<Fields, Keyless> {
    if same_entries(&entries, current) {
        return Ok(Fields::new());
    }
    if entries.iter().any(|entry| identity(entry, Some(key)).is_none()) {
        return Err(Keyless { list: name.into(), key: key.into() });
    }
    entries.push(json!({"$patch": "replace"}));
    Ok(Fields::from_iter([(name.into(), entries.into())]))
}
