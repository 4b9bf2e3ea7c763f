//! The user's programs that a kustomization can run: helm and plugins.

pub(crate) mod helm;
pub(crate) mod plugin;
