//! `ephemeral "argocd_project_token"`.

use interlock_test::both_clis;

use super::*;

both_clis!(a_token_lasts_for_the_run_and_is_stored_nowhere, a_failed_run_revokes_its_token);

/// Hands the token over in the file `jwt`, and holds the run open until the file `done` appears.
fn user(exit: u8) -> String {
    let command = format!(
        "printenv JWT > part && mv part jwt && until [ -e done ];do sleep 0.05;done && exit {exit}"
    );
    let environment = "{ JWT = ephemeral.argocd_project_token.run.jwt }";
    let provisioner = format!(
        r#"provisioner "local-exec" {{ command = "{command}"; environment = {environment} }}"#
    );
    resource("terraform_data", "user", &provisioner)
}

fn a_token_lasts_for_the_run_and_is_stored_nowhere(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("ephemeral", &["ci"])?;
    let ws = argo.workspace(cli, ephemeral_token(&name, "") + &user(0))?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    assert!(argo.token_ids(&name)?.is_empty(), "the plan left its token");

    let mut apply = ws.spawn(&["apply", "saved.tfplan"])?;
    apply.wait_until("the token", || Ok(ws.path("jwt").exists()))?;
    let jwt = ws.read("jwt")?.trim().to_owned();
    argo.expect_accepted([&jwt])?;
    let claims = claims(&jwt)?;
    assert_eq!(claims["exp"], claims["iat"].as_i64().context("no iat")? + 3600);
    ws.write("done", "")?;
    let output = apply.wait()?.success()?;
    argo.expect_refused([&jwt])?;
    assert!(argo.token_ids(&name)?.is_empty());

    // The plan had a token of its own, so look for the part that all tokens share.
    let header = jwt.split('.').next().context("not a JWT")?;
    let mut plan = zip::ZipArchive::new(std::fs::File::open(ws.path("saved.tfplan"))?)?;
    let mut places = vec![output.to_string(), ws.read("terraform.tfstate")?];
    for index in 0..plan.len() {
        let mut bytes = Vec::new();
        std::io::copy(&mut plan.by_index(index)?, &mut bytes)?;
        places.push(String::from_utf8_lossy(&bytes).replace(&argo.token, "the provider's token"));
    }
    assert!(places[2..].iter().any(|text| text.contains("terraform_data.user")));
    for text in places {
        assert!(!text.contains(header), "a token is in:\n{text}");
    }
    Ok(())
}

fn a_failed_run_revokes_its_token(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("failed", &["ci"])?;
    let ws = argo.workspace(cli, ephemeral_token(&name, r#"expires_in = "10m""#) + &user(1))?;
    ws.write("done", "")?;
    interlock_test::mentions(&ws.apply_error()?, &["local-exec"])?;
    let jwt = ws.read("jwt")?.trim().to_owned();
    let claims = claims(&jwt)?;
    assert_eq!(claims["exp"], claims["iat"].as_i64().context("no iat")? + 600);
    assert!(argo.token_ids(&name)?.is_empty());
    argo.expect_refused([&jwt])
}
