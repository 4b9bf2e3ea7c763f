//! Errors, options, limits, files and text, with no knowledge of YAML or objects.

pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod label_selector;
pub(crate) mod limits;
pub(crate) mod options;
pub(crate) mod pattern;
pub(crate) mod text;
