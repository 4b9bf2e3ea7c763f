//! The crate through its public API.

#![allow(clippy::unwrap_used, reason = "a failed helper fails its test")]

mod config;
mod embedded;
mod files;
mod fuzz;
mod json;
mod limits;
mod resources;
mod round_trip;

use interlock_goyaml::{Node, Result, read_documents, write_json, write_yaml};

/// What `kustomize build` prints for a file of objects.
fn build(file: impl AsRef<[u8]>) -> Result<String> {
    let documents = read_documents(file.as_ref())?;
    Ok(documents.nodes.iter().map(yaml).collect::<Result<Vec<_>>>()?.join("---\n"))
}

fn yaml(node: &Node) -> Result<String> {
    let mut out = String::new();
    write_yaml(node, &mut out).map(|()| out)
}

fn json(node: &Node) -> Result<String> {
    let mut out = String::new();
    write_json(node, &mut out).map(|()| out)
}
