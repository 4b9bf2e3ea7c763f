//! Acceptance tests under the real CLIs. They share one binary, so that the suite links once.

mod argocd;
mod check;
mod citrix;
mod identity;
mod ipam;
#[cfg(target_os = "linux")]
mod kube;
mod kustomization;
mod kustomize;
#[cfg(unix)]
mod kustomize_outside;
mod released;
mod sdk;
mod tls;
mod tmc;

use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
