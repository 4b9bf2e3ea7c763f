//! Runs the real `xtask` binary on the providers that the test suite has built.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use interlock_test::cargo::{self, Providers};
use interlock_test::{Cli, DEADLINE, Output, Running, Workspace, both_clis, mentions};

const POOL: &str = r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#;

fn xtask(args: &[&str], env: &[(&str, &Path)]) -> Result<Output> {
    let ipam = Providers::for_tests()?.get("ipam")?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(args).env(cargo::PREBUILT, ipam.parent().context("no folder")?);
    for name in ["TF_CLI_CONFIG_FILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        command.env_remove(name);
    }
    command.envs(env.iter().copied());
    Running::start(command, DEADLINE)?.wait()
}

/// A workspace that, like a user's, finds providers through `home` alone.
fn user_workspace(cli: Cli, home: &Path) -> Result<Workspace> {
    let mut ws = Workspace::empty(cli)?;
    ws.env("HOME", home).env_remove("TF_CLI_CONFIG_FILE");
    ws.config(POOL)?;
    Ok(ws)
}

fn installed_providers_work_with_the_printed_lines(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let settings = home.path().join(".terraformrc");
    fs::write(&settings, "disable_checkpoint = true\n")?;
    xtask(&["install"], &[("HOME", home.path())])?.success()?;
    let again = xtask(&["install"], &[("HOME", home.path())])?.success()?;
    assert_eq!(fs::read_to_string(settings)?, "disable_checkpoint = true\n");

    let ws = user_workspace(cli, home.path())?;
    ws.write("versions.tf", again.stdout)?;
    ws.apply()?;
    ws.expect_no_changes()
}

fn install_does_not_hide_an_xdg_configuration(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let xdg = home.path().join("config");
    fs::create_dir_all(xdg.join("opentofu"))?;
    let output = xtask(&["install"], &[("HOME", home.path()), ("XDG_CONFIG_HOME", &xdg)])?;
    assert!(!home.path().join(".terraform.d").exists());

    let mut ws = user_workspace(cli, home.path())?;
    ws.env("XDG_CONFIG_HOME", xdg).write("versions.tf", output.success()?.stdout)?;
    assert_eq!(ws.plan()?.actions(), [("ipam_pool.p", "create")]);
    Ok(())
}

fn install_says_what_to_add_to_an_explicit_installation_block(cli: Cli) -> Result<()> {
    let home = tempfile::tempdir()?;
    let settings = home.path().join(".terraformrc");
    fs::write(&settings, "provider_installation {\n}\n")?;
    let output = xtask(&["install"], &[("HOME", home.path())])?.success()?;
    assert_eq!(fs::read_to_string(&settings)?, "provider_installation {\n}\n");

    let advice = output.stderr.split("\n\n").find(|part| part.contains("filesystem_mirror"));
    fs::write(
        settings,
        format!("provider_installation {{\n{}\n}}\n", advice.context("no advice")?),
    )?;
    let ws = user_workspace(cli, home.path())?;
    ws.write("versions.tf", output.stdout)?;
    assert_eq!(ws.plan()?.actions(), [("ipam_pool.p", "create")]);
    Ok(())
}

