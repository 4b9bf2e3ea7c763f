//! What `TF_LOG=trace` shows.

use interlock_sim::argocd::PASSWORD;
use interlock_test::{both_clis, mentions};

use super::*;

both_clis!(a_trace_shows_the_calls_and_no_secret);

fn a_trace_shows_the_calls_and_no_secret(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let name = argo.new_project("traced", &["ci"])?;
    let config = token("t", &name, "")
        + &account_token("t", r#"account = "deploy""#)
        + &ephemeral_token(&name, "");
    let mut ws = argo.workspace(cli, config)?;
    let headers = r#"headers = ["X-Gate: open-sesame-1", "Authorization: Basic cHJveHk6cHJveHk="]"#;
    argo.configure(&ws, &format!(r#"username = "ops"; password = "{PASSWORD}"; {headers}"#))?;
    ws.trace().apply()?;
    let tokens = jwts(&ws)?;
    argo.configure(&ws, &argo.credentials())?;
    ws.destroy()?;

    let log = ws.trace_log()?;
    mentions(
        &log,
        &["/api/v1/session", &format!("{name}/roles/ci/token"), "account/deploy/token"],
    )?;
    // Sessions and ephemeral tokens are never shown to us, but they start as all tokens do.
    let header = tokens[0].split('.').next().context("not a JWT")?;
    let signatures = tokens.iter().chain([&argo.token]).filter_map(|jwt| jwt.rsplit('.').next());
    for secret in signatures.chain([header, PASSWORD, "open-sesame-1", "cHJveHk6cHJveHk"]) {
        assert_eq!(log.lines().find(|line| line.contains(secret)), None, "{secret} is logged");
    }
    Ok(())
}
