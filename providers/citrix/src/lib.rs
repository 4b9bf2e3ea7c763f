//! Hypervisor resource pools of Citrix DaaS and of Citrix Virtual Apps and Desktops.

mod api;
mod connection;
mod data_sources;
mod pools;
mod provider;
mod settings;
mod sign_in;

pub use provider::Citrix;
