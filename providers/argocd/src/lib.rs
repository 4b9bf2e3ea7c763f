//! Argo CD projects and tokens, over its REST API.

mod api;
mod connection;
mod provider;
mod resources;
mod settings;

pub use provider::ArgoCd;
