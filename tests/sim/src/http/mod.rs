//! The HTTP/1.1 server under every simulator. It knows nothing of any one service.

mod connection;
mod fault;
mod journal;
mod message;
mod pattern;
mod server;
mod stream;
mod tls;

pub use fault::{Fault, Scripted};
pub use journal::{Call, Journal};
pub use message::{Reply, Request};
pub use pattern::ANY;
pub use server::Server;
pub(crate) use tls::set_up as set_up_tls;
pub use tls::{Pki, Tls};
