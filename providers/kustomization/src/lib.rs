//! Kustomize builds as data sources, and their objects as resources, on an engine that runs any number of them at once.

mod build;
mod builder;
pub mod id;
mod options;
mod outputs;
mod overlay;
mod parse_id;
mod patch;
mod provider;
mod resource;
mod settings;

pub use provider::Kustomize;
