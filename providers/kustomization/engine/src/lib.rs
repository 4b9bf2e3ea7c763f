//! A kustomize build engine with no globals.
//!
//! [`Engine::build`] gives the same bytes as `kustomize build` 5.8.1, quirks included, because a
//! changed field or hash suffix would rewrite live objects. All the state of a build belongs to
//! that build, so one engine serves any number of threads at once.

// These are layers, whose imports point one way. `tests/layers.rs` has their order.
mod base;
mod build;
mod config;
mod engine;
mod external;
mod load;
mod nodes;
mod programs;
mod resource;
mod steps;
#[cfg(test)]
mod tests;

pub use base::error::{Error, Result};
pub use base::files::{Disk, Files, Resolved};
pub use base::limits::MAX_NESTED_BASES;
pub use base::options::{Dialect, Helm, Options, Order, Stop};
pub use build::built::Built;
pub use config::Overlay;
pub use engine::Engine;
pub use resource::id::Id;
pub use resource::object::Object;
