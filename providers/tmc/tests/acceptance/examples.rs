//! The examples that the documentation shows.

use interlock_sim::tmc::PASSWORD;

use interlock_services::identity;

use super::*;

/// Adds `file` from each example in `group`.
fn load(ws: &Workspace, group: &str, file: &str) -> Result<Vec<PathBuf>> {
    let examples = folders(&in_repository("examples").join(PROVIDER).join(group))?;
    for (index, example) in examples.iter().enumerate() {
        ws.write(format!("{group}-{index}.tf"), fs::read(example.join(file))?)?;
    }
    ws.run(&["fmt", "-check", "-diff"])?;
    Ok(examples)
}

#[test]
fn every_example_applies_imports_and_reads() -> Result<()> {
    let tmc = Service::start()?;
    let (mut ws, host) = (tmc.bare_workspace(Cli::Terraform)?, tmc.addr().to_string());
    ws.copy_from(&in_repository("examples").join(PROVIDER).join("provider"))?;
    ws.write("tmc-ca.pem", tmc.ca()?)?;
    ws.env("TF_VAR_tmc_host", &host).env("TF_VAR_issuer_host", &host);
    ws.env("TF_VAR_git_token", "token").env("TF_VAR_registry_password", "pull");
    ws.env("TMC_SM_PASSWORD", PASSWORD);
    let examples = load(&ws, "resources", "resource.tf")?;
    ws.apply()?;
    let made = ws.state()?.strings("", "id")?;
    assert_eq!(made.len(), 11);
    // An access policy has no identity and no import. It is created again instead.
    let policy = format!("{PROVIDER}_iam_policy");
    ws.run(&["state", "rm", &format!("{policy}.editors")])?;
    identity::expect_round_trip(&ws)?;
    let repository = format!("{PROVIDER}_git_repository.manifests");
    for (given, phrase) in [
        (json!({"name": "x", "namespace_name": "flux"}), "exactly one of `cluster_name`"),
        (json!({"name": "x", "cluster_name": "edge"}), "needs `namespace_name`"),
    ] {
        mentions(&identity::refusal(&ws, &repository, given)?, &[phrase])?;
    }

    ws.write("terraform.tfstate", "")?;
    for example in examples.iter().filter(|example| !example.ends_with(&policy)) {
        let script = fs::read_to_string(example.join("import.sh"))?;
        let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
        let (address, id) = command.and_then(|rest| rest.split_once(' ')).context("no import")?;
        ws.import(address, id)?;
    }
    // An import cannot know secret values, the timeouts, or which variables are the server's.
    assert_eq!(
        planned(&ws)?,
        ["deploy update", "editors create", "orders update", "registry update"]
    );
    tmc.journal().clear();
    ws.apply()?;
    let writes = ["PATCH workspaces:iam/shop", "PUT secrets/registry", "PUT sourcesecrets/deploy"];
    assert_eq!(tmc.writes(), writes);
    assert_eq!(ws.state()?.strings("", "id")?, made);
    ws.expect_no_changes()?;

    load(&ws, "data-sources", "data-source.tf")?;
    ws.apply()?;
    let expected = json!({
        "group_description": "Clusters of the web shop",
        "cluster_health": "HEALTHY",
        "helm_phase": "APPLIED",
        "namespace_workspace": "shop",
        "package_image": "registry.example.com/packages/standard:v2.2.0",
        "workspace_description": "Namespaces of the web shop",
        "pools": ["general"],
        "supervisor_health": "HEALTHY",
        "worker_classes": ["node-pool"],
    });
    assert_eq!(ws.outputs()?, expected);
    Ok(())
}
