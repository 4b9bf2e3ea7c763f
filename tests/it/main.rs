//! Acceptance tests under the real CLIs. They share one binary, so that the suite links once.

mod argocd;
mod ipam;
#[cfg(target_os = "linux")]
mod kube;
mod sdk;
