//! A Terraform provider for sample.

mod api;
mod item;
mod provider;

pub use provider::Service;
