//! The files of one provider's release, and where they go.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use interlock_test::mirror;
use serde_json::{Value, json};

use super::archive;
use super::platform::Platform;
use super::sign::Signer;
use crate::upstream::{self, Upstream};

pub const REGISTRY: &str = "registry";
/// A packed filesystem mirror. With its JSON files, a web server makes it a network mirror too.
pub const MIRROR: &str = "mirror";
/// The same under upstream's addresses. It is apart, so that no release holds it by accident.
pub const UPSTREAM_MIRROR: &str = "upstream-mirror";

const VERSION: &str = env!("CARGO_PKG_VERSION");
const INDEX: &str = "index.json";

/// One provider's registry assets, complete but not yet in place.
pub struct Release {
    provider: &'static str,
    staged: PathBuf,
    /// What the network mirror says of each platform's zip.
    archives: BTreeMap<&'static str, Value>,
}

impl Release {
    /// Packs `programs/<platform>/terraform-provider-<provider>` under `staging`.
    pub fn stage(
        provider: &'static str,
        platforms: &[&'static Platform],
        programs: &Path,
        signer: Option<&Signer>,
        staging: &Path,
    ) -> Result<Self> {
        let (stem, prefix) = (program_stem(provider), asset_prefix(provider));
        let staged = staging.join(provider);
        fs::create_dir(&staged)?;
        let mut checksums = String::new();
        let mut add = |name: &str, bytes: &[u8]| {
            let sha256 = archive::sha256(bytes);
            checksums += &archive::checksum_line(name, &sha256);
            fs::write(staged.join(name), bytes).map(|()| sha256)
        };

        let mut archives = BTreeMap::new();
        for platform in platforms {
            let source = programs.join(platform.name).join(platform.executable(&stem));
            let program = platform.read_program(&source)?;
            let inner = platform.executable(&format!("{stem}_v{VERSION}"));
            let name = format!("{prefix}{}.zip", platform.name);
            let sha256 = add(&name, &archive::zip(&inner, &program)?)?;
            let hashes = [archive::package_hash(&inner, &program), format!("zh:{sha256}")];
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
        Ok(Self { provider, staged, archives })
    }

    /// Replaces this version under `out`. Other versions stay, and the mirror goes on listing them.
    pub fn place(&self, out: &Path) -> Result<()> {
        let registry = out.join(REGISTRY).join(self.provider);
        let mirror = out.join(MIRROR).join(mirror::address(self.provider));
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

        let listing = json!({ "archives": self.archives });
        fs::write(mirror.join(format!("{VERSION}.json")), format!("{listing:#}\n"))?;
        write_index(&mirror)
    }

    /// Serves this release as each version of `upstream`, in place of any earlier one.
    pub fn place_as(&self, upstream: &Upstream, out: &Path) -> Result<()> {
        for address in upstream.addresses() {
            let mirror = out.join(UPSTREAM_MIRROR).join(address);
            if mirror.exists() {
                fs::remove_dir_all(&mirror)?;
            }
            upstream::mark(&mirror, self.provider)?;
            for version in &upstream.versions {
                let mut archives = self.archives.clone();
                for (platform, archive) in &mut archives {
                    let packed = format!("{}{platform}.zip", asset_prefix(self.provider));
                    let name = format!("{}_{version}_{platform}.zip", program_stem(self.provider));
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

pub fn program_stem(provider: &str) -> String {
    format!("terraform-provider-{provider}")
}

fn asset_prefix(provider: &str) -> String {
    format!("{}_{VERSION}_", program_stem(provider))
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}
