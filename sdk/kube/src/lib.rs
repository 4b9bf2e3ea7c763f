//! A Kubernetes client that any number of calls can share.
//!
//! A [`Connection`] says which cluster and who asks; it never falls back to another. A [`Cluster`]
//! connects at first use, renews credentials, retries what may pass, and shares its discovery.
//! It sets no rate limit of its own and obeys the server's. Bodies are never logged.

mod cluster;
mod connection;
mod discovery;
mod failure;
mod request;
mod tunnel;
mod watch;

pub use cluster::Cluster;
pub use connection::{Connection, Exec, Source};
pub use discovery::{Kind, api_route};
pub use failure::{Cause, NoReply, Status};
pub use http::Method;
pub use request::{Reply, Request};
pub use tunnel::{Target, Tunnel};
pub use watch::{Change, Watch};
