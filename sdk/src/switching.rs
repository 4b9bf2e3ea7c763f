//! What a drop-in provider says about the one that it replaces.

use crate::Value;

/// The provider whose configurations and states this one takes over. `check` gives advice from it.
#[derive(Clone, Copy, Debug)]
pub struct Upstream {
    /// Its address without a host, such as `kbst/kustomization`.
    pub source: &'static str,
    /// How many of its types this provider has.
    pub coverage: Coverage,
    /// What a user must change in the configuration before `instance` plans as unchanged.
    pub steps: fn(instance: &StoredInstance<'_>) -> Vec<String>,
}

/// Whether a provider has every type of its [`Upstream`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// It has them all.
    Complete,
    /// It lacks some.
    Partial,
}

/// One instance of a resource or data source, as a state file holds it.
#[derive(Clone, Copy, Debug)]
pub struct StoredInstance<'a> {
    /// The name of its type.
    pub type_name: &'a str,
    /// Its `for_each` key, if it has one.
    pub key: Option<&'a str>,
    /// Its attributes, before any upgrade.
    pub attributes: &'a Value,
}

impl Upstream {
    /// An upstream whose configurations need no change.
    pub const fn new(source: &'static str, coverage: Coverage) -> Self {
        Self { source, coverage, steps: |_| Vec::new() }
    }
}
