//! The two encodings of values: MessagePack on the wire, JSON in stored state.

pub mod json;
pub mod msgpack;

use crate::{Error, Type};

fn mismatch(ty: &Type, found: &str) -> Error {
    Error::new(format!("expected {}, but found {found}", ty.kind()))
}
