//! A Terraform provider for sample.

mod api;
mod connection;
mod provider;
mod resources;
mod settings;

pub use provider::Service;
