//! Drives providers through the real `terraform` and `tofu`.
//!
//! ```no_run
//! use interlock_test::{Cli, Workspace, both_clis};
//!
//! both_clis! {
//!     fn a_pool_converges(cli: Cli) -> anyhow::Result<()> {
//!         let ws = Workspace::new(cli, &["ipam"])?;
//!         ws.config(r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#)?;
//!         ws.apply()?;
//!         assert_eq!(ws.state()?.string("ipam_pool.p", "id")?, "10.0.0.0/16");
//!         ws.expect_no_changes()
//!     }
//! }
//! ```
//!
//! | Variable | Effect |
//! |---|---|
//! | `INTERLOCK_TERRAFORM`, `INTERLOCK_TOFU` | The program to run, whatever PATH holds |
//! | `INTERLOCK_PROVIDERS` | A folder of prebuilt providers, so that nothing is built |
//! | `INTERLOCK_ETCD`, `INTERLOCK_KUBE_APISERVER`, and so on | The program to run, for each of [`tools::ALL`] |
//! | `INTERLOCK_ENGINE` | A prebuilt `interlock-kustomize`, so that nothing is built |
//! | `INTERLOCK_CORPUS` | The archive of real kustomizations, if not at [`kustomize::CORPUS`] |
//! | `ARGOCD_SERVER_BIN` | A real `argocd` executable, to test against instead of the simulator |
//! | `ARGOCD_CRDS` | A folder with Argo CD's own definitions, instead of ones that accept anything |

pub mod argocd;
#[cfg(unix)]
mod blow;
pub mod cargo;
mod cli;
mod commands;
mod daemons;
mod fixture;
pub mod hcl;
pub mod kube;
pub mod kustomize;
pub mod mirror;
mod output;
pub mod pki;
mod plan;
mod poll;
pub mod postgres;
mod process;
mod rest;
pub mod schema;
mod state;
pub mod tools;
mod workspace;

#[cfg(unix)]
pub use blow::Blow;
pub use cli::Cli;
pub use daemons::free_port;
pub use output::{Output, mentions};
pub use plan::Plan;
pub use poll::{DEADLINE, poll_until};
pub use process::Running;
pub use rest::{Reply, Rest};
pub use state::State;
pub use workspace::Workspace;
