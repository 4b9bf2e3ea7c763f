//! A Kubernetes client that any number of calls can share.
//!
//! A [`Connection`] says which cluster and who asks; it never falls back to another. A [`Cluster`]
//! connects at first use and shares its discovery. Its requests go through `interlock-http`, with
//! that client's TLS, proxies and retries. It sets no rate limit of its own, and logs no body.

mod cluster;
mod connection;
mod credentials;
mod discovery;
mod failure;
mod kubeconfig;
mod pages;
mod request;
mod tunnel;
mod watch;

pub use cluster::Cluster;
pub use connection::{Connection, Exec, Pod, Source};
pub use discovery::{Kind, api_route};
pub use failure::{Cause, NoReply, Status};
pub use interlock_http::Method;
pub use pages::Pages;
pub use request::{Reply, Request};
pub use tunnel::{Target, Tunnel};
pub use watch::{Change, Watch};
