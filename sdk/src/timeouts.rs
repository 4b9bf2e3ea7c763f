//! The stock `timeouts` block.

use std::time::Duration;

use crate::{Model, Operation, duration};

/// How long each operation may take, its waits included.
#[derive(Clone, Default, Model)]
pub struct Timeouts {
    /// The limit on a create, such as `"30m"`.
    #[tf(check = duration::check)]
    create: Option<String>,
    /// The limit on an update.
    #[tf(check = duration::check)]
    update: Option<String>,
    /// The limit on a delete.
    #[tf(check = duration::check)]
    delete: Option<String>,
}

impl Timeouts {
    /// For [`Resource::timeout`](crate::Resource::timeout): what `block` gives `operation`, or
    /// else `usual`.
    pub fn limit(block: &Option<Self>, operation: Operation, usual: Duration) -> Option<Duration> {
        let given = block.as_ref().and_then(|block| match operation {
            Operation::Create => block.create.as_deref(),
            Operation::Update => block.update.as_deref(),
            Operation::Delete => block.delete.as_deref(),
            Operation::Read => None,
        });
        Some(given.and_then(|text| duration::parse(text).ok()).unwrap_or(usual))
    }
}
