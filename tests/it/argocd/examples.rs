//! The examples that the documentation shows.

use std::fs;

use interlock_test::both_clis;

use super::*;

both_clis!(every_resource_example_applies_and_imports,);
#[cfg(unix)]
both_clis!(the_ephemeral_example_hands_its_token_to_a_script);

fn load(argo: &Argo, cli: Cli, example: &Path) -> Result<Workspace> {
    let mut ws = Workspace::new(cli, &["argocd"])?;
    ws.copy_from(&in_repository("examples/argocd/provider"))?;
    ws.copy_from(example)?;
    ws.env("TF_VAR_argocd_server", format!("http://{}", argo.address));
    ws.env("ARGOCD_AUTH_TOKEN", &argo.token);
    ws.run(&["fmt", "-check", "-diff"])?;
    Ok(ws)
}

fn every_resource_example_applies_and_imports(cli: Cli) -> Result<()> {
    let mut examples = 0;
    for entry in fs::read_dir(in_repository("examples/argocd/resources"))? {
        let example = entry?.path();
        check(cli, &example).with_context(|| example.display().to_string())?;
        examples += 1;
    }
    assert_eq!(examples, 3);
    Ok(())
}

fn check(cli: Cli, example: &Path) -> Result<()> {
    let argo = Argo::exclusive()?;
    let ws = load(&argo, cli, example)?;
    ws.apply()?;
    let tokens = jwts(&ws)?;
    argo.expect_accepted(&tokens)?;
    if cli == Cli::Terraform {
        crate::identity::expect_round_trip(&ws)?;
    }

    let script = ws.read("import.sh")?;
    let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
    let (address, id) = command.and_then(|rest| rest.split_once(' ')).context("no import")?;
    let id = id.replace("TOKEN_ID", &ws.state()?.string(address, "id")?);
    ws.run(&["state", "rm", address])?;
    ws.import(address, &id)?;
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
