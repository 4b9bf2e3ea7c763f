//! How a build reaches its files, on disk or remote.

pub(crate) mod cache;
pub(crate) mod context;
pub(crate) mod loader;
