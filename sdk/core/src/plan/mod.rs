//! Planning from the schema's rules alone.
//!
//! A plan first lays the configuration over the prior state, keeping prior values that mean
//! the same. Only if something still differs do computed values turn unknown.

pub(crate) mod meaning;
mod merge;
mod pairing;
mod replace;
mod respell;

use crate::{Path, Type, Value};
use merge::Merge;

/// How strictly a resource tells "not set" from "empty".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Null, `""`, `0`, `false` and `[]` are all different.
    Strict,
    /// They all mean "not set", as in state that SDKv2 wrote.
    Legacy,
}

/// The state that an apply would leave.
#[derive(Debug, Default)]
pub struct Planned {
    /// The planned state.
    pub value: Value,
    /// The changes that force replacement, sorted.
    pub replace: Vec<Path>,
}

/// Plans the change from `prior` (null for a create) to `config`.
pub fn plan(ty: &Type, prior: &Value, config: &Value, mode: Mode) -> Planned {
    let unchanged = Merge { mode, changing: false, keep_spelling: true };
    if !prior.is_null() && unchanged.value(ty, prior, config) == *prior {
        return Planned { value: prior.clone(), replace: Vec::new() };
    }
    let value = Merge { changing: true, ..unchanged }.value(ty, prior, config);
    let replace =
        if prior.is_null() { Vec::new() } else { replace::paths(ty, prior, &value, mode) };
    Planned { value, replace }
}

/// `new`, with the spelling of `old` wherever the two mean the same.
///
/// `old` is the prior state after a read, and the plan after an apply.
pub fn respell(ty: &Type, old: &Value, new: Value, mode: Mode) -> Value {
    respell::value(ty, old, new, mode)
}

/// Turns unknown attributes into null and unknown blocks into none, as state requires.
pub fn clear_unknowns(ty: &Type, value: &mut Value) {
    ty.edit(value, &mut |field, member| {
        if *member == Value::Unknown {
            *member = field.absent();
        }
    });
    value.clear_unknowns();
}

/// Gives omitted attributes their defaults and absent blocks their empty lists.
pub fn fill_defaults(ty: &Type, value: &mut Value) {
    ty.edit(value, &mut |field, member| {
        if member.is_null() {
            *member = field.default.clone().unwrap_or_else(|| field.absent());
        }
    });
}

/// Whether `found` equals `wanted`, but for spelling and for the parts of `wanted` that are unknown.
pub fn fulfils(ty: &Type, found: Value, wanted: &Value) -> bool {
    fn fits(found: &Value, wanted: &Value) -> bool {
        match (found, wanted) {
            (_, Value::Unknown) => true,
            (Value::List(found), Value::List(wanted)) => {
                found.len() == wanted.len() && found.iter().zip(wanted).all(|(f, w)| fits(f, w))
            }
            (Value::Map(found), Value::Map(wanted)) => {
                found.keys().eq(wanted.keys())
                    && found.values().zip(wanted.values()).all(|(f, w)| fits(f, w))
            }
            _ => found == wanted,
        }
    }
    fits(&respell(ty, wanted, found, Mode::Strict), wanted)
}
