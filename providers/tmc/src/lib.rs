//! Tanzu Kubernetes clusters, cluster groups, GitOps sources and secrets in Tanzu Mission Control.

mod api;
mod class;
mod connection;
mod data_sources;
mod json;
mod meta;
mod provider;
mod resources;
mod settings;
mod sign_in;
mod status;

pub use provider::Tmc;
