//! Where the ledger is kept: a file or a database, which any number of calls and processes may
//! change at once. The rules are the ledger's, and the same on both.

#[cfg(test)]
#[cfg(unix)]
mod differential_tests;
mod disk;
mod file;
mod parse;
mod postgres;
mod released;
mod render;
#[cfg(test)]
mod tests;
pub mod transfer;

use std::collections::BTreeMap;
use std::fmt;

pub use file::FileStore;
use interlock::{Cx, Result};
pub use postgres::PostgresStore;
use serde_json::value::RawValue;

use crate::cidr::Cidr;
use crate::ledger::{Change, Done, Ledger};

const COMMIT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(300);

pub enum Store {
    File(FileStore),
    Postgres(Box<PostgresStore>),
}

/// The content of a file.
#[derive(Default)]
struct Document {
    /// The namespace `root`.
    ledger: Ledger,
    other_namespaces: BTreeMap<String, Box<RawValue>>,
}

/// The cause inside the error of a change that may have been made, to this block.
#[derive(Debug)]
pub struct InDoubt {
    pub cidr: Cidr,
}

impl fmt::Display for InDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The database did not say whether it stored the change to {}", self.cidr)
    }
}

impl std::error::Error for InDoubt {}

impl Store {
    /// Its path, or its URL without secrets.
    pub fn name(&self) -> &str {
        match self {
            Self::File(file) => file.name(),
            Self::Postgres(database) => database.name(),
        }
    }

    /// Looks at the store without locking or writing it.
    pub async fn read<T: Send + 'static>(
        &self,
        cx: &Cx,
        look: impl Fn(&Ledger) -> T + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::File(file) => file.read(cx, look).await,
            Self::Postgres(database) => Box::pin(database.read(cx, look)).await,
        }
    }

    /// Whether the block with this claim was released from this store.
    pub async fn was_released(&self, cx: &Cx, claim: &str) -> Result<bool> {
        match self {
            _ if claim.is_empty() => Ok(false),
            Self::File(file) => file.was_released(cx, claim).await,
            Self::Postgres(database) => Box::pin(database.was_released(cx, claim)).await,
        }
    }

    /// Makes `change` durable, in one write with all the others that are waiting.
    pub async fn change(&self, cx: &Cx, change: Change) -> Result<Done> {
        match self {
            Self::File(file) => file.change(cx, change).await,
            Self::Postgres(database) => Box::pin(database.change(cx, change)).await,
        }
    }
}
