//! The pure half of the Interlock SDK: values, schemas, codecs and planning.
//!
//! Nothing here does I/O. Providers use these items through the `interlock` crate.

mod attr;
mod attribute;
mod block;
pub mod check;
pub mod codec;
pub mod duration;
pub mod dynamic;
mod error;
mod field;
mod group;
mod json_text;
pub mod mapping;
mod number;
mod partial;
mod path;
pub mod plan;
mod schema;
mod types;
mod validate;
mod value;
mod wrappers;
pub mod write_only;

pub use attr::{Attr, Coder};
pub use attribute::{
    Attribute, CanBeComputed, CanBeOmitted, HasPart, Model, choose, is_omitted, type_of,
};
pub use block::{Block, SingleBlock};
pub use dynamic::Dynamic;
pub use error::{Effect, Error, Result, ResultExt, Warning};
pub use field::{Check, Collection, Field, FieldBuilder, Presence, Syntax};
pub use group::{Group, GroupRule};
pub use json_text::JsonText;
pub use number::Number;
pub use partial::Partial;
pub use path::{Path, Step};
pub use schema::{Rules, Schema, SchemaCell};
pub use types::Type;
pub use validate::{Diagnostics, validate};
pub use value::Value;
pub use wrappers::{Computed, Maybe, Set};
