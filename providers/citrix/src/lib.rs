//! The hosting types of Citrix DaaS and of Citrix Virtual Apps and Desktops: resource locations,
//! zones, hypervisor connections and resource pools.

mod api;
mod connection;
mod data_sources;
mod provider;
mod resources;
mod settings;
mod sign_in;

pub use provider::Citrix;
