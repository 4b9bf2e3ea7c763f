//! Naming a cluster, and proving who asks.

use interlock_services::pki::Authority;
use interlock_test::free_port;

use super::*;

const TRUST: &str = "cluster_ca_certificate = file(\"ca.crt\")";

/// A ConfigMap called `label`, under a provider configuration of its own.
pub(super) fn connect(site: &Site, label: &str, arguments: &str) -> Result<()> {
    let provider = block("provider \"kustomization\"", &format!("alias = {label:?}; {arguments}"));
    site.ws.write(format!("{label}-provider.tf"), provider)?;
    site.declare(&config_map(label, json!({})), &format!("provider = kustomization.{label}"))
}

fn host(site: &Site) -> Result<String> {
    site.ws.write("ca.crt", site.plane.pem("ca.crt")?)?;
    Ok(format!("host = \"https://127.0.0.1:{}\"", site.plane.port()))
}

fn exec(command: &str) -> String {
    format!("exec {{ api_version = \"client.authentication.k8s.io/v1\"; command = {command} }}")
}

#[test]
fn each_way_to_connect_reaches_the_cluster() -> Result<()> {
    let mut site = Site::new("connection")?;
    let (host, token, kubeconfig) = (host(&site)?, site.token()?, site.kubeconfig()?);
    // An argument must beat this.
    site.ws.env("KUBECONFIG_PATH", "no-such-file");
    site.ws.write("../home/config", format!("\u{feff}{kubeconfig:#}").replace('\n', "\r\n"))?;
    site.ws
        .write("elsewhere", with(&kubeconfig, json!({"current-context": "other"})).to_string())?;
    for name in ["signer.crt", "signer.key"] {
        site.ws.write(name, site.plane.pem(name)?)?;
    }
    let grant = ["create", "rolebinding", "client", "--clusterrole=cluster-admin", "--user=client"];
    site.plane.kubectl(&[&grant[..], &["--namespace=connection"]].concat())?;
    // Its first token is one that the server rejects.
    let credential = r#"{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}"#;
    let login =
        format!("[ -e \"$1\" ] || TOKEN=stale\ntouch \"$1\"\nprintf '{credential}' \"$TOKEN\"");
    script(&site.ws, "login", &login)?;
    let login = exec(&format!("\"./login\"; args = [\"has run\"]; env = {{TOKEN = {token:?}}}"));
    let ways = [
        ("path", "kubeconfig_path = \"~/config\"".to_owned()),
        ("raw", "kubeconfig_raw = file(\"elsewhere\"); context = \"loopback\"".to_owned()),
        ("token", format!("{host}; {TRUST}; token = {token:?}; tls_server_name = \"localhost\"")),
        ("insecure", format!("{host}; insecure = true; token = {token:?}")),
        (
            "certificate",
            format!(
                "{host}; {TRUST}; client_certificate = file(\"signer.crt\"); client_key = file(\"signer.key\")"
            ),
        ),
        ("program", format!("{host}; {TRUST}; {login}")),
    ];
    ways.iter().try_for_each(|(label, arguments)| connect(&site, label, arguments))?;
    assert_eq!(site.apply()?.warnings(), "");
    ways.iter().try_for_each(|(label, _)| site.uid(&config_map(label, json!({}))).map(drop))
}

