//! The files of a new provider, in the workspace or outside it.
//!
//! Every file under `templates/provider` is copied. An outside crate also gets those under
//! `templates/outside`, which win where both have one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use interlock_test::mirror;

use super::TEMPLATES;
use super::name::Name;

/// Editors and file managers leave hidden files, so only these are copied.
const HIDDEN: [&str; 4] = [".cargo", ".gitattributes", ".github", ".gitignore"];
/// Hides a manifest from Cargo, which reads every `Cargo.toml` of a git dependency.
const SUFFIX: &str = ".in";

/// Each file's text, by its relative path.
pub type Files = BTreeMap<PathBuf, String>;

pub struct Template<'a> {
    /// The top of Interlock's sources.
    pub checkout: &'a Path,
    pub name: &'a Name,
    pub address: String,
}

impl Template<'_> {
    /// The files for `providers/`, `examples/` and `docs/`, from the top of the workspace.
    pub fn inside(&self) -> Result<Files> {
        let name = self.name;
        let mut template = self.filled(&self.checkout.join(TEMPLATES).join("provider"))?;
        // providers/ has the same one.
        template.remove(Path::new("clippy.toml"));
        let moved = template.into_iter().map(|(path, text)| {
            let at_the_top = ["docs", "examples"]
                .into_iter()
                .find_map(|top| Some((top, path.strip_prefix(top).ok()?)));
            let (top, rest) = at_the_top.unwrap_or(("providers", &path));
            let text = text
                .replace("= \"examples\";", &format!("= \"../../examples/{name}\";"))
                .replace("](docs/", &format!("](../../docs/{name}/"));
            (Path::new(top).join(name.as_str()).join(rest), text)
        });
        Ok(moved.collect())
    }

    /// The files of a crate that takes the SDK from the repository at `url`.
    pub fn outside(&self, url: &str) -> Result<Files> {
        let templates = self.checkout.join(TEMPLATES);
        let mut files = self.filled(&templates.join("provider"))?;
        // A JSON string is a TOML string.
        let source = format!("git = {}", serde_json::to_string(url)?);
        let package = self.name.package();
        for (path, text) in self.filled(&templates.join("outside"))? {
            ensure!(
                !text.contains(&format!("\n{package} = ")),
                "{} is taken by the crate {package}; choose another name",
                self.name
            );
            files.insert(path, text.replace("git = \"URL\"", &source));
        }
        // The lock file has the versions that the SDK is tested with. Cargo drops what is unused.
        for shared in ["Cargo.lock", "rustfmt.toml"] {
            files.insert(shared.into(), read(&self.checkout.join(shared))?);
        }
        Ok(files)
    }

    /// The files under `folder`, with the new name and address in place of the template's.
    fn filled(&self, folder: &Path) -> Result<Files> {
        let mut files = Files::new();
        let entries = fs::read_dir(folder);
        for entry in entries.with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            let path = entry.path();
            let new = self.name.fill(&entry.file_name().to_string_lossy());
            if new.starts_with('.') && !HIDDEN.contains(&new.as_str()) {
                continue;
            }
            if path.is_dir() {
                let inner = self.filled(&path)?.into_iter();
                files.extend(inner.map(|(path, text)| (Path::new(&new).join(path), text)));
            } else {
                let text = self.name.fill(&read(&path)?);
                let text = text.replace(&mirror::address(self.name.as_str()), &self.address);
                files.insert(new.strip_suffix(SUFFIX).unwrap_or(&new).into(), text);
            }
        }
        Ok(files)
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
