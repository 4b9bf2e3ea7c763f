//! The files of one provider's release, and where they go.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::archive::{self, Archive, Entry};
use super::licence;
use super::platform::Platform;
use super::repository::Repository;
use super::sign::Signer;
use crate::Provider;
use crate::upstream::{self, Upstream};

pub const REGISTRY: &str = "registry";
pub const REPOSITORY: &str = "repository";
/// A packed filesystem mirror. With its JSON files, a web server makes it a network mirror too.
pub const MIRROR: &str = "mirror";
/// The same under upstream's addresses. It is apart, so that no release holds it by accident.
pub const UPSTREAM_MIRROR: &str = "upstream-mirror";

const INDEX: &str = "index.json";

/// One provider's registry assets, complete but not yet in place.
pub struct Release<'a> {
    pub provider: &'a Provider,
    pub has_licence: bool,
    staged: PathBuf,
    repository: Repository,
    /// What the network mirror says of each platform's zip.
    archives: BTreeMap<&'static str, Value>,
}

impl<'a> Release<'a> {
    /// Packs `programs/<platform>/terraform-provider-<type>` under `staging`.
    pub fn stage(
        provider: &'a Provider,
        platforms: &[&'static Platform],
        programs: &Path,
        signer: Option<&Signer>,
        staging: &Path,
    ) -> Result<Self> {
        let licences = licence::of(provider)?;
        let repository = Repository::read(provider, &licences)?;
        let binary = provider.binary();
        let prefix = asset_prefix(provider);
        let staged = staging.join(provider.name);
        fs::create_dir(&staged)?;
        let mut checksums = String::new();
        let mut add = |name: &str, bytes: &[u8]| {
            let sha256 = archive::sha256(bytes);
            checksums += &archive::checksum_line(name, &sha256);
            fs::write(staged.join(name), bytes).map(|()| sha256)
        };

        let mut archives = BTreeMap::new();
        for platform in platforms {
            let source = programs.join(platform.name).join(platform.executable(&binary));
            let mut entries = licences.clone();
            entries.push(Entry {
                name: platform.executable(&format!("{binary}_v{}", provider.package.version)),
                bytes: platform.read_program(&source)?,
                mode: 0o755,
            });
            let archive = Archive::new(entries);
            let name = format!("{prefix}{}.zip", platform.name);
            let sha256 = add(&name, &archive.zip()?)?;
            let hashes = [archive.hash(), format!("zh:{sha256}")];
            eprintln!("Packed {name}");
            archives.insert(platform.name, json!({ "hashes": hashes, "url": name }));
        }
        let manifest = json!({ "metadata": { "protocol_versions": ["6.0"] }, "version": 1 });
        add(&format!("{prefix}manifest.json"), format!("{manifest:#}\n").as_bytes())?;

        let sums = staged.join(format!("{prefix}SHA256SUMS"));
        fs::write(&sums, checksums)?;
        if let Some(signer) = signer {
            signer.sign(&sums)?;
        }
        Ok(Self { provider, has_licence: !licences.is_empty(), staged, repository, archives })
    }

    /// Replaces this version under `out`. Other versions stay, and the mirror goes on listing them.
    pub fn place(&self, out: &Path) -> Result<()> {
        let registry = out.join(REGISTRY).join(self.provider.name);
        let mirror = out.join(MIRROR).join(&self.provider.address);
        let prefix = asset_prefix(self.provider);
        for folder in [&registry, &mirror] {
            fs::create_dir_all(folder)?;
            for stale in file_names(folder)?.iter().filter(|name| name.starts_with(&prefix)) {
                fs::remove_file(folder.join(stale))?;
            }
        }
        for name in file_names(&self.staged)? {
            fs::copy(self.staged.join(&name), registry.join(&name))?;
            if name.ends_with(".zip") {
                fs::copy(self.staged.join(&name), mirror.join(&name))?;
            }
        }
        self.repository.write(&out.join(REPOSITORY).join(self.provider.name))?;

        let listing = json!({ "archives": self.archives });
        let version = &self.provider.package.version;
        fs::write(mirror.join(format!("{version}.json")), format!("{listing:#}\n"))?;
        write_index(&mirror)
    }

    /// Serves this release as each version of `upstream`, in place of any earlier one.
    pub fn place_as(&self, upstream: &Upstream, out: &Path) -> Result<()> {
        for address in upstream.addresses() {
            let mirror = out.join(UPSTREAM_MIRROR).join(address);
            if mirror.exists() {
                fs::remove_dir_all(&mirror)?;
            }
            upstream::mark(&mirror, self.provider.name)?;
            for version in &upstream.versions {
                let mut archives = self.archives.clone();
                for (platform, archive) in &mut archives {
                    let packed = format!("{}{platform}.zip", asset_prefix(self.provider));
                    let name = format!("{}_{version}_{platform}.zip", self.provider.binary());
                    upstream::link(&self.staged.join(packed), &mirror.join(&name))?;
                    archive["url"] = name.into();
                }
                let listing = json!({ "archives": archives });
                fs::write(mirror.join(format!("{version}.json")), format!("{listing:#}\n"))?;
            }
            write_index(&mirror)?;
        }
        Ok(())
    }
}

/// Lists the versions that a network mirror's folder holds.
fn write_index(mirror: &Path) -> Result<()> {
    let names = file_names(mirror)?;
    let versions: BTreeMap<_, _> = names
        .iter()
        .filter_map(|name| name.strip_suffix(".json"))
        .filter(|stem| semver::Version::parse(stem).is_ok())
        .map(|version| (version, json!({})))
        .collect();
    Ok(fs::write(mirror.join(INDEX), format!("{:#}\n", json!({ "versions": versions })))?)
}

fn asset_prefix(provider: &Provider) -> String {
    format!("{}_{}_", provider.binary(), provider.package.version)
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}
