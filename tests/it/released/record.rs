//! Records the fixtures of a release. `docs/development.md` has the command.

use interlock_test::cargo::PREBUILT;
use interlock_test::mirror;

use super::*;

#[test]
#[ignore = "writes the fixtures of a new release"]
fn this_version() -> Result<()> {
    ensure!(std::env::var_os(PREBUILT).is_some(), "name the released providers in {PREBUILT}");
    record::<argocd::ArgoCd>()?;
    record::<citrix::Site>()?;
    record::<ipam::File>()?;
    #[cfg(unix)]
    record::<ipam::Database>()?;
    #[cfg(target_os = "linux")]
    record::<kustomization::Cluster>()?;
    record::<tmc::Service>()
}

/// A case that has a state is left alone, since users hold what it stands for.
fn record<C: Case>() -> Result<()> {
    let release = in_repository("tests/fixtures/released").join(env!("CARGO_PKG_VERSION"));
    let folder = release.join(C::NAME);
    if folder.join(STATE).exists() {
        return Ok(());
    }
    let mut ws = Workspace::new(Cli::Terraform, &[C::PROVIDER])?;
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
