//! Kubeconfigs, with the real kubectl as the oracle.
//!
//! No user here has any rights, so the server's refusal says whom it took each client for.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use interlock_kube::{Cluster, Connection, Pod, Source, Status};
use interlock_sim::{Reply, Server};

use super::*;

const ROBOT: &str = "robot";

/// A cluster, and the credentials that its kubeconfigs can hold.
pub struct Kit {
    pub(super) site: Site,
    pub token: String,
}

impl Kit {
    pub fn new(namespace: &'static str) -> Result<Self> {
        let site = Site::new(namespace)?;
        site.create(&new("v1", "ServiceAccount", ROBOT, json!({})))?;
        let issued = site.plane.kubectl(&["create", "token", ROBOT, "--namespace", namespace])?;
        for name in ["ca.crt", "signer.crt", "signer-v1.crt", "signer.key"] {
            site.ws.write(format!("files/{name}"), site.plane.pem(name)?)?;
        }
        site.ws.write("files/token", &issued.stdout)?;
        Ok(Self { site, token: issued.stdout.trim().to_owned() })
    }

    pub fn robot(&self) -> String {
        format!("system:serviceaccount:{}:{ROBOT}", self.site.namespace)
    }

    fn encoded(&self, name: &str) -> Result<String> {
        Ok(BASE64_STANDARD.encode(self.site.plane.pem(name)?))
    }

    pub fn server(&self) -> Value {
        json!({"server": format!("https://127.0.0.1:{}", self.site.plane.port()), "certificate-authority": "ca.crt"})
    }

    /// Saves `text` beside the files that it names, with a provider and a resource that use it.
    pub fn add(&self, label: &str, text: impl AsRef<[u8]>) -> Result<()> {
        self.site.ws.write(format!("files/{label}"), text)?;
        super::connection::connect(
            &self.site,
            label,
            &format!("kubeconfig_path = \"files/{label}\""),
        )
    }

    /// Whom the server takes kubectl for, if it gets that far.
    pub fn kubectl_user(&self, label: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let file = self.site.ws.path(format!("files/{label}"));
        let output = self.site.plane.try_kubectl(
            file.as_os_str(),
            variables,
            &["get", "--raw=/api/v1/namespaces/default/configmaps/a"],
        )?;
        Ok(user_in(&output.stderr))
    }

    /// The plan's errors.
    pub fn plan(&self) -> Result<String> {
        self.site.ws.plan_error()
    }
}

pub fn kubeconfig(server: Value, user: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
        "clusters": [{"name": "main", "cluster": server}],
        "users": [{"name": "main", "user": user}],
    })
}

fn user_in(refusal: &str) -> Option<String> {
    Some(refusal.split_once("User \"")?.1.split_once('"')?.0.to_owned())
}

pub fn our_user(errors: &str, label: &str) -> Option<String> {
    errors.lines().find(|line| line.starts_with(&format!("{}:", address(label)))).and_then(user_in)
}

fn plugin(command: &str) -> Value {
    json!({"apiVersion": "client.authentication.k8s.io/v1", "command": command, "interactiveMode": "IfAvailable"})
}

fn printing(status: Value) -> String {
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status});
    format!("cat <<'END'\n{credential}\nEND")
}

/// Each way to name and trust the server.
fn servers(kit: &Kit) -> Result<Vec<Value>> {
    let inline = kit.encoded("ca.crt")?;
    let wrapped =
        inline.as_bytes().chunks(64).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n");
    let port = kit.site.plane.port();
    let without_file =
        |fields| with(&with(&kit.server(), json!({"certificate-authority": null})), fields);
    Ok(vec![
        with(
            &kit.server(),
            json!({"certificate-authority-data": "", "proxy-url": "", "tls-server-name": ""}),
        ),
        with(&kit.server(), json!({"server": format!("HTTPS://localhost:{port}/")})),
        with(&kit.server(), json!({"tls-server-name": "localhost"})),
        without_file(json!({"certificate-authority-data": inline, "certificate-authority": ""})),
        without_file(json!({"certificate-authority-data": wrapped})),
        without_file(json!({"certificate-authority-data": kit.encoded("server.crt")?})),
        without_file(json!({"certificate-authority-data": "", "insecure-skip-tls-verify": true})),
    ])
}

