//! The real services that this workspace's providers are tested against, all on loopback.
//!
//! | Variable | Effect |
//! |---|---|
//! | `INTERLOCK_ETCD`, `INTERLOCK_KUBE_APISERVER`, and so on | The program to run, for each of [`tools::ALL`] |
//! | `INTERLOCK_ENGINE` | A prebuilt `interlock-kustomize`, so that nothing is built |
//! | `INTERLOCK_CORPUS` | The archive of real kustomizations, if not at [`kustomize::CORPUS`] |
//! | `ARGOCD_SERVER_BIN` | A real `argocd` executable, to test against instead of the simulator |
//! | `ARGOCD_CRDS` | A folder with Argo CD's own definitions, instead of ones that accept anything |

pub mod argocd;
mod daemons;
pub mod kube;
pub mod kustomize;
pub mod pki;
pub mod postgres;
mod rest;
pub mod tools;

pub use rest::{Reply, Rest};
