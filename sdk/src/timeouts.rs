//! The stock `timeouts` block.

use std::time::Duration;

use crate::{Model, Operation};

/// How long each operation may take, its waits included.
#[derive(Clone, Default, Model)]
pub struct Timeouts {
    /// The limit on a create, such as `"30m"`.
    create: Option<Duration>,
    /// The limit on an update.
    update: Option<Duration>,
    /// The limit on a delete.
    delete: Option<Duration>,
}

impl Timeouts {
    /// For [`Resource::timeout`](crate::Resource::timeout): what `block` gives `operation`, or
    /// else `usual`.
    pub fn limit(block: &Option<Self>, operation: Operation, usual: Duration) -> Option<Duration> {
        let given = block.as_ref().and_then(|block| match operation {
            Operation::Create => block.create,
            Operation::Update => block.update,
            Operation::Delete => block.delete,
            Operation::Read => None,
        });
        Some(given.unwrap_or(usual))
    }
}