/// Each way to prove who asks.
fn users(kit: &Kit) -> Result<Vec<Value>> {
    let ws = &kit.site.ws;
    let token = &kit.token;
    let pem = |name| kit.site.plane.pem(name);
    script(
        ws,
        "files/with-blanks",
        &printing(json!({"token": token, "clientCertificateData": "", "clientKeyData": ""})),
    )?;
    script(
        ws,
        "files/with-certificate",
        &printing(
            json!({"clientCertificateData": pem("signer.crt")?, "clientKeyData": pem("signer.key")?}),
        ),
    )?;
    let informed =
        "case \"$KUBERNETES_EXEC_INFO\" in *'\"audience\":\"shop\"'*) ;; *) exit 1 ;; esac";
    script(ws, "files/informed", &format!("{informed}\n{}", printing(json!({"token": token}))))?;
    Ok(vec![
        json!({"tokenFile": "token"}),
        json!({"tokenFile": "token", "token": "stale"}),
        json!({"tokenFile": "no-such-file", "token": token}),
        json!({"token": token, "client-certificate-data": "", "client-key-data": ""}),
        json!({"token": token, "username": "", "password": "", "exec": null}),
        json!({"token": token, "exec": plugin("false")}),
        json!({"client-certificate": "signer.crt", "client-key": "signer.key"}),
        json!({"client-certificate-data": kit.encoded("signer-v1.crt")?, "client-key-data": kit.encoded("signer.key")?}),
        json!({"exec": plugin("./with-blanks")}),
        json!({"exec": plugin("./with-certificate")}),
        json!({"exec": with(&plugin("./informed"), json!({"provideClusterInfo": true}))}),
        json!({"auth-provider": {"name": "oidc", "config": {"id-token": token, "client-id": "a", "idp-issuer-url": "https://127.0.0.1:1"}}}),
        json!({"token": kit.site.token()?, "as": "ann", "as-uid": "7", "as-groups": ["dev"], "as-user-extra": {"example.com/team": ["shop"]}}),
    ])
}

/// `config` with what real files also hold, and as editors save them.
fn saved(mut config: Value, random: &mut Rng) -> String {
    let unused = [
        (
            "users",
            json!({"name": "old", "user": {"auth-provider": {"name": "gcp", "config": null}}}),
        ),
        ("users", json!({"name": "empty", "user": null})),
        ("contexts", json!({"name": "half", "context": {"user": "old"}})),
        (
            "clusters",
            json!({"name": "gone", "cluster": {"server": "", "certificate-authority": "lost.crt"}}),
        ),
    ];
    for (list, entry) in unused {
        if let Some(entries) = config[list].as_array_mut().filter(|_| random.bool()) {
            entries.insert(random.usize(..=entries.len()), entry);
        }
    }
    let extension =
        json!({"name": "client.authentication.k8s.io/exec", "extension": {"audience": "shop"}});
    for entry in config["clusters"].as_array_mut().into_iter().flatten() {
        entry["cluster"]["extensions"] = json!([extension]);
    }
    let members = config.as_object().into_iter().flatten();
    let yaml: String = members.map(|(name, value)| format!("{name}: {value} # a note\n")).collect();
    match random.u8(..4) {
        0 => format!("{config:#}").replace("  ", "\t"),
        1 => format!("\u{feff}---\n{yaml}").replace('\n', "\r\n"),
        2 => format!("preferences: {{}}\n{}", yaml.replace(":true", ": yes")),
        _ => format!("{yaml}---\n"),
    }
}

#[test]
fn what_kubectl_connects_with_we_connect_with_as_the_same_user() -> Result<()> {
    let kit = Kit::new("kubeconfigs")?;
    let (servers, users) = (servers(&kit)?, users(&kit)?);
    let mut random = Rng::with_seed(14);
    let mut labels = Vec::new();
    for (number, user) in users.iter().cycle().take(2 * users.len()).enumerate() {
        let label = format!("case-{number}");
        kit.add(
            &label,
            saved(kubeconfig(servers[number % servers.len()].clone(), user.clone()), &mut random),
        )?;
        labels.push(label);
    }
    let token = json!({"token": kit.token});
    let refused = [
        ("contradictory", with(&kit.server(), json!({"insecure-skip-tls-verify": true}))),
        ("misnamed", with(&kit.server(), json!({"tls-server-name": "other.test"}))),
        ("untrusted", with(&kit.server(), json!({"certificate-authority": "signer.crt"}))),
    ];
    for (label, server) in &refused {
        kit.add(label, kubeconfig(server.clone(), token.clone()).to_string())?;
    }
    let relay = Relay::start(&kit.site.plane)?;
    kit.add("clear", kubeconfig(json!({"server": relay.url()}), token).to_string())?;

    let errors = kit.plan()?;
    for label in &labels {
        let expected = kit.kubectl_user(label, &[])?;
        assert!(expected.is_some(), "kubectl refuses {label}");
        assert_eq!(our_user(&errors, label), expected, "{label}: {errors}");
    }
    for label in refused.map(|(label, _)| label).into_iter().chain(["clear"]) {
        assert_eq!(kit.kubectl_user(label, &[])?, None, "{label}");
        assert_eq!(our_user(&errors, label), None, "{label}");
        expect_about(&errors, label, &["Cannot plan"])?;
    }
    omits(&errors, &[&kit.token]);
    Ok(())
}

