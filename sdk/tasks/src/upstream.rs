//! Serving a provider under the address and versions of the one that it replaces.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::Provider;

/// The hosts that Terraform and OpenTofu put before an address that has none.
const HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
/// Tells our folders from real copies of upstream, and tells people too.
const MARKER: &str = "INTERLOCK.txt";

#[derive(clap::Args)]
#[group(id = "upstream")]
pub struct Options {
    /// Also serve each provider under the address and versions of the Go provider that it replaces
    #[arg(long)]
    as_upstream: bool,
    /// Go on although a provider lacks some of upstream's types
    #[arg(long, requires = "as_upstream")]
    partial: bool,
    /// Serve this upstream version too, for a module that pins it
    #[arg(long, value_name = "VERSION", requires = "as_upstream")]
    upstream_version: Vec<semver::Version>,
}

/// `[package.metadata.upstream]` in a provider's `Cargo.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upstream {
    /// The address without a host.
    pub source: String,
    /// The releases whose configurations and states need no edit.
    pub versions: Vec<String>,
    /// What upstream has and this provider lacks, in words.
    lacks: Option<String>,
}

/// A provider to build, and the upstream to serve it as, if that was asked for.
pub struct Choice {
    pub provider: Provider,
    pub upstream: Option<Upstream>,
}

impl Options {
    /// A provider that cannot stand in is an error if it was named, and is left out otherwise.
    pub fn choose(&self, names: &[String]) -> Result<Vec<Choice>> {
        ensure!(
            self.upstream_version.is_empty() || names.len() == 1,
            "--upstream-version needs the name of one provider"
        );
        let mut choices = Vec::new();
        for provider in Provider::chosen(names)? {
            if !self.as_upstream {
                choices.push(Choice { provider, upstream: None });
                continue;
            }
            match self.upstream_of(&provider) {
                Ok(upstream) => choices.push(Choice { provider, upstream: Some(upstream) }),
                Err(refusal) if names.is_empty() => eprintln!("Left out: {refusal:#}\n"),
                Err(refusal) => return Err(refusal),
            }
        }
        ensure!(!choices.is_empty(), "no provider can be served as upstream");
        Ok(choices)
    }

    fn upstream_of(&self, provider: &Provider) -> Result<Upstream> {
        let name = provider.name;
        let Some(metadata) = provider.package.metadata.get("upstream") else {
            bail!("{name} replaces no provider: its Cargo.toml has no [package.metadata.upstream]");
        };
        let mut upstream = Upstream::deserialize(metadata)
            .with_context(|| format!("cannot read [package.metadata.upstream] of {name}"))?;
        if let Some(lacks) = &upstream.lacks
            && !self.partial
        {
            bail!(
                "{name} lacks some types of {}: {lacks}. Configurations that use them would stop \
                 working. `terraform-provider-{name} check` tells whether a state does; to go on, \
                 add --partial",
                upstream.source
            );
        }
        for version in self.upstream_version.iter().map(ToString::to_string) {
            if !upstream.versions.contains(&version) {
                upstream.versions.push(version);
            }
        }
        Ok(upstream)
    }
}

impl Upstream {
    /// Its address under each CLI.
    pub fn addresses(&self) -> [String; 2] {
        HOSTS.map(|host| format!("{host}/{}", self.source))
    }

    /// Fails if `mirror` has a real copy of upstream, which must not be lost or mixed with ours.
    pub fn expect_room_in(&self, mirror: &Path) -> Result<()> {
        for folder in self.addresses().map(|address| mirror.join(address)) {
            let is_empty =
                fs::read_dir(&folder).map_or(true, |mut entries| entries.next().is_none());
            ensure!(
                is_empty || is_ours(&folder),
                "{} holds another copy of {}; move it away first",
                folder.display(),
                self.source
            );
        }
        Ok(())
    }

    pub fn explain(&self, name: &str) {
        eprintln!(
            "\n{source} {versions} now means Interlock's {name}, which its log says too.\n\
             In each configuration that has a lock file, delete the block for {source} from \
             .terraform.lock.hcl and run `init`. Until then it keeps the Go provider, or fails on \
             the checksum.",
            source = self.source,
            versions = self.versions.join(", "),
        );
    }
}

fn is_ours(folder: &Path) -> bool {
    folder.join(MARKER).is_file()
}

pub fn mark(folder: &Path, name: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    let text = format!("This folder holds Interlock's {name} provider, not the Go provider.\n");
    Ok(fs::write(folder.join(MARKER), text)?)
}

/// Gives `file` a second name, so that a dozen versions take the room of one.
pub fn link(file: &Path, name: &Path) -> Result<()> {
    // Some file systems have no hard links.
    if fs::hard_link(file, name).is_err() {
        fs::copy(file, name)?;
    }
    Ok(())
}
