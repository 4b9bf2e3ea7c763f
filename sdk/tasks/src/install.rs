//! `cargo xtask install`: copies the providers into a mirror that both CLIs search by default.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use interlock_test::mirror;

use crate::upstream::{self, Choice, Upstream};
use crate::{Provider, address};

#[derive(clap::Args)]
pub struct Options {
    /// The providers to build and install [default: all]
    providers: Vec<String>,
    #[command(flatten)]
    upstream: upstream::Options,
}

pub fn run(options: &Options) -> Result<()> {
    let home = home()?;
    let plugins = plugins_folder(&home);
    let choices = options.upstream.choose(&options.providers)?;
    let upstreams: Vec<_> = choices.iter().filter_map(|choice| choice.upstream.as_ref()).collect();
    for upstream in &upstreams {
        upstream.expect_room_in(&plugins)?;
    }
    let built = Provider::build_release(choices.iter().map(|choice| &choice.provider))?;
    let mut required = Vec::new();
    for Choice { provider, upstream } in &choices {
        let address = provider.address.as_str();
        let entry = mirror::entry(&plugins, address, &provider.package.version);
        let replaced = entry.exists();
        place(&built.get(provider.name)?, &entry)
            .with_context(|| format!("cannot install {}", entry.display()))?;
        eprintln!("Installed {}", entry.display());
        if let Some(upstream) = upstream {
            install_as(upstream, provider.name, &entry, &plugins)?;
        } else if replaced {
            eprintln!(
                "  If `init` reports a checksum mismatch, delete the entry for {address} from \
                 .terraform.lock.hcl. A copy made with --as-upstream is not updated."
            );
        }
        required.push((provider.name, address));
    }
    let mut patterns = address::patterns(required.iter().map(|(_, address)| *address));
    patterns.extend(upstreams.iter().flat_map(|upstream| upstream.addresses()));
    for settings in settings_files(&home) {
        if chooses_its_own_mirrors(&settings) {
            explain_settings(&settings, &plugins, &patterns)?;
        }
    }
    if upstreams.is_empty() {
        eprintln!("\nAdd this to your configuration, with no `version`, then run `init`:\n");
        print!("{}", mirror::required_providers(&required));
    }
    Ok(())
}

/// Links `installed` into the place of each upstream version.
fn install_as(upstream: &Upstream, name: &str, installed: &Path, plugins: &Path) -> Result<()> {
    let addresses = upstream.addresses();
    for address in &addresses {
        let folder = plugins.join(address);
        let link = || {
            // A version that an earlier run added would otherwise keep the older program.
            let mut versions = upstream.versions.clone();
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    versions.push(entry.file_name().to_string_lossy().into_owned());
                    fs::remove_dir_all(entry.path())?;
                }
            }
            for version in BTreeSet::from_iter(versions) {
                let entry = mirror::entry(plugins, address, &version);
                fs::create_dir_all(entry.parent().context("it has no folder")?)?;
                upstream::link(installed, &entry)?;
            }
            anyhow::Ok(())
        };
        upstream::mark(&folder, name)
            .and_then(|()| link())
            .with_context(|| format!("cannot install into {}", folder.display()))?;
    }
    upstream.explain(name);
    eprintln!(
        "This holds for every configuration that you run on this machine. To undo it, delete \
         these folders, then delete the lock file's block and run `init` again:"
    );
    for address in addresses {
        eprintln!("  {}", plugins.join(address).display());
    }
    Ok(())
}

fn home() -> Result<PathBuf> {
    let name = if cfg!(windows) { "APPDATA" } else { "HOME" };
    variable(name).with_context(|| format!("{name} is not set, so there is nowhere to install"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn plugins_folder(home: &Path) -> PathBuf {
    let classic = home.join(if cfg!(windows) { "terraform.d" } else { ".terraform.d" });
    // OpenTofu reads its XDG folder only while ~/.terraform.d is absent. Creating that folder
    // would hide the user's settings and credentials.
    let xdg_in_use = variable("XDG_CONFIG_HOME").is_some_and(|dir| dir.join("opentofu").exists());
    if cfg!(windows) || !xdg_in_use || classic.exists() {
        classic.join("plugins")
    } else if cfg!(target_os = "macos") {
        home.join("Library/Application Support/io.terraform/plugins")
    } else {
        let data = variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
        data.join("terraform/plugins")
    }
}

/// Copies, then renames: a running provider cannot be overwritten, and none must see half a file.
fn place(binary: &Path, entry: &Path) -> Result<()> {
    let folder = entry.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(binary, &staged)?;
    Ok(staged.persist(entry)?)
}

fn settings_files(home: &Path) -> Vec<PathBuf> {
    if let Some(file) = variable("TF_CLI_CONFIG_FILE") {
        return vec![file];
    }
    let names =
        if cfg!(windows) { ["terraform.rc", "tofu.rc"] } else { [".terraformrc", ".tofurc"] };
    let xdg = variable("XDG_CONFIG_HOME").map(|dir| dir.join("opentofu/tofurc"));
    names.into_iter().map(|name| home.join(name)).chain(xdg).collect()
}

/// A `provider_installation` block turns the default mirrors off.
fn chooses_its_own_mirrors(settings: &Path) -> bool {
    fs::read_to_string(settings).is_ok_and(|text| {
        text.lines().any(|line| line.trim_start().starts_with("provider_installation"))
    })
}

fn explain_settings(settings: &Path, plugins: &Path, patterns: &[String]) -> Result<()> {
    let path = serde_json::to_string(plugins)?;
    let patterns = serde_json::to_string(patterns)?;
    eprintln!(
        "\n{} has a provider_installation block, so the CLI looks only where that says.\n\
         Make sure that the block holds this, and that any `direct` or `network_mirror` in it has \
         exclude = {patterns}:\n\n  \
         filesystem_mirror {{\n    path    = {path}\n    include = {patterns}\n  }}",
        settings.display()
    );
    Ok(())
}