#[test]
fn a_rotated_oidc_token_is_saved_for_kubectl() -> Result<()> {
    let kit = Kit::new("oidc")?;
    let id_token = kit.token.clone();
    let issuer = Server::start(Some(&interlock_sim::Tls::default()), move |request| {
        let host = request.header("host").unwrap_or_default();
        let reply = match request.target().as_str() {
            "/.well-known/openid-configuration" => Reply::json(
                200,
                &json!({"token_endpoint": format!("https://{host}/token?tenant=1")}),
            ),
            "/token?tenant=1" if request.body.contains("refresh_token=first&client_id=cli") => {
                Reply::json(200, &json!({"id_token": id_token, "refresh_token": "second"}))
            }
            _ => Reply::json(400, &json!({"error": "invalid_grant"})),
        };
        std::future::ready(reply)
    })?;
    kit.site.ws.write("files/issuer.crt", &issuer.pki().context("no TLS")?.ca_pem)?;
    let config = json!({
        "id-token": format!("e30.{}.c2ln", BASE64_STANDARD.encode(r#"{"exp":1000}"#)),
        "refresh-token": "first",
        "client-id": "cli",
        "idp-issuer-url": issuer.url(),
        "idp-certificate-authority": kit.site.ws.path("files/issuer.crt"),
    });
    let user = json!({"auth-provider": {"name": "oidc", "config": config}});
    kit.add("oidc", format!("# The first cluster.\n{:#}", kubeconfig(kit.server(), user)))?;
    super::connection::connect(&kit.site, "twin", "kubeconfig_path = \"files/oidc\"")?;

    let errors = kit.plan()?;
    for user in
        [our_user(&errors, "oidc"), our_user(&errors, "twin"), kit.kubectl_user("oidc", &[])?]
    {
        assert_eq!(user, Some(kit.robot()), "{errors}");
    }
    assert_eq!(issuer.journal().calls("POST /token").len(), 1);
    mentions(
        &kit.site.ws.read("files/oidc")?,
        &["# The first cluster.", r#""refresh-token": "second""#],
    )
}

#[test]
fn a_plugin_prompts_on_the_terminal() -> Result<()> {
    let kit = Kit::new("prompt")?;
    let answer = printing(json!({"token": kit.token}));
    script(
        &kit.site.ws,
        "files/ask",
        &format!(
            "printf 'One-time code: ' >&2\nread code\n[ \"$code\" = 4711 ] || exit 1\n{answer}"
        ),
    )?;
    kit.add("prompt", kubeconfig(kit.server(), json!({"exec": plugin("./ask")})).to_string())?;
    let screen = kit.site.ws.run_in_terminal("plan", "4711")?.text();
    mentions(&screen, &["One-time code:", &kit.robot()])
}

/// Whom the server takes the library's client for. It cannot be given a pod's files otherwise.
fn library_user(connection: Connection) -> Result<Option<String>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let cluster = Cluster::new(connection);
    let refusal = runtime.block_on(async {
        cluster.get(&["api", "v1", "secrets"]).send(&interlock::Cx::for_test().0).await.err()
    });
    Ok(refusal.as_ref().and_then(Status::of).and_then(|status| user_in(&status.message)))
}

#[test]
fn a_pod_connects_as_its_service_account() -> Result<()> {
    let kit = Kit::new("in-cluster")?;
    let service = Some(("127.0.0.1".to_owned(), kit.site.plane.port().to_string()));
    let source = Source::InCluster(Pod { service, account: kit.site.ws.path("files") });
    assert_eq!(library_user(Connection { source, ..Connection::default() })?, Some(kit.robot()));
    Ok(())
}