#[test]
fn a_connection_that_cannot_work_gives_its_cause() -> Result<()> {
    let mut site = Site::new("refused")?;
    let (host, kubeconfig) = (host(&site)?, site.plane.kubeconfig());
    let token = format!("token = {:?}", site.token()?);
    site.ws.env_remove("KUBECONFIG_PATH").env("KUBECONFIG", &kubeconfig);
    site.ws.write("../home/.kube/config", fs::read(&kubeconfig)?)?;
    site.ws.write("stranger.crt", Authority::new()?.pem())?;
    site.ws.write("torn", "users: [{token: swordfish")?;
    script(&site.ws, "login", "echo 'please log in' >&2\nexit 3")?;
    let cases: [(&str, String, &[&str]); _] = [
        ("nothing", String::new(), &["has no cluster", "kubeconfig_path"]),
        ("missing", "kubeconfig_path = \"no-such-file\"".into(), &["no-such-file"]),
        ("torn", "kubeconfig_raw = file(\"torn\")".into(), &["not a valid kubeconfig"]),
        (
            "context",
            format!("kubeconfig_path = {kubeconfig:?}; context = \"prod\""),
            &["prod", "loopback"],
        ),
        ("podless", "kubeconfig_incluster = true".into(), &["inside a Kubernetes pod"]),
        ("podhost", format!("kubeconfig_incluster = true; {host}"), &["and `host` cannot"]),
        ("podtrust", format!("kubeconfig_incluster = true; {TRUST}"), &["cannot be used together"]),
        ("clear", format!("{}; {TRUST}", host.replace("https", "http")), &["with http://"]),
        ("inline", "kubeconfig_path = file(\"torn\")".into(), &["names no file"]),
        ("rejected", format!("{host}; {TRUST}; token = \"swordfish\""), &["401", "credentials"]),
        (
            "basic",
            format!("{host}; {TRUST}; username = \"me\"; password = \"swordfish\""),
            &["401"],
        ),
        (
            "untrusted",
            format!("{host}; {token}; cluster_ca_certificate = file(\"stranger.crt\")"),
            &["TLS", "certificate"],
        ),
        (
            "misnamed",
            format!("{host}; {token}; {TRUST}; tls_server_name = \"other.test\""),
            &["TLS", "other.test"],
        ),
        ("program", format!("{host}; {TRUST}; {}", exec("\"./login\"")), &["please log in"]),
    ];
    cases.iter().try_for_each(|(label, arguments, _)| connect(&site, label, arguments))?;
    let errors = site.ws.plan_error()?;
    for (label, _, phrases) in &cases {
        expect_about(
            &errors,
            label,
            &[phrases, &[format!("_/ConfigMap/refused/{label}").as_str()][..]].concat(),
        )?;
        site.undeclare(label)?;
        site.undeclare(&format!("{label}-provider"))?;
    }
    omits(&errors, &["swordfish"]);

    connect(&site, "closed", &format!("host = \"http://127.0.0.1:{}\"", free_port()?))?;
    expect_about(
        &site.ws.apply_error()?,
        "closed",
        &["_/ConfigMap/refused/closed", "Connection refused"],
    )?;
    assert_eq!(site.ws.state()?.addresses(), [""; 0]);
    Ok(())
}

#[test]
fn a_cluster_that_is_unknown_until_apply_gets_no_request_before() -> Result<()> {
    let site = Site::new("later")?;
    let relay = site.relay()?;
    let cluster = |generation: u8| {
        let arguments = format!("input = {:?}; triggers_replace = {generation}", relay.url());
        site.ws.config(block("resource \"terraform_data\" \"cluster\"", &arguments))
    };
    site.provider(&format!("host = terraform_data.cluster.output; token = {:?}", site.token()?))?;
    for (generation, name) in [(1, "first"), (2, "second")] {
        let map = config_map(name, json!({}));
        cluster(generation)?;
        site.declare(&map, "")?;
        let plan = site.ws.plan()?;
        assert_eq!((planned(&plan, "create"), plan.actions().len()), (vec![name], 2));
        assert_eq!(relay.take(), [""; 0]);
        site.apply()?;
        site.uid(&map)?;
        assert_ne!(relay.take(), [""; 0]);
    }
    Ok(())
}

#[test]
fn a_program_runs_again_only_when_its_credential_has_expired() -> Result<()> {
    let site = Site::new("expiry")?;
    let (host, token) = (host(&site)?, site.token()?);
    let credential = r#"{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s","expirationTimestamp":"%s-01-01T00:00:00Z"}}"#;
    let login = format!("echo ran >> \"$1\"\nprintf '{credential}' {token} \"$2\"");
    script(&site.ws, "login", &login)?;
    for (label, year) in [("lasting", 2999), ("expired", 2001)] {
        let login = exec(&format!("\"./login\"; args = [\"{label}.runs\", \"{year}\"]"));
        connect(&site, label, &format!("{host}; {TRUST}; {login}"))?;
    }
    site.declare(
        &config_map("later", json!({})),
        &format!("provider = kustomization.expired; depends_on = [{}]", "terraform_data.pause"),
    )?;
    let pause = format!(
        "depends_on = [{}]; provisioner \"local-exec\" {{ command = \"sleep 0.3\" }}",
        address("expired")
    );
    site.ws.config(block("resource \"terraform_data\" \"pause\"", &pause))?;
    site.apply()?;
    let runs = |label| anyhow::Ok(site.ws.read(format!("{label}.runs"))?.lines().count());
    // The plan and the apply are a process each.
    assert_eq!(runs("lasting")?, 2);
    assert!(runs("expired")? > 2);
    site.uid(&config_map("expired", json!({}))).map(drop)
}
