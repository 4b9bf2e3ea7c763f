//! Where the provider's address and credentials come from.

use interlock_sim::argocd::PASSWORD;
use interlock_test::{both_clis, mentions};

use super::*;

both_clis!(credentials_may_be_unknown_until_apply);

/// A workspace whose every plan must read a project, and so must be signed in.
fn reader(argo: &Argo, cli: Cli) -> Result<Workspace> {
    argo.applied(cli, project(&unique("reader"), ""))
}

#[test]
fn a_variable_only_fills_in_what_the_block_leaves_open() -> Result<()> {
    let argo = Argo::start()?;
    let mut ws = reader(&argo, Cli::Terraform)?;
    provider(&ws, "plain_text = true")?;
    ws.env("ARGOCD_SERVER", &argo.address).env("ARGOCD_AUTH_USERNAME", "ops");
    ws.env("ARGOCD_AUTH_PASSWORD", PASSWORD).expect_no_changes()?;

    ws.env("ARGOCD_AUTH_TOKEN", "not-a-token");
    mentions(&ws.plan_error()?, &["401", "ARGOCD_AUTH_TOKEN"])?;

    // The block says who signs in, and a variable may still hold that user's password.
    provider(&ws, r#"plain_text = true; username = "ops""#)?;
    ws.expect_no_changes()?;

    // A scheme stands for `plain_text`, and a token is often read from a file with its newline.
    let arguments = format!(
        r#"server_addr = "http://{}"; auth_token = "{}\n"; grpc_web = true"#,
        argo.address, argo.token
    );
    provider(&ws, &arguments)?;
    ws.env("ARGOCD_SERVER", format!("127.0.0.1:{}", interlock_test::free_port()?));
    ws.expect_no_changes()
}

#[test]
fn a_proxy_may_have_the_authorization_header() -> Result<()> {
    let argo = Argo::start()?;
    let ws = reader(&argo, Cli::Tofu)?;
    let headers = r#"headers = ["Authorization: Basic cHJveHk6cHJveHk="]"#;
    argo.configure(&ws, &format!(r#"username = "ops"; password = "{PASSWORD}"; {headers}"#))?;
    ws.expect_no_changes()
}

#[test]
fn the_clis_file_gives_the_address_and_token() -> Result<()> {
    let argo = Argo::start()?;
    let mut ws = reader(&argo, Cli::Tofu)?;
    let Argo { address, token, .. } = &argo;
    let yaml = format!(
        "current-context: good
contexts:
- {{name: stale, server: '{address}', user: stale}}
- {{name: good, server: '{address}', user: good}}
servers:
- server: {address}
  plain-text: true
users:
- {{name: stale, auth-token: not-a-token}}
- {{name: good, auth-token: {token}}}
"
    );
    let (home, file) = (ws.path("home"), ws.path("home/.config/argocd/config"));
    write_cli_file(&file, &yaml)?;
    provider(&ws, "use_local_config = true")?;
    ws.env("HOME", home).env("APPDATA", "").expect_no_changes()?;

    let moved = ws.path("elsewhere.yaml");
    std::fs::rename(file, &moved)?;
    ws.env("ARGOCD_CONFIG_PATH", &moved).expect_no_changes()?;

    mentions(
        &ws.env("ARGOCD_CONTEXT", "stale").plan_error()?,
        &["401", "stale", "elsewhere.yaml"],
    )?;
    mentions(&ws.env("ARGOCD_CONTEXT", "absent").plan_error()?, &["absent", "elsewhere.yaml"])?;

    // No variable sends the context's token elsewhere, or takes its place.
    let decoy =
        interlock_sim::Server::start(None, |_| async { interlock_sim::Reply::status(404) })?;
    provider(&ws, r#"use_local_config = true; context = "good""#)?;
    ws.env("ARGOCD_AUTH_TOKEN", "not-a-token").env("ARGOCD_SERVER", decoy.url());
    ws.expect_no_changes()?;
    assert_eq!(decoy.journal().connections(), 0);

    write_cli_file(&moved, &yaml.replace("not-a-token", "!!int swordfish"))?;
    let errors = ws.plan_error()?;
    mentions(&errors, &["elsewhere.yaml", "not valid YAML"])?;
    assert!(!errors.contains("swordfish"), "{errors}");
    write_cli_file(&moved, &yaml)?;

    #[cfg(unix)]
    std::fs::set_permissions(&moved, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    #[cfg(unix)]
    mentions(&ws.env_remove("ARGOCD_AUTH_TOKEN").plan_error()?, &["elsewhere.yaml", "600"])?;
    Ok(())
}

#[test]
fn a_key_in_the_place_of_a_path_is_never_shown() -> Result<()> {
    let argo = Argo::start()?;
    let mut ws = reader(&argo, Cli::Terraform)?;
    ws.trace();
    let body = "MC4CAQAwBQYDK2VwBCIEIHRoaXMgaXMgbm90IGEga2V5IG9mIGFueW9uZSdz";
    let pem = format!(r"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n");
    let server = format!(r#"server_addr = "{}"; {}"#, argo.address, argo.credentials());
    for (name, arguments) in [
        (
            "client_cert_key",
            format!(r#"{server}; client_cert_file = "main.tf"; client_cert_key = "{pem}""#),
        ),
        ("cert_file", format!(r#"{server}; cert_file = "{body}""#)),
        ("config_path", format!(r#"use_local_config = true; config_path = "auth-token: {body}""#)),
    ] {
        provider(&ws, &arguments)?;
        let shown = ws.expect_failure(&["plan", "-no-color"])?;
        mentions(&shown, &[name, "names no file"])?;
        assert!(!(shown + &ws.trace_log()?).contains(body), "{name}");
    }
    Ok(())
}

fn credentials_may_be_unknown_until_apply(cli: Cli) -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("unknown", &["ci"])?;
    let config = |round: u8| {
        let source = format!(r#"input = "{}"; triggers_replace = {round}"#, argo.token);
        resource("terraform_data", "token", &source) + &token("t", &name, "")
    };
    let ws = argo.workspace(cli, config(1))?;
    argo.configure(&ws, "auth_token = terraform_data.token.output")?;
    ws.apply()?;
    let tokens = argo.agreed_tokens(&ws, &[&name])?;

    // Now there is a token to refresh, and no way to. It must be neither dropped nor an error.
    ws.config(config(2))?;
    assert_eq!(ws.plan()?.actions(), [("terraform_data.token", "replace")]);
    ws.apply()?;
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?, tokens);
    Ok(())
}
