//! What users stored under a release opens whole in every later version.
//!
//! A provider's `tests/fixtures/released/<version>/<case>/` holds a configuration, the state that
//! the release wrote for it under Terraform, the release's resource types, and what the service
//! then held.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use interlock_test::cargo::{self, PREBUILT, Package};
use interlock_test::{Cli, Workspace, mirror};
use serde_json::Value;

const RELEASES: &str = "tests/fixtures/released";
const CONFIG: &str = "main.tf";
/// The state in the folder of a case.
pub const STATE: &str = "terraform.tfstate";
const TYPES: &str = "resource_types.json";
/// What the service held, in the folder of a case.
pub const OBJECTS: &str = "objects.json";

/// A provider with the service or store behind it.
pub trait Case: Sized {
    /// The name of its folder.
    const NAME: &str;
    /// The `<type>` of the provider's binary.
    const PROVIDER: &str = Self::NAME;
    /// The resource types that cannot be imported, and so have no identity.
    const WITHOUT_IDENTITY: &[&str] = &[];

    /// Starts an empty service, and points the provider of `ws` at it.
    fn start(ws: &mut Workspace) -> Result<Self>;

    /// Applies the configuration, and saves what the service then holds in `folder`.
    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()>;

    /// Gives the service what was saved in `folder`.
    fn restore(&self, ws: &Workspace, folder: &Path) -> Result<()>;

    /// Checks what a plan does not show.
    fn check(&self, _ws: &Workspace) -> Result<()> {
        Ok(())
    }
}

fn package(provider: &str) -> Result<&'static Package> {
    let mut packages = cargo::project()?.packages.iter();
    let package = packages.find(|package| package.provider.as_deref() == Some(provider));
    package.with_context(|| format!("no package has the provider {provider}"))
}

/// The folder of each recorded release of `provider`.
pub fn releases(provider: &str) -> Result<Vec<PathBuf>> {
    let folder = package(provider)?.folder.join(RELEASES);
    let entries = fs::read_dir(&folder).with_context(|| folder.display().to_string())?;
    let releases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    ensure!(!releases.is_empty(), "no release is recorded");
    Ok(releases)
}

/// Fails unless the state of each release plans no change and no warning under `cli`.
pub fn every_release_opens<C: Case>(cli: Cli) -> Result<()> {
    for release in releases(C::PROVIDER)? {
        let folder = release.join(C::NAME);
        opens::<C>(cli, &folder).with_context(|| folder.display().to_string())?;
    }
    Ok(())
}

fn opens<C: Case>(cli: Cli, folder: &Path) -> Result<()> {
    let mut ws = crate::workspace(cli, &[C::PROVIDER])?;
    let case = C::start(&mut ws)?;
    for name in [CONFIG, STATE] {
        ws.write(name, fs::read(folder.join(name))?)?;
    }
    case.restore(&ws, folder)?;
    let released = ws.state()?;

    // A refresh would repair whatever the upgrade lost.
    assert_eq!(ws.plan_with(&["-refresh=false"])?.actions(), []);
    let plan = ws.plan_with(&["-out=saved.tfplan"])?;
    assert_eq!(plan.actions(), []);
    assert_eq!(plan.warnings, "");

    ws.run(&["apply", "saved.tfplan"])?;
    let rewritten = ws.state()?;
    assert_eq!(rewritten.addresses(), released.addresses());
    for address in released.addresses() {
        let before = released.instance(address)?;
        let after = rewritten.instance(address)?;
        assert_eq!(after["attributes"]["id"], before["attributes"]["id"], "{address}");
        if cli == Cli::Terraform {
            assert_eq!(after["identity"], before["identity"], "{address}");
        }
    }
    ws.expect_no_changes()?;
    case.check(&ws)
}

/// Fails unless the state of each release has every resource type of that release, with its
/// identity.
pub fn every_type_is_recorded<C: Case>() -> Result<()> {
    for release in releases(C::PROVIDER)? {
        let folder = release.join(C::NAME);
        let types: BTreeSet<String> = serde_json::from_value(read_json(&folder.join(TYPES))?)?;
        let state = read_json(&folder.join(STATE))?;
        let mut recorded = BTreeSet::new();
        for resource in items(&state["resources"]) {
            let name = text(&resource["type"]);
            let has_identity = items(&resource["instances"]).any(|it| it["identity"].is_object());
            if has_identity || C::WITHOUT_IDENTITY.contains(&name) {
                recorded.insert(name.to_owned());
            }
        }
        assert!(!types.is_empty(), "{}", folder.display());
        assert_eq!(recorded, types, "{}", folder.display());
    }
    Ok(())
}

/// Records the fixtures of the provider's present version. `docs/development.md` has the command.
///
/// A case that has a state is left alone, since users hold what it stands for.
pub fn record<C: Case>() -> Result<()> {
    ensure!(std::env::var_os(PREBUILT).is_some(), "name the released providers in {PREBUILT}");
    let package = package(C::PROVIDER)?;
    let folder = package.folder.join(RELEASES).join(&package.version).join(C::NAME);
    if folder.join(STATE).exists() {
        return Ok(());
    }
    let mut ws = crate::workspace(Cli::Terraform, &[C::PROVIDER])?;
    let case = C::start(&mut ws)?;
    let config = folder.join(CONFIG);
    ws.config(fs::read_to_string(&config).with_context(|| config.display().to_string())?)?;
    case.record(&ws, &folder).context(C::NAME)?;
    ws.expect_no_changes().context(C::NAME)?;

    let schemas = ws.schemas()?;
    let types = &schemas["provider_schemas"][mirror::address(C::PROVIDER)]["resource_schemas"];
    let names = types.as_object().context("no resource types")?.keys().cloned();
    write_json(&folder.join(TYPES), &names.collect())?;
    Ok(fs::write(folder.join(STATE), ws.read(STATE)?)?)
}

/// Reads a JSON file.
pub fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| path.display().to_string())?)?)
}

/// Writes a JSON file, indented so that it can be reviewed.
pub fn write_json(path: &Path, value: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{value:#}\n"))?)
}

/// The elements of `list`, or none if it is no array.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The string in `value`, or an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
