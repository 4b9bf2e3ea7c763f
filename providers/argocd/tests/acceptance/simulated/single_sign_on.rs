//! An expired token in the CLI's file, redeemed at a mock OIDC issuer.

use std::future::ready;

use interlock_sim::{Request, Server};

use super::*;

/// An issuer that gives `id_token` for any refresh token.
fn issuer(id_token: String) -> Result<Server> {
    Server::start(None, move |request: Request| {
        let url = format!("http://{}", request.header("host").unwrap_or_default());
        let tokens = json!({"id_token": id_token, "refresh_token": "second-refresh",
                            "access_token": "unused", "token_type": "Bearer"});
        ready(match request.path.as_str() {
            "/.well-known/openid-configuration" => {
                Reply::json(200, &json!({"issuer": url, "token_endpoint": format!("{url}/token")}))
            }
            "/token" => Reply::json(200, &tokens),
            _ => Reply::status(404),
        })
    })
}

#[test]
fn an_expired_token_is_redeemed_once_and_saved() -> Result<()> {
    let (sim, mut ws) = applied(Cli::Tofu, token("t", "web", ""))?;
    sim.clock().set_offset(-2 * 24 * 3600);
    let expired = sim.session("ops")?;
    sim.clock().set_offset(0);
    let fresh = sim.session("ops")?;
    let issuer = issuer(fresh.clone())?;
    let oidc = json!({"issuer": issuer.url(), "clientID": "web-ui", "cliClientID": "the-cli"});
    let settings = Reply::json(200, &json!({"url": sim.url(), "oidcConfig": oidc}));
    sim.fault("GET /api/v1/settings", usize::MAX, Fault::Reply(settings));

    let address = sim.addr();
    let yaml = format!(
        "current-context: sso
contexts:
- {{name: sso, server: '{address}', user: sso}}
servers:
- {{server: '{address}', plain-text: true}}
users:
- {{name: other, auth-token: someone-elses}}
- {{name: sso, auth-token: {expired}, refresh-token: first-refresh}}
prompts-enabled: true
"
    );
    write_cli_file(&ws.path("cli.yaml"), &yaml)?;
    provider(&ws, r#"use_local_config = true; config_path = "cli.yaml""#)?;

    let refusal = Reply::json(400, &json!({"error": "invalid_grant"}));
    issuer.fault("POST /token", 1, Fault::Reply(refusal));
    mentions(&ws.trace().plan_error()?, &["invalid_grant", "argocd login"])?;
    assert_eq!(ws.read("cli.yaml")?, yaml);

    issuer.journal().clear();
    ws.expect_no_changes()?;
    ws.expect_no_changes()?;
    let [grant] = &issuer.journal().calls("POST /token")[..] else { panic!("not redeemed once") };
    let form = ["grant_type=refresh_token", "refresh_token=first-refresh", "client_id=the-cli"];
    mentions(&grant.body, &form)?;
    let kept = [&fresh, "second-refresh", "someone-elses", "prompts-enabled"];
    mentions(&ws.read("cli.yaml")?, &kept)?;
    let log = ws.trace_log()?;
    for secret in [&expired, &fresh, "first-refresh", "second-refresh"] {
        assert!(!log.contains(secret), "{secret} is logged");
    }
    Ok(())
}
