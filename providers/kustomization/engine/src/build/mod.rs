//! The order of the steps, from the root kustomization to the output.

pub(crate) mod built;
pub(crate) mod finish;
mod level;
