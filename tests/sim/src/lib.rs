//! Stateful simulators of the services that cannot run in tests.
//!
//! A simulator listens on loopback, runs on threads of its own and stops when it is dropped, so
//! its API is synchronous. It shares no code with any provider. [`Server`] is what all of them
//! have in common: a [`Journal`], scripted [`Fault`]s, [`Gate`]s and [`Tls`].
//!
//! ```
//! use interlock_sim::argocd::{Argocd, route};
//! use interlock_sim::{Fault, Reply};
//!
//! let argocd = Argocd::start()?;
//! let outage = argocd.fault(route::GET_PROJECT, 2, Fault::Reply(Reply::html(503, "Down")));
//! let mints = argocd.hold_requests(route::CREATE_TOKEN);
//! assert!(argocd.provider_block().contains("127.0.0.1"));
//! // Start an apply here. `mints.wait_for(8)?` then proves that eight are in flight at once.
//! mints.open();
//! assert_eq!((outage.hits(), argocd.journal().count(route::CREATE_TOKEN)), (0, 0));
//! # anyhow::Ok(())
//! ```
//!
//! # Routes
//!
//! Requests are picked by a pattern such as `"POST /api/v1/projects/*/roles/*/token"`: a method or
//! `*`, a space, and a path as it is sent, without its query. In the path, `*` is one segment and
//! `**` any number of them. [`ANY`] picks every request.

pub mod argocd;
mod backend;
pub mod citrix;
mod clock;
mod gate;
mod http;
mod kubelet;
mod proxy;
pub mod relay;
pub mod tmc;
mod uuid;

pub use backend::StateBackend;
pub use clock::Clock;
pub use gate::Gate;
pub use http::{ANY, Call, Fault, Journal, Pki, Reply, Request, Scripted, Server, Tls};
pub use kubelet::Kubelet;
pub use proxy::Proxy;
