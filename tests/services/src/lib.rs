//! The real services that this workspace's providers are tested against, all on loopback, and the
//! checks that every one of those providers must pass.
//!
//! | Variable | Effect |
//! |---|---|
//! | `INTERLOCK_ETCD`, `INTERLOCK_KUBE_APISERVER`, and so on | The program to run, for each of [`tools::ALL`] |
//! | `INTERLOCK_ENGINE` | A prebuilt `interlock-kustomize`, so that nothing is built |
//! | `INTERLOCK_CORPUS` | The archive of real kustomizations, if not at [`kustomize::CORPUS`] |
//! | `ARGOCD_SERVER_BIN` | A real `argocd` executable, to test against instead of the simulator |
//! | `ARGOCD_CRDS` | A folder with Argo CD's own definitions, instead of ones that accept anything |

pub mod argocd;
pub mod check;
mod daemons;
pub mod identity;
pub mod kube;
pub mod kustomize;
pub mod pki;
pub mod postgres;
pub mod released;
mod rest;
pub mod tools;

use interlock_test::{Cleanup, Cli, Workspace};
pub use rest::{Reply, Rest};

/// A workspace that requires `providers`, and destroys nothing when it is dropped. Its objects end
/// with their simulator or server, which may be gone by then.
pub fn workspace(cli: Cli, providers: &[&str]) -> anyhow::Result<Workspace> {
    let mut ws = Workspace::new(cli, providers)?;
    ws.cleanup(Cleanup::Never);
    Ok(ws)
}
