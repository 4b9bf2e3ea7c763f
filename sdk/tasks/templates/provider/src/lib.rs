//! A Terraform provider for sample.

mod api;
mod connection;
mod data_sources;
mod provider;
mod resources;
mod settings;

pub use provider::Service;
