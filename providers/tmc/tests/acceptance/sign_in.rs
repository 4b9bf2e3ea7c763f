//! Both sign-ins, and the one TLS and proxy set-up that they share with the API.

use interlock_services::pki::Authority;
use interlock_sim::tmc::{API_TOKEN, HOST, PASSWORD, USERNAME};

use super::*;

fn groups() -> String {
    (0..8).map(|index| group(&format!("g{index}"))).collect()
}

#[test]
fn a_refused_password_or_token_is_tried_once() -> Result<()> {
    for (mode, secret, argument) in [
        (Mode::SelfManaged, PASSWORD, "`password`"),
        (Mode::Saas, API_TOKEN, "`vmw_cloud_api_token`"),
    ] {
        let tmc = Service::start()?;
        let ws = tmc.workspace(Cli::Terraform, groups())?;
        ws.write("provider.tf", tmc.provider_block(mode).replace(secret, "mistyped"))?;
        let errors = ws.apply_error()?;
        mentions(&errors, &["Cannot sign in", argument])?;
        assert!(!errors.contains("mistyped"));
        // Once by the plan, and once by the apply.
        assert_eq!((tmc.sign_ins(), tmc.journal().count(route::API)), (2, 0));
    }
    Ok(())
}

#[test]
fn every_verb_renews_a_rejected_token_in_both_modes() -> Result<()> {
    for mode in [Mode::Saas, Mode::SelfManaged] {
        let tmc = Service::start()?;
        let mut ws = tmc.workspace(Cli::Tofu, cluster("c").hcl())?;
        ws.trace().write("provider.tf", tmc.provider_block(mode))?;
        let expired = Fault::Reply(error_reply(401, 16, "could not extract auth context"));
        let routes = [
            route::CREATE_CLUSTER,
            route::GET_KUBECONFIG,
            route::UPDATE_CLUSTER,
            route::DELETE_CLUSTER,
        ];
        let faults = routes.map(|route| tmc.fault(route, 1, expired.clone()));
        ws.apply()?;
        ws.config(cluster("c").with(r#"meta { description = "New" }"#).hcl())?;
        ws.apply()?;
        ws.destroy()?;
        assert_eq!(faults.map(|fault| fault.hits()), [1; 4]);
        for route in routes {
            let calls = tmc.journal().calls(route);
            assert_ne!(calls[0].header("authorization"), calls[1].header("authorization"));
        }
        tmc.expect_hidden(&ws.trace_log()?, &[API_TOKEN, PASSWORD].map(str::to_owned));
    }
    Ok(())
}

#[test]
fn a_dropped_sign_in_is_tried_again_with_a_new_code() -> Result<()> {
    let tmc = Service::start()?;
    let faults = [
        tmc.fault(route::AUTHORIZE, 1, Fault::Disconnect),
        tmc.fault(route::AUTHORIZE, 1, Fault::Reply(Reply::text(502, "LDAP is down"))),
        tmc.fault(route::TOKEN, 1, Fault::LoseReply),
    ];
    tmc.workspace(Cli::Terraform, groups())?.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1; 3]);
    assert_eq!((tmc.sign_ins(), tmc.names(Kind::Group).len()), (3, 9));
    Ok(())
}

#[test]
fn variables_tls_and_the_proxy_reach_every_call() -> Result<()> {
    let tmc = Service::around(Tmc::start_with_client_certificates()?)?;
    let pki = tmc.pki().context("no TLS")?;
    let mut ws = tmc.workspace(Cli::Tofu, data("cluster_group", "default", ""))?;
    let host = format!("{HOST}:{}", tmc.addr().port());
    ws.env("TMC_ENDPOINT", format!("http://{host}/")).env("PROJECT_ID", "project-7");
    ws.env("OIDC_ISSUER", &host).env("VMW_CLOUD_ENDPOINT", &host).env("CA_FILE", &pki.ca_file);
    ws.env("TMC_SM_USERNAME", USERNAME).env("TMC_SM_PASSWORD", PASSWORD);
    ws.env("CLIENT_AUTH_CERT", &pki.client_cert_pem).env("CLIENT_AUTH_KEY", &pki.client_key_pem);
    ws.write("provider.tf", provider("self_managed {}"))?;
    ws.plan()?;
    ws.write("provider.tf", "")?;
    ws.env("VMW_CLOUD_API_TOKEN", API_TOKEN).plan()?;
    assert_eq!(
        [route::TOKEN, route::CLOUD_SIGN_IN].map(|route| tmc.journal().count(route)),
        [1; 2]
    );
    assert_eq!(tmc.proxy.hosts(), [HOST]);
    for call in tmc.journal().calls(route::API) {
        assert_eq!(call.header("x-project-id"), Some("project-7"));
        assert_eq!(call.header("x-client-name"), Some("tmc-terraform-provider"));
    }

    // The system's roots count only while no CA is given.
    ws.env_remove("CA_FILE").env("SSL_CERT_FILE", &pki.ca_file);
    if cfg!(target_os = "linux") {
        ws.plan()?;
    }
    tmc.journal().clear();
    mentions(&ws.env("CA_CERT", Authority::new()?.pem()).plan_error()?, &["`ca_cert`"])?;
    assert_eq!(tmc.journal().count(ANY), 0);
    ws.env("INSECURE_ALLOW_UNVERIFIED_SSL", "true").plan()?;
    Ok(())
}

#[test]
fn no_variable_overrides_or_weakens_the_block() -> Result<()> {
    let tmc = Service::around(Tmc::start_with_client_certificates()?)?;
    let pki = tmc.pki().context("no TLS")?;
    let mut ws = tmc.workspace(Cli::Terraform, data("cluster_group", "default", ""))?;
    let stranger = Authority::new()?.pem().to_owned();
    ws.write("stranger.pem", &stranger)?;
    ws.write("ca.pem", &pki.ca_pem)?;
    ws.write("client.pem", &pki.client_cert_pem)?;
    ws.write("client.key", &pki.client_key_pem)?;
    ws.env("INSECURE_ALLOW_UNVERIFIED_SSL", "true").env("VMW_CLOUD_API_TOKEN", "stray");
    ws.env("CA_CERT", &stranger).env("CLIENT_AUTH_CERT", "junk").env("CLIENT_AUTH_KEY", "junk");
    for variable in ["CA_FILE", "CLIENT_AUTH_CERT_FILE", "CLIENT_AUTH_KEY_FILE"] {
        ws.env(variable, "absent.pem");
    }
    let host = tmc.addr();
    let files = format!(
        r#"endpoint = "{host}"; ca_file = "ca.pem"
           client_auth_cert_file = "client.pem"; client_auth_key_file = "client.key"
           self_managed {{ oidc_issuer = "{host}"; username = "{USERNAME}"; password = "{PASSWORD}" }}"#
    );
    let texts = files
        .replace(r#"ca_file = "ca.pem""#, r#"ca_cert = file("ca.pem")"#)
        .replace(r#"_file = "client.pem""#, r#" = file("client.pem")"#)
        .replace(r#"_file = "client.key""#, r#" = file("client.key")"#);
    for arguments in [files, texts] {
        ws.write("provider.tf", provider(&arguments))?;
        ws.plan()?;
        tmc.journal().clear();
        ws.write("provider.tf", provider(&arguments.replace("ca.pem", "stranger.pem")))?;
        mentions(&ws.plan_error()?, &["certificate"])?;
        assert_eq!(tmc.journal().count(ANY), 0);
    }
    Ok(())
}
