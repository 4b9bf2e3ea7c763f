//! The data sources.

mod build;
mod overlay;

pub use build::{Build, OldName};
pub use overlay::Overlay;
