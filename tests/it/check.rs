//! `terraform-provider-<type> check`, on the states that the Go providers wrote.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use interlock_test::cargo::{self, Providers};
use interlock_test::{Output, mentions};
use serde_json::{Value, json};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")
}

fn state_of(case: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(fixtures().join(case).join("terraform.tfstate"))?)?)
}

fn run(provider: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
    let mut command = Command::new(Providers::for_tests()?.get(provider)?);
    let output = arguments(command.env_clear().arg("check")).output()?;
    Ok(Output {
        command: format!("{command:?}"),
        status: output.status,
        stdout: String::from_utf8(output.stdout)?,
        stderr: String::from_utf8(output.stderr)?,
    })
}

/// Gives `state` to `check` on standard input.
fn check(provider: &str, state: impl AsRef<[u8]>) -> Result<Output> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, state)?;
    let input = File::open(&file)?;
    run(provider, |command| command.stdin(input))
}

#[test]
fn every_recorded_state_can_switch_with_the_command_that_installs_its_provider() -> Result<()> {
    let packages = &cargo::project()?.packages;
    let mut checked = 0;
    for package in packages.iter().filter(|package| package.metadata["upstream"].is_object()) {
        let provider = package.provider.as_deref().unwrap_or_default();
        let upstream = &package.metadata["upstream"];
        let source = upstream["source"].as_str().unwrap_or_default();
        let partial = if upstream["lacks"].is_null() { "" } else { " --partial" };
        for case in fs::read_dir(fixtures().join(package.folder.file_name().unwrap_or_default()))? {
            let state = case?.path().join("terraform.tfstate");
            if fs::read_to_string(&state).is_ok_and(|text| text.contains(source)) {
                let report = run(provider, |command| command.arg(&state))?.success()?.stdout;
                mentions(&report, &[&format!("--as-upstream {provider}{partial}`"), source])?;
                assert_eq!(
                    report.contains("legacy_id_format"),
                    state.to_string_lossy().contains("legacy-ids")
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 30, "only {checked} states were checked");
    Ok(())
}

#[test]
fn what_cannot_switch_is_named_with_its_reason() -> Result<()> {
    let mut state = state_of("argocd/project-minimal-v7.16.0")?;
    let project = state["resources"][0].clone();
    let variant = |name: &str, pointer: &str, value: Value| {
        let mut block = project.clone();
        block["name"] = name.into();
        block["module"] = "module.team[\"a\"]".into();
        block["instances"][0]["attributes"]["quota"] = Value::Null;
        *block.pointer_mut(pointer).unwrap() = value;
        block
    };
    state["resources"] = json!([
        variant("plain", "/mode", "managed".into()),
        variant("other", "/type", "argocd_unheard_of".into()),
        variant("newer", "/instances/0/schema_version", 99.into()),
        variant("richer", "/instances/0/attributes/quota", "s3cret-value".into()),
        variant("foreign", "/provider", "provider[\"example.com/acme/thing\"]".into()),
    ]);
    let output = check("argocd", state.to_string())?.failure()?;
    let (able, unable) = output.stdout.split_once("cannot switch").unwrap();
    mentions(able, &["module.team[\"a\"].argocd_project.plain\n"])?;
    let reasons = [
        "other: this provider has no such",
        "newer: The state has schema version 99",
        "richer: it sets `quota`",
    ];
    mentions(unable, &reasons)?;
    mentions(unable, &["provider = interlock"])?;
    assert!(!output.stdout.contains("foreign") && !output.stdout.contains("s3cret"), "{output}");
    Ok(())
}

#[test]
fn a_renamed_type_gets_its_moved_block() -> Result<()> {
    let state = state_of("citrix/daas-gcp")?.to_string();
    let state = state.replace(
        "citrix_daas_hypervisor_resource_pool",
        "citrix_daas_gcp_hypervisor_resource_pool",
    );
    let report = check("citrix", state)?.success()?.stdout;
    mentions(&report, &["to citrix_gcp_hypervisor_resource_pool", "`moved` block"])
}

#[test]
fn a_state_reads_as_shells_save_it_and_anything_else_is_explained() -> Result<()> {
    let state = format!("{:#}\n", state_of("ipam/for-each")?);
    let expected = check("ipam", &state)?.success()?.stdout;
    let windows = format!("\u{feff}{}", state.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), &utf16] {
        assert_eq!(check("ipam", saved)?.success()?.stdout, expected);
    }
    for (input, cause) in [
        ("", "it is empty"),
        (r#"{"version": "s3cret"}"#, "line 1"),
        (r#"{"version": 3}"#, "format 3"),
        (r#"{"format_version": "1.0"}"#, "show -json"),
        (r#"{"encrypted_data": "AA=="}"#, "encrypted"),
    ] {
        let output = check("ipam", input)?;
        assert_eq!(output.status.code(), Some(2), "{output}");
        mentions(&output.stderr, &[cause, "state pull"])?;
        assert!(!output.stderr.contains("s3cret"));
    }
    Ok(())
}
