//! One Kubernetes object: its identity, its schema, and how a patch merges into it.

pub(crate) mod gvk;
pub(crate) mod id;
pub(crate) mod merge;
pub(crate) mod object;
pub(crate) mod schema;
