//! The build engine against the real kustomize.

mod archive;
mod cases;
mod corpus;
mod crowds;
#[cfg(unix)]
mod external;
mod generated;
mod grammar;
