//! TLS, root paths, headers and redirects.

use base64::prelude::BASE64_STANDARD;
use interlock_sim::argocd::{Options, PASSWORD};
use interlock_sim::{Server, Tls};

use super::*;

fn tls(sim: &Argocd, require_client_certificate: bool, root_path: &str) -> Result<Argocd> {
    let tls = Some(Tls { require_client_certificate, ..Tls::default() });
    sim.replica(Options { tls, root_path: root_path.into() })
}

#[test]
fn every_request_carries_what_a_proxy_demands() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, project("app", "") + &token("t", "web", ""))?;
    let front = tls(&sim, true, "/argo/cd")?;
    let arguments = format!(
        r#"username = "ops"
           password = "{PASSWORD}"
           user_agent = "release-bot/2"
           headers = ["X-Gate:  a:b ", "X-Gate: c", "Authorization: Basic cHJveHk="]"#
    );
    ws.write("provider.tf", front.provider_block_with(&arguments))?;
    ws.apply()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    assert!(front.journal().count(route::LOGIN) > 0);
    for call in front.journal().calls(ANY) {
        assert!(call.path.starts_with("/argo/cd/api/"), "{call:?}");
        assert_eq!(call.header_values("x-gate"), ["a:b", "c"], "{call:?}");
        assert_eq!(call.header_values("authorization"), ["Basic cHJveHk="], "{call:?}");
        assert_eq!(call.header_values("user-agent"), ["release-bot/2"], "{call:?}");
    }

    // The CLI's file can say the same.
    let (pki, address) = (front.pki().context("no TLS")?, front.addr());
    let [ca, certificate, key] = [&pki.ca_pem, &pki.client_cert_pem, &pki.client_key_pem]
        .map(|pem| BASE64_STANDARD.encode(pem));
    let yaml = format!(
        "current-context: c
contexts: [{{name: c, server: '{address}', user: u}}]
users: [{{name: u, auth-token: {}}}]
servers:
- server: {address}
  grpc-web-root-path: argo/cd
  certificate-authority-data: {ca}
  client-certificate-data: {certificate}
  client-certificate-key-data: {key}
",
        sim.session("ops")?
    );
    write_cli_file(&ws.path("../home/cli.yaml"), &yaml)?;
    provider(&ws, r#"use_local_config = true; config_path = "~/cli.yaml""#)?;
    ws.expect_no_changes()?;

    for (name, pem) in
        [("ca", &pki.ca_pem), ("cert", &pki.client_cert_pem), ("key", &pki.client_key_pem)]
    {
        ws.write(format!("../home/{name}"), pem)?;
    }
    let files = r#"cert_file = "~/ca"; client_cert_file = "~/cert"; client_cert_key = "~/key""#;
    provider(
        &ws,
        &format!(r#"server_addr = "HTTPS://{address}/argo/cd"; {files}; {}"#, session(&sim)?),
    )?;
    ws.expect_no_changes()
}

#[test]
fn a_mismatch_with_the_server_names_the_setting_to_change() -> Result<()> {
    let (sim, mut ws) = applied(Cli::Tofu, token("t", "web", ""))?;
    let (secure, strict, nested) =
        (tls(&sim, false, "")?, tls(&sim, true, "")?, tls(&sim, false, "/argo")?);
    let session = session(&sim)?;
    let at =
        |server: &Argocd, more| format!(r#"server_addr = "{}"; {session}; {more}"#, server.addr());
    let cases: [(String, &[&str]); 5] = [
        (at(&sim, ""), &["plain_text"]),
        (at(&secure, "plain_text = true"), &["plain_text"]),
        (at(&secure, ""), &["cert_file", "insecure"]),
        (at(&strict, "insecure = true"), &["client_cert_file"]),
        (at(&nested, "insecure = true"), &["404", "grpc_web_root_path"]),
    ];
    for (arguments, phrases) in cases {
        provider(&ws, &arguments)?;
        mentions(&ws.plan_error().context(arguments.clone())?, phrases).context(arguments)?;
    }

    provider(&ws, &format!(r#"server_addr = "https://{}/argo/"; {session}"#, nested.addr()))?;
    ws.env("ARGOCD_INSECURE", "T").expect_no_changes()?;
    mentions(&ws.env("ARGOCD_INSECURE", "yes").plan_error()?, &["cert_file", "insecure"])?;

    // The variable does not turn off the check that the block asks for.
    ws.write("other.pem", interlock_services::pki::Authority::new()?.pem())?;
    provider(&ws, &at(&secure, r#"cert_file = "other.pem""#))?;
    mentions(&ws.env("ARGOCD_INSECURE", "true").plan_error()?, &["certificate", "cert_file"])?;
    provider(&ws, &format!(r#"cert_file = "other.pem"; {session}"#))?;
    ws.env("ARGOCD_SERVER", format!("http://{}", sim.addr()));
    mentions(&ws.plan_error()?, &["ARGOCD_SERVER says http://"])
}

#[test]
fn a_redirect_is_reported_and_not_followed() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, token("t", "web", ""))?;
    let elsewhere = Server::start(None, |_| async { Reply::status(200) })?;
    let redirect = Reply::status(302).header("Location", &format!("{}/login", elsewhere.url()));
    sim.fault(route::GET_PROJECT, 1, Fault::Reply(redirect));
    mentions(&ws.plan_error()?, &["302", &elsewhere.url()])?;
    assert_eq!(elsewhere.journal().connections(), 0);
    Ok(())
}
