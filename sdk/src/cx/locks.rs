//! The process's keyed locks, as a call sees them.

use std::path::Path;

use super::Cx;
use crate::Result;
use crate::concurrency::Access;

/// The name of a lock or batch queue: text, a path, or a tuple such as `("project", &name)`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Vec<String>);

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self(vec![name.to_owned()])
    }
}

impl From<&Path> for Key {
    fn from(path: &Path) -> Self {
        ("path", path.to_string_lossy()).into()
    }
}

impl<A: AsRef<str>, B: AsRef<str>> From<(A, B)> for Key {
    fn from((a, b): (A, B)) -> Self {
        Self(vec![a.as_ref().to_owned(), b.as_ref().to_owned()])
    }
}

impl<A: AsRef<str>, B: AsRef<str>, C: AsRef<str>> From<(A, B, C)> for Key {
    fn from((a, b, c): (A, B, C)) -> Self {
        Self(vec![a.as_ref().to_owned(), b.as_ref().to_owned(), c.as_ref().to_owned()])
    }
}

/// Holds its keys until dropped.
pub type Held = interlock_sync::Held<Key>;

/// Locks cover one process: not other runs, and not other aliases of the provider. They are
/// not re-entrant, and waiting for one fails at Ctrl-C or the deadline.
impl Cx {
    /// Takes `key` exclusively.
    pub async fn lock(&self, key: impl Into<Key>) -> Result<Held> {
        self.lock_all([(key.into(), Access::Exclusive)]).await
    }

    /// Takes `key` beside other shared holders.
    pub async fn lock_shared(&self, key: impl Into<Key>) -> Result<Held> {
        self.lock_all([(key.into(), Access::Shared)]).await
    }

    /// Takes several keys. Unlike separate calls, this cannot deadlock.
    pub async fn lock_all(&self, keys: impl IntoIterator<Item = (Key, Access)>) -> Result<Held> {
        let keys: Vec<_> = keys.into_iter().collect();
        self.interruptible(self.call.process.locks.lock_all(keys)).await
    }
}
