//! The examples that the documentation shows.

use std::fs;

use interlock_sim::argocd::Argocd;
use interlock_test::both_clis;

use super::*;

both_clis!(every_resource_example_applies_and_imports,);
#[cfg(unix)]
both_clis!(the_ephemeral_example_hands_its_token_to_a_script);

fn load(argo: &Argo, cli: Cli, example: &Path) -> Result<Workspace> {
    let mut ws = interlock_services::workspace(cli, &["argocd"])?;
    ws.copy_from(&in_repository("examples/argocd/provider"))?;
    ws.copy_from(example)?;
    ws.env("TF_VAR_argocd_server", format!("http://{}", argo.address));
    ws.env("ARGOCD_AUTH_TOKEN", &argo.token);
    ws.run(&["fmt", "-check", "-diff"])?;
    Ok(ws)
}

/// These name hosts, which only the simulator can stand in for.
const WITH_HOSTS: [&str; 4] =
    ["argocd_application", "argocd_application_set", "argocd_cluster", "argocd_repository"];

fn every_resource_example_applies_and_imports(cli: Cli) -> Result<()> {
    let mut examples = 0;
    for entry in fs::read_dir(in_repository("examples/argocd/resources"))? {
        let example = entry?.path();
        let has_hosts = WITH_HOSTS.iter().any(|name| example.ends_with(name));
        let argo = if has_hosts { with_hosts()? } else { Argo::exclusive()? };
        check(&argo, cli, &example).with_context(|| example.display().to_string())?;
        examples += 1;
    }
    assert_eq!(examples, 10);
    Ok(())
}

fn with_hosts() -> Result<Argo> {
    let sim = Argocd::start()?;
    sim.enable_in_cluster();
    sim.serve_repository("https://git.example.com/shop.git");
    sim.serve_cluster("https://north.example.com:6443");
    sim.commit("deploy", &["shop"]);
    Argo::on(sim)
}

#[test]
fn the_data_source_example_reads_the_application_of_the_resource_example() -> Result<()> {
    let argo = with_hosts()?;
    let example =
        |folder: &str| in_repository(&format!("examples/argocd/{folder}/argocd_application"));
    load(&argo, Cli::Tofu, &example("resources"))?.apply()?;
    let ws = load(&argo, Cli::Tofu, &example("data-sources"))?;
    ws.apply()?;
    assert_eq!(ws.outputs()?["shop_health"], "Healthy");
    Ok(())
}

fn check(argo: &Argo, cli: Cli, example: &Path) -> Result<()> {
    let mut ws = load(argo, cli, example)?;
    ws.env("TF_VAR_cluster_token", "a-cluster-token").env("TF_VAR_git_token", "a-git-token");
    ws.apply()?;
    let tokens = jwts(&ws)?;
    argo.expect_accepted(&tokens)?;
    if cli == Cli::Terraform {
        interlock_services::identity::expect_round_trip(&ws)?;
    }

    let script = ws.read("import.sh")?;
    let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
    let (address, id) = command.and_then(|rest| rest.split_once(' ')).context("no import")?;
    let id = id.replace("TOKEN_ID", &ws.state()?.string(address, "id")?);
    ws.run(&["state", "rm", address])?;
    ws.import(address, &id)?;
    // No import can know these, so an apply writes them.
    let configuration = ws.read("resource.tf")?;
    if ["secrets_wo_version", "wait = true"].iter().any(|argument| configuration.contains(argument))
    {
        assert_eq!(ws.plan()?.actions(), [(address, "update")]);
        ws.apply()?;
    }
    ws.expect_no_changes()?;

    ws.destroy()?;
    argo.expect_refused(&tokens)
}

#[cfg(unix)]
fn the_ephemeral_example_hands_its_token_to_a_script(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    argo.create_project("releases", &["ci"])?;
    let example = in_repository("examples/argocd/ephemeral-resources/argocd_project_token");
    let ws = load(&argo, cli, &example)?;
    ws.write("release.sh", "#!/bin/sh\nprintenv ARGOCD_AUTH_TOKEN > jwt\n")?;
    fs::set_permissions(
        ws.path("release.sh"),
        std::os::unix::fs::PermissionsExt::from_mode(0o700),
    )?;
    ws.apply()?;
    assert_eq!(claims(ws.read("jwt")?.trim())?["sub"], "proj:releases:ci");
    assert!(argo.token_ids("releases")?.is_empty());
    argo.api.delete(&project_path("releases")).map(drop)
}
