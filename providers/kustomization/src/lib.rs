//! Kustomize builds as data sources, on an engine that runs any number of them at once.

mod build;
mod builder;
pub mod id;
mod options;
mod outputs;
mod overlay;
mod provider;
mod settings;

pub use provider::Kustomize;
