//! IP address management: pools, and blocks allocated from them, in a file or PostgreSQL.

mod cidr;
mod data_sources;
mod ledger;
mod leftovers;
mod provider;
mod resources;
mod settings;
mod store;

pub use provider::Ipam;
pub use store::transfer::{Direction, transfer};

/// Clippy fails on an unfulfilled expectation, so this proves that the providers' bans apply.
#[cfg(test)]
#[expect(clippy::disallowed_types, dead_code)]
struct BannedInProviders(std::sync::OnceLock<()>);
