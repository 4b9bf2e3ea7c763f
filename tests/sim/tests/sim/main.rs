//! The simulators' own tests.

mod argocd;
mod client;
mod server;
