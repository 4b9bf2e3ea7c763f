//! `cargo xtask dist`: release archives, in the registry's layout and as a mirror.

mod archive;
mod build;
mod layout;
mod platform;
mod sign;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use interlock_test::{cargo, mirror};

use self::layout::Release;
use self::platform::Platform;
use self::sign::Signer;
use crate::providers;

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
}

pub fn run(options: &Options) -> Result<()> {
    let names = options.provider_names()?;
    let platforms = options.platforms()?;
    let signer = options.sign.as_deref().map(Signer::new).transpose()?;
    let out = match &options.out {
        Some(out) => out.clone(),
        None => cargo::project()?.target.join("dist"),
    };
    fs::create_dir_all(&out).with_context(|| format!("cannot create --out {}", out.display()))?;

    let programs = options.from.clone().unwrap_or_else(|| out.join("bin"));
    if options.from.is_none() {
        build::run(&names, &platforms, options.build_std, &programs)?;
    }

    // Whatever can be refused happens here, before an earlier release is touched.
    let staging = tempfile::Builder::new().prefix(".staging").tempdir_in(&out)?;
    let stage = |name| Release::stage(name, &platforms, &programs, signer.as_ref(), staging.path());
    let releases = names.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
    for release in releases {
        release.place(&out).with_context(|| format!("cannot write to {}", out.display()))?;
    }
    explain(&out, signer.is_some())
}

impl Options {
    fn provider_names(&self) -> Result<Vec<&'static str>> {
        let all: Vec<_> = providers::shipped()?.iter().map(|provider| provider.name).collect();
        let chosen: Vec<_> = self.providers.iter().map(|name| providers::type_name(name)).collect();
        if let Some(name) = chosen.iter().find(|name| !all.contains(name)) {
            bail!("there is no provider {name:?}; choose from: {}", all.join(", "));
        }
        Ok(all.into_iter().filter(|name| chosen.is_empty() || chosen.contains(name)).collect())
    }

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
}

fn explain(out: &Path, signed: bool) -> Result<()> {
    let out = std::path::absolute(out)?;
    let remark = if signed { "" } else { " (a registry also needs --sign)" };
    eprintln!("\nRegistry assets: {}{remark}", out.join(layout::REGISTRY).display());
    eprintln!("To install from the mirror, put this in the CLI's settings:\n");
    let (path, pattern) = (serde_json::to_string(&out.join(layout::MIRROR))?, mirror::address("*"));
    println!(
        "provider_installation {{\n  \
         filesystem_mirror {{\n    path    = {path}\n    include = [\"{pattern}\"]\n  }}\n  \
         direct {{\n    exclude = [\"{pattern}\"]\n  }}\n}}"
    );
    Ok(())
}
