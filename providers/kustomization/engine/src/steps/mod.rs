//! What a kustomization's fields do to its objects.

pub(crate) mod generate;
mod namesakes;
pub(crate) mod objects;
pub(crate) mod origin;
pub(crate) mod plugins;
pub(crate) mod references;
pub(crate) mod selector;
pub(crate) mod sort;
pub(crate) mod specs;
pub(crate) mod transform;
pub(crate) mod vars;
