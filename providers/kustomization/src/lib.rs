//! Kustomize builds as data sources, and their objects as resources, on an engine that runs any number of them at once.

mod builder;
mod data_sources;
mod functions;
pub mod id;
mod options;
mod outputs;
mod overlay;
mod patch;
mod provider;
mod resources;
mod settings;
mod switching;

pub use provider::Kustomize;
