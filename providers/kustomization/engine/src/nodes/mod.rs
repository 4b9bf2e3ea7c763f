//! YAML trees, read and edited as kyaml does.

pub(crate) mod documents;
pub(crate) mod field_path;
pub(crate) mod history;
pub(crate) mod json_patch;
pub(crate) mod links;
pub(crate) mod metadata;
pub(crate) mod tree;
