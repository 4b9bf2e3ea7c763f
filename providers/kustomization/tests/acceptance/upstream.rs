//! Switching from kbst/kustomization. Each fixture is a configuration and the state that upstream
//! wrote for it.

use interlock_test::{mirror, schema};

use super::*;

both_clis!(fifty_overlays_at_once_give_upstreams_outputs, every_recorded_case_reads_the_same);

const UPSTREAM: &str = "kbst/kustomization";
const OUTPUTS: [&str; 4] = ["ids", "ids_prio", "manifests", "id"];

/// A workspace with the recorded files and configuration, but no resources and no state.
fn load(cli: Cli, case: &str) -> Result<Workspace> {
    let ws = interlock_services::workspace(cli, &[PROVIDER])?;
    copy_tree(&fixture(case), ws.dir())?;
    fs::remove_file(ws.path("terraform.tfstate"))?;
    let config = ws.read("main.tf")?.replace(UPSTREAM, &mirror::address(PROVIDER));
    ws.config(config.split("\nresource ").next().context("no configuration")?)?;
    Ok(ws)
}

fn recorded(case: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(fixture(case).join("terraform.tfstate"))?)?)
}

/// The attributes of each data source in a state file, by address.
fn data_sources(state: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    for resource in state["resources"].as_array().into_iter().flatten() {
        let instances = resource["instances"].as_array().filter(|_| resource["mode"] == "data");
        for instance in instances.into_iter().flatten() {
            let name = [&resource["type"], &resource["name"], &instance["index_key"]];
            found.push((json!(name).to_string(), &instance["attributes"]));
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

/// Gives the number of data sources compared.
fn expect_same(theirs: &Value, ours: &Value, outputs: &[&str]) -> usize {
    let (theirs, ours) = (data_sources(theirs), data_sources(ours));
    assert_eq!(ours.len(), theirs.len());
    for ((name, theirs), (_, ours)) in theirs.iter().zip(&ours) {
        for output in outputs {
            assert!(!theirs[output].is_null(), "{name} has no recorded {output}");
            assert_eq!(ours[output], theirs[output], "{output} of {name}");
        }
    }
    theirs.len()
}

fn fifty_overlays_at_once_give_upstreams_outputs(cli: Cli) -> Result<()> {
    let ws = load(cli, "fifty")?;
    ws.apply_with(&["-parallelism=50"])?;
    assert_eq!(expect_same(&recorded("fifty")?, &ws.state()?.json, &OUTPUTS), 50);

    // And from upstream's own state, as a user who switches has it.
    ws.write("terraform.tfstate", recorded("fifty")?.to_string())?;
    let (from, to) = (format!("registry.terraform.io/{UPSTREAM}"), mirror::address(PROVIDER));
    ws.run_without_init(&["state", "replace-provider", "-auto-approve", &from, &to])?.success()?;
    ws.expect_no_changes()
}

fn every_recorded_case_reads_the_same(cli: Cli) -> Result<()> {
    let portable = [("build", 3), ("overlay", 2), ("resources", 1), ("scalars", 1)];
    let with_scripts = [("edges", 4), ("older-library", 2)].into_iter().filter(|_| cfg!(unix));
    for (case, count) in portable.into_iter().chain(with_scripts) {
        let ws = load(cli, case)?;
        ws.apply().context(case)?;
        let (theirs, ours) = (recorded(case)?, ws.state()?.json);
        assert_eq!(expect_same(&theirs, &ours, &OUTPUTS), count, "{case}");
        assert_eq!(ours["outputs"], theirs["outputs"], "{case}");
    }
    Ok(())
}

both_clis! {
    fn legacy_id_format_keeps_the_keys_of_v0_4(cli: Cli) -> Result<()> {
        let ws = load(cli, "legacy-ids")?;
        ws.config(ws.read("main.tf")?.replace(" {}", " { legacy_id_format = true }"))?;
        ws.apply()?;
        // That release ended each manifest with a newline.
        let theirs = recorded("legacy-ids")?.to_string().replace(r#"}\n""#, r#"}""#);
        assert_eq!(expect_same(&serde_json::from_str(&theirs)?, &ws.state()?.json, &OUTPUTS), 1);
        Ok(())
    }
}

#[test]
fn the_schema_takes_all_that_upstreams_does() -> Result<()> {
    let theirs: Value = serde_json::from_slice(&fs::read(fixture("schema.json"))?)?;
    let schemas = interlock_services::workspace(Cli::Terraform, &[PROVIDER])?.schemas()?;
    let ours = &schemas["provider_schemas"][mirror::address(PROVIDER)];
    schema::expect_superset("provider", &theirs["provider"], &ours["provider"])?;
    assert_eq!(ours["provider"]["block"]["attributes"]["kubeconfig_raw"]["sensitive"], true);
    for name in ["kustomization", "kustomization_build", "kustomization_overlay"] {
        let [theirs, ours] = [&theirs, ours].map(|all| &all["data_source_schemas"][name]);
        schema::expect_superset(name, theirs, ours)?;
    }
    let name = "kustomization_resource";
    schema::expect_superset(
        name,
        &theirs["resource_schemas"][name],
        &ours["resource_schemas"][name],
    )
}
