//! Tanzu Kubernetes clusters, cluster groups, GitOps sources and secrets in Tanzu Mission Control.

mod api;
mod class;
mod cluster;
mod data_sources;
mod gitops;
mod group;
mod json;
mod meta;
mod provider;
mod settings;
mod sign_in;

pub use provider::Tmc;
