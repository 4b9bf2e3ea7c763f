//! What the benchmarks, the stress run and the demos share.

pub mod argocd;
pub mod cli;
pub mod providers;
