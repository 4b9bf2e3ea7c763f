//! `cargo xtask dist`: release archives, in the registry's layout and as a mirror.

mod archive;
mod build;
mod layout;
mod licence;
mod platform;
mod repository;
mod sign;
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use interlock_test::{cargo, mirror};

pub use self::build::Program;
use self::layout::Release;
use self::platform::Platform;
use self::sign::Signer;
use self::toolchain::Toolchain;
use crate::address;
use crate::upstream::{self, Choice};

#[derive(clap::Args)]
pub struct Options {
    /// The providers to release [default: all]
    providers: Vec<String>,
    /// Platforms, such as linux_arm64, or their Rust targets [default: this machine's, or all
    /// that --from holds]
    #[arg(long = "target", value_name = "PLATFORM", num_args = 1.., value_delimiter = ',')]
    #[arg(value_parser = Platform::named)]
    targets: Vec<&'static Platform>,
    /// Pack the programs in DIR/<platform>/ instead of building them
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Where to put the release [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Sign the checksums with this GPG key. Its passphrase comes from GPG_PASSPHRASE or the agent
    #[arg(long, value_name = "KEY")]
    sign: Option<String>,
    /// Compile the standard library from rust-src, where `rustup target add` is not to be had
    #[arg(long, conflicts_with = "from")]
    build_std: bool,
    #[command(flatten)]
    upstream: upstream::Options,
}

pub fn run(options: &Options) -> Result<()> {
    let choices = options.upstream.choose(&options.providers)?;
    let providers = Vec::from_iter(choices.iter().map(|choice| &choice.provider));
    let platforms = options.platforms()?;
    let signer = options.sign.as_deref().map(Signer::new).transpose()?;
    let out = match &options.out {
        Some(out) => out.clone(),
        None => cargo::project()?.target.join("dist"),
    };
    fs::create_dir_all(&out).with_context(|| format!("cannot create --out {}", out.display()))?;

    let programs = options.from.clone().unwrap_or_else(|| out.join("bin"));
    if options.from.is_none() {
        let wanted = Vec::from_iter(providers.iter().copied().map(Program::from));
        build::run(&wanted, &options.toolchains(&platforms)?, &programs)?;
    }

    // Whatever can be refused happens here, before an earlier release is touched.
    let staging = tempfile::Builder::new().prefix(".staging").tempdir_in(&out)?;
    let stage =
        |provider| Release::stage(provider, &platforms, &programs, signer.as_ref(), staging.path());
    let releases = providers.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
    for (release, choice) in releases.iter().zip(&choices) {
        let cannot_write = || format!("cannot write to {}", out.display());
        release.place(&out).with_context(cannot_write)?;
        if let Some(upstream) = &choice.upstream {
            release.place_as(upstream, &out).with_context(cannot_write)?;
        }
    }
    let out = std::path::absolute(out)?;
    explain_publishing(&out, signer.as_ref(), &releases);
    explain_installing(&out, &choices)
}

/// Builds `programs` for this machine exactly as `dist` does, and gives the folder that holds them.
pub fn build_as_released(programs: &[Program]) -> Result<PathBuf> {
    let platform = Platform::named(&mirror::platform())?;
    let folder = cargo::project()?.target.join("as-released");
    build::run(programs, &[Toolchain::portable(platform, false)?], &folder)?;
    Ok(folder.join(platform.name))
}

impl Options {
    /// In one order and without repeats, so that the flags' order does not reach the output.
    fn platforms(&self) -> Result<Vec<&'static Platform>> {
        let chosen = match &self.from {
            _ if !self.targets.is_empty() => self.targets.clone(),
            Some(folder) => Platform::in_folder(folder)
                .with_context(|| format!("cannot use --from {}", folder.display()))?,
            None => vec![Platform::named(&mirror::platform()).context("give a --target")?],
        };
        Ok(platform::ALL.iter().filter(|platform| chosen.contains(platform)).collect())
    }

    /// Sets all of them up before the first of several long builds.
    fn toolchains(&self, platforms: &[&'static Platform]) -> Result<Vec<Toolchain>> {
        // Whoever names a platform is making a release for others, which must not be a lesser one.
        let may_fall_back = self.targets.is_empty() && !self.build_std;
        let set_up =
            |&platform: &&'static Platform| match Toolchain::portable(platform, self.build_std) {
                Err(error) if may_fall_back => {
                    let native = Toolchain::native(platform)?;
                    eprintln!(
                        "warning: {error:#}.\nBuilding for {} instead, so the programs need this \
                     machine's C library or a later one. With `--target {}` this is an error.",
                        native.triple, platform.name
                    );
                    Ok(native)
                }
                portable => portable,
            };
        platforms.iter().map(set_up).collect()
    }
}

fn explain_publishing(out: &Path, signer: Option<&Signer>, releases: &[Release<'_>]) {
    let remark = if signer.is_some() { "" } else { " (a registry also needs --sign)" };
    eprintln!("\nRegistry assets: {}{remark}", out.join(layout::REGISTRY).display());
    eprintln!("Docs for a registry: {}", out.join(layout::REPOSITORY).display());
    let unlicensed = releases.iter().filter(|release| !release.has_licence);
    let names = Vec::from_iter(unlicensed.map(|release| release.provider.name));
    if !names.is_empty() {
        eprintln!(
            "No licence is packed for {}. Public registries need one: put LICENSE beside Cargo.toml.",
            names.join(", ")
        );
    }
}

fn explain_installing(out: &Path, choices: &[Choice]) -> Result<()> {
    let own = address::patterns(choices.iter().map(|choice| choice.provider.address.as_str()));
    let mut mirrors = vec![(layout::MIRROR, own)];
    let mut addresses = Vec::new();
    for Choice { provider, upstream } in choices {
        if let Some(upstream) = upstream {
            upstream.explain(provider.name);
            addresses.extend(upstream.addresses());
        }
    }
    if !addresses.is_empty() {
        eprintln!(
            "To undo that, take {} and its addresses out of the settings below, then delete the \
             lock file's block and run `init` again.\n",
            layout::UPSTREAM_MIRROR
        );
        mirrors.push((layout::UPSTREAM_MIRROR, addresses));
    }
    eprintln!("To install from the mirror, put this in the CLI's settings:\n");
    println!("provider_installation {{");
    for (folder, patterns) in &mirrors {
        let path = serde_json::to_string(&out.join(folder))?;
        let patterns = serde_json::to_string(patterns)?;
        println!("  filesystem_mirror {{\n    path    = {path}\n    include = {patterns}\n  }}");
    }
    let mirrored: Vec<_> = mirrors.iter().flat_map(|(_, patterns)| patterns).collect();
    println!("  direct {{\n    exclude = {}\n  }}\n}}", serde_json::to_string(&mirrored)?);
    Ok(())
}
