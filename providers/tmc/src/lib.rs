//! Clusters, groups, workspaces, namespaces, access policies, GitOps sources, packages and secrets
//! in Tanzu Mission Control.

mod api;
mod class;
mod codecs;
mod connection;
mod data_sources;
mod free_form;
mod meta;
mod provider;
mod resources;
mod settings;
mod sign_in;
mod status;

pub use provider::Tmc;
