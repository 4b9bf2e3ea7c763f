//! The pure half of the Interlock SDK: values, schemas, codecs and planning.
//!
//! Nothing here does I/O. Providers use these items through the `interlock` crate.

mod attr;
mod attribute;
mod block;
pub mod check;
pub mod codec;
mod error;
mod field;
mod number;
mod path;
pub mod plan;
mod schema;
mod validate;
mod value;
mod wrappers;
pub mod write_only;

pub use attr::Attr;
pub use attribute::{Attribute, CanBeComputed, CanBeOmitted, HasPart, Model};
pub use block::{Block, SingleBlock};
pub use error::{Effect, Error, Result, ResultExt, Warning};
pub use field::{Check, Field, FieldBuilder, Presence, Syntax};
pub use number::Number;
pub use path::{Path, Step};
pub use schema::{Schema, Type};
pub use validate::{Findings, validate};
pub use value::Value;
pub use wrappers::{Computed, Maybe, Set};
