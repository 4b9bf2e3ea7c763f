//! Provider addresses, and the folder layout in which both CLIs look for providers.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use crate::cargo;

/// The address that the provider `name` is served under.
pub fn address(name: &str) -> String {
    format!("terraform.local/interlock/{name}")
}

/// Where the executable of `address` belongs in the unpacked mirror at `root`.
pub fn entry(root: &Path, address: &str, version: &str) -> PathBuf {
    let name = address.rsplit('/').next().unwrap_or(address);
    root.join(address).join(version).join(platform()).join(cargo::file_name(name))
}

/// A `terraform` block that requires each (local name, address) pair.
pub fn required_providers(providers: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let lines: String = providers
        .iter()
        .map(|(name, source)| {
            format!("    {} = {{ source = \"{}\" }}\n", name.as_ref(), source.as_ref())
        })
        .collect();
    format!("terraform {{\n  required_providers {{\n{lines}  }}\n}}\n")
}

/// This machine in Go's words, such as `linux_amd64`.
pub fn platform() -> String {
    let os = if OS == "macos" { "darwin" } else { OS };
    let arch = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{os}_{arch}")
}
