//! Argo CD, over its REST API or through Kubernetes alone.

mod api;
mod backend;
mod connection;
mod keys;
mod kubernetes;
mod provider;
mod resources;
mod settings;

pub use provider::ArgoCd;
