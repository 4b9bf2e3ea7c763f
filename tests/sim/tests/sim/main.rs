//! The simulators' own tests.

mod argocd;
mod citrix;
mod client;
mod proxy;
mod server;
mod tmc;
