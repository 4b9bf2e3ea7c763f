//! A kustomize build engine with no globals.
//!
//! [`Engine::build`] gives the same bytes as `kustomize build` 5.8.1, quirks included, because a
//! changed field or hash suffix would rewrite live objects. All the state of a build belongs to
//! that build, so one engine serves any number of threads at once.

mod build;
mod cache;
mod config;
mod documents;
mod engine;
mod error;
mod field_path;
mod files;
mod finish;
mod generate;
mod history;
mod id;
mod json_patch;
mod label_selector;
mod limits;
mod links;
mod loader;
mod merge;
mod metadata;
mod object;
mod objects;
mod options;
mod origin;
mod outside;
mod pattern;
mod plugins;
mod references;
mod schema;
mod selector;
mod sort;
mod specs;
#[cfg(test)]
mod tests;
mod transform;
mod tree;
mod vars;

pub use engine::{Built, Engine, Overlay};
pub use error::{Error, Result};
pub use files::{Disk, Files, Resolved};
pub use id::Id;
pub use limits::{MAX_COPIED_BYTES, MAX_KUSTOMIZATIONS, MAX_NESTED_BASES, MAX_OBJECTS};
pub use object::Object;
pub use options::{Dialect, Helm, Options, Order, Stop};