/// The state is one that kbst/kustomization v0.9.8 wrote. The module is somebody else's, so
/// neither its `source` nor its `version` can change.
#[cfg(target_os = "linux")]
fn an_unedited_configuration_switches_with_one_command(cli: Cli) -> Result<()> {
    use serde_json::Value;

    let case = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../providers/kustomization/tests/fixtures/upstream/resources");
    let read = |name: &str| fs::read_to_string(case.join(name));
    let cluster = interlock_services::kube::ControlPlane::start()?;
    let home = tempfile::tempdir()?;
    let mut ws = user_workspace(cli, home.path())?;
    // A mistake must end at a closed port, and not at a registry.
    ws.env("HTTPS_PROXY", format!("http://127.0.0.1:{}", interlock_test::free_port()?));
    ws.env("KUBECONFIG_PATH", cluster.kubeconfig());
    for mut object in serde_json::from_str::<Vec<Value>>(&read("objects.json")?)? {
        for assigned in ["resourceVersion", "uid", "managedFields"] {
            object["metadata"][assigned].take();
        }
        ws.write("object.json", object.to_string())?;
        let file = ws.path("object.json").to_string_lossy().into_owned();
        interlock_test::poll_until("a new kind", || {
            // `kubectl create` would rewrite the record of what was last applied.
            let apply = ["apply", "--server-side", "--field-manager=upstream", "-f", &file];
            Ok(cluster.kubectl(&apply).is_ok())
        })?;
    }
    for file in fs::read_dir(case.join("base"))? {
        let file = file?;
        ws.write(Path::new("base").join(file.file_name()), fs::read(file.path())?)?;
    }
    ws.config(r#"module "theirs" { source = "./theirs" }"#)?;
    let pinned = r#""kbst/kustomization", version = ">= 0.9""#;
    ws.write("theirs/main.tf", read("main.tf")?.replace(r#""kbst/kustomization""#, pinned))?;
    let mut state: Value = serde_json::from_str(&read("terraform.tfstate")?)?;
    for resource in state["resources"].as_array_mut().context("no resources")? {
        resource["module"] = "module.theirs".into();
        resource["provider"] =
            format!("module.theirs.{}", resource["provider"].as_str().unwrap_or_default()).into();
    }
    ws.write("terraform.tfstate", state.to_string())?;

    // The folder was initialised with another program under that address.
    for host in ["registry.terraform.io", "registry.opentofu.org"] {
        let entry = interlock_test::mirror::entry(
            Path::new("before"),
            &format!("{host}/kbst/kustomization"),
            "0.9.8",
        );
        ws.write(entry, "not our program")?;
    }
    ws.run_without_init(&["init", "-plugin-dir=before"])?.success()?;
    fs::remove_file(ws.path(".terraform/plugin_path"))?;

    let output = xtask(&["install", "--as-upstream", "kustomization"], &[("HOME", home.path())])?;
    mentions(&output.success()?.stderr, &["delete the block", ".terraform.lock.hcl", "To undo"])?;
    fs::remove_file(ws.path(".terraform.lock.hcl"))?;
    ws.init()?;
    ws.trace().expect_no_changes()?;
    mentions(&ws.trace_log()?, &["This is the kustomization provider on Interlock"])
}

#[cfg(target_os = "linux")]
both_clis!(an_unedited_configuration_switches_with_one_command);

fn the_demo_runs(cli: Cli) -> Result<()> {
    let output = xtask(&["demo", "--cli", &cli.to_string()], &[])?.success()?;
    mentions(&output.stdout, &["201 added", "none overlaps", "No changes.", "201 destroyed"])
}

fn the_tmc_demo_runs_by_its_short_name(cli: Cli) -> Result<()> {
    let output = xtask(&["demo", "tmc", "--cli", &cli.to_string()], &[])?.success()?;
    mentions(&output.stdout, &["23 added", "No changes.", "23 destroyed", "no token"])
}

both_clis!(
    installed_providers_work_with_the_printed_lines,
    install_does_not_hide_an_xdg_configuration,
    install_says_what_to_add_to_an_explicit_installation_block,
    the_demo_runs,
    the_tmc_demo_runs_by_its_short_name,
);

#[test]
fn install_builds_and_replaces_only_what_it_is_asked_to() -> Result<()> {
    let home = tempfile::tempdir()?;
    let install = |args: &[&str]| xtask(&[&["install"], args].concat(), &[("HOME", home.path())]);
    let plugins = home.path().join(".terraform.d/plugins");
    let names = |folder: &str| -> Result<Vec<String>> {
        let entries = fs::read_dir(plugins.join(folder))?;
        let mut names = entries
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect::<Result<Vec<String>>>()?;
        names.sort();
        Ok(names)
    };
    install(&["tmc"])?.success()?;
    assert_eq!(names("")?, ["terraform.local"]);
    assert_eq!(names("terraform.local/interlock")?, ["tanzu-mission-control"]);
    mentions(&install(&["ipan"])?.failure()?.stderr, &["ipan", "choose from:"])?;

    mentions(&install(&["--as-upstream", "citrix"])?.failure()?.stderr, &["lacks", "--partial"])?;
    mentions(&install(&["--as-upstream"])?.success()?.stderr, &["Left out: citrix"])?;
    assert_eq!(names("registry.opentofu.org")?, ["agrrh", "argoproj-labs", "kbst"]);
    install(&["--as-upstream", "citrix", "--partial", "--upstream-version=1.0.20"])?.success()?;
    assert!(names("registry.terraform.io/citrix/citrix")?.contains(&"1.0.20".into()));

    let real = plugins.join("registry.terraform.io/argoproj-labs/argocd/7.16.0");
    fs::remove_dir_all(real.with_file_name(""))?;
    fs::create_dir_all(&real)?;
    let refused = install(&["--as-upstream", "argocd"])?.failure()?;
    mentions(&refused.stderr, &["another copy of argoproj-labs/argocd"])?;
    assert_eq!(fs::read_dir(real)?.count(), 0);
    Ok(())
}

#[test]
fn the_committed_pages_are_current() -> Result<()> {
    mentions(&xtask(&["docs", "--check"], &[])?.success()?.stderr, &["docs/ipam", "up to date"])
}

#[test]
fn a_launched_command_gets_its_arguments_and_gives_its_status() -> Result<()> {
    for command in ["bench", "codegen", "demo", "sim", "stress"] {
        let help = xtask(&[command, "--help"], &[])?.success()?.stdout;
        mentions(&help, &[&format!("Usage: cargo xtask {command}"), "-h, --help"])?;
    }
    assert_eq!(xtask(&["sim", "--no-such-flag"], &[])?.status.code(), Some(2));
    Ok(())
}

#[test]
fn an_unknown_provider_is_refused() -> Result<()> {
    mentions(&xtask(&["demo", "ipan"], &[])?.failure()?.stderr, &["ipan", "choose from:", "ipam"])
}
