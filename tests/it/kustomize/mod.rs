//! The build engine against the real kustomize.

mod archive;
mod cases;
mod corpus;
mod generated;
mod grammar;
