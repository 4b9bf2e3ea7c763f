//! Port forwarding, through the real API server to a simulated kubelet.

mod cluster;

use base64::prelude::BASE64_STANDARD;
use interlock_sim::argocd::{Options, PASSWORD, USERNAME};
use interlock_sim::{Proxy, Tls};

use self::cluster::Cluster;
use super::*;

const CLIS: [Cli; 2] = [Cli::Terraform, Cli::Tofu];

fn with_tls() -> Options {
    Options { tls: Some(Tls::default()), ..Options::default() }
}

fn login() -> String {
    format!(r#"username = "{USERNAME}"; password = "{PASSWORD}""#)
}

fn text(kubeconfig: &Value, pointer: &str) -> Result<String> {
    Ok(kubeconfig.pointer(pointer).and_then(Value::as_str).context(pointer.to_owned())?.to_owned())
}

/// The folder of the tunnel's socket. Fails if others may enter it, or if a process of the
/// workspace listens on a TCP port.
#[cfg(target_os = "linux")]
fn private_socket(ws: &Workspace) -> Result<std::path::PathBuf> {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    const LISTENING: &str = "0A";
    let mut listeners = Vec::new();
    for line in fs::read_to_string("/proc/net/tcp")?.lines() {
        let columns = Vec::from_iter(line.split_whitespace());
        if columns[3] == LISTENING {
            listeners.push(format!("socket:[{}]", columns[9]));
        }
    }
    let mut processes = 0;
    for entry in fs::read_dir("/proc")? {
        let process = entry?.path();
        if fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == ws.dir()) {
            processes += 1;
            for descriptor in fs::read_dir(process.join("fd"))? {
                let target = fs::read_link(descriptor?.path()).unwrap_or_default();
                assert!(!listeners.contains(&target.display().to_string()), "a port is open");
            }
        }
    }
    assert!(processes >= 2, "the CLI and its provider were not found");

    for entry in fs::read_dir(ws.path("../tmp"))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("tunnel") {
            assert_eq!(entry.metadata()?.permissions().mode() & 0o777, 0o700);
            return Ok(entry.path());
        }
    }
    anyhow::bail!("the tunnel has no folder")
}

#[test]
fn a_run_outlives_its_pods() -> Result<()> {
    let cluster = Cluster::start()?;
    for (cli, namespace, is_tls) in [(Cli::Terraform, "secure", true), (Cli::Tofu, "plain", false)]
    {
        let options = || if is_tls { with_tls() } else { Options::default() };
        let sim = Argocd::start()?;
        add_project(&sim, "web", &["ci"])?;
        cluster.add_namespace(namespace)?;
        let pod = |name: &str| format!("{namespace}/{name}");
        let ready = |name: &str| {
            let replica = sim.replica(options())?;
            cluster.add_ready_pod(&pod(name), &replica).map(|()| replica)
        };
        // These come first by name, and must get nothing.
        cluster.add_pod(&pod("a-unready"), "argocd-server", &sim)?;
        cluster.add_ready_pod(&pod("a-pending"), &sim)?;
        cluster.set_status(&pod("a-pending"), "Pending", "True")?;
        cluster.add_ready_pod(&pod("a-terminating"), &sim)?;
        cluster.terminate(&pod("a-terminating"))?;
        cluster.add_pod(&pod("a-other"), "argocd-repo-server", &sim)?;
        cluster.set_status(&pod("a-other"), "Running", "True")?;
        let (first, second) = (ready("b")?, ready("c")?);

        let mut ws = workspace(cli, "", token("t", "web", ""))?;
        let route = format!(r#"port_forward_with_namespace = "{namespace}""#);
        provider(&ws, &format!("{route}; plain_text = {}; {}", !is_tls, login()))?;
        ws.env("KUBECONFIG", cluster.plane.kubeconfig()).trace();

        // The first pod mints, and dies before it replies. The cluster still calls it ready.
        let minted = first.hold_replies(route::CREATE_TOKEN);
        let minting = second.hold_requests(route::CREATE_TOKEN);
        let mut apply = ws.spawn_apply(&[])?;
        minted.wait_for(1)?;
        assert_eq!(second.journal().count(ANY), 0);
        #[cfg(target_os = "linux")]
        let socket = private_socket(&ws)?;
        cluster.kubelet.crash(&pod("b"))?;

        // The second goes too, and for a while there is none.
        minting.wait_for(1)?;
        cluster.terminate(&pod("b"))?;
        cluster.terminate(&pod("c"))?;
        cluster.kubelet.remove(&pod("c"))?;
        poll_until("the provider to miss its pod", || {
            assert!(!apply.has_exited()?, "{}", apply.stdout()?);
            Ok(ws.trace_log()?.contains("is running and ready"))
        })?;
        let third = ready("d")?;
        apply.wait()?.success()?;
        #[cfg(target_os = "linux")]
        assert!(!socket.exists(), "{} is left behind", socket.display());
        assert_eq!(third.journal().count(route::CREATE_TOKEN), 1);
        assert_eq!(agreed(&sim, &ws)?.len(), 1);

        // A pod that its node has lost is passed over.
        let fourth = ready("e")?;
        cluster.kubelet.remove(&pod("d"))?;
        ws.destroy()?;
        assert_eq!(fourth.journal().count(route::DELETE_TOKEN), 1);
        assert!(sim.token_ids().is_empty());
        assert_eq!(sim.journal().count(ANY), 0);
    }
    Ok(())
}

#[test]
fn settings_find_the_pod_or_say_why_not() -> Result<()> {
    let cluster = Cluster::start()?;
    let lister = cluster.add_namespace("argocd")?;
    cluster.add_namespace("starting")?;
    let sim = Argocd::start_with(with_tls())?;
    add_project(&sim, "web", &["ci"])?;
    let renamed = sim.replica(with_tls())?;
    cluster.add_ready_pod("argocd/server", &sim)?;
    cluster.add_pod("argocd/renamed", "cd-server", &renamed)?;
    cluster.set_status("argocd/renamed", "Running", "True")?;
    cluster.add_pod("starting/server", "argocd-server", &sim)?;
    cluster.add_namespace("crashed")?;
    cluster.add_ready_pod("crashed/server", &sim)?;
    cluster.kubelet.crash("crashed/server")?;

    for cli in CLIS {
        let mut ws = workspace(cli, "", token("t", "web", ""))?;
        provider(&ws, &format!("port_forward = true; {}", login()))?;
        // Whatever goes through the proxy reaches the API server, so Argo CD's requests must not.
        let host = text(&cluster.kubeconfig()?, "/clusters/0/cluster/server")?;
        let proxy = Proxy::start(&["127.0.0.1"], host.trim_start_matches("https://").parse()?)?;
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
            ws.env(name, proxy.url());
        }
        ws.env("KUBECONFIG", cluster.plane.kubeconfig())
            .env("ARGOCD_SERVER", proxy.addr().to_string());
        ws.apply()?;
        assert_eq!(agreed(&sim, &ws)?.len(), 1);

        renamed.journal().clear();
        ws.env("ARGOCD_SERVER_NAME", "cd-server").expect_no_changes()?;
        assert_eq!(renamed.journal().count(route::LOGIN), 1);
        ws.env_remove("ARGOCD_SERVER_NAME");

        bad_settings_are_explained(&ws, &lister)?;
        the_block_changes_a_kubeconfig(&mut ws, &cluster, &lister)?;
        the_block_needs_no_kubeconfig(&mut ws, &cluster)?;
        assert_eq!(agreed(&sim, &ws)?.len(), 1);
        ws.destroy()?;
        assert!(sim.token_ids().is_empty());
    }
    Ok(())
}

/// Sets the body of the `kubernetes` block.
fn kubernetes(ws: &Workspace, body: &str) -> Result<()> {
    provider(ws, &format!("port_forward = true; {}; kubernetes {{ {body} }}", login()))
}

fn bad_settings_are_explained(ws: &Workspace, lister: &str) -> Result<()> {
    let namespace = |name: &str| format!(r#"port_forward_with_namespace = "{name}""#);
    let block = |body: &str| format!("port_forward = true; kubernetes {{ {body} }}");
    let cases: &[(String, &[&str])] = &[
        (namespace("default"), &["no pod has the label", "default", "ARGOCD_SERVER_NAME"]),
        (namespace("starting"), &["running and ready", "kubectl get pods -n starting"]),
        (namespace("Argo CD"), &["port_forward_with_namespace", "not a namespace"]),
        (r#"port_forward = true; server_name = "a,b""#.into(), &["server_name", "label's value"]),
        (block(&format!(r#"token = "{lister}""#)), &["forbidden", "pods/portforward"]),
        (block(r#"token = "mistyped-token""#), &["Cannot forward a port", "Unauthorized"]),
        (block(r#"config_context = "absent""#), &["context", "absent"]),
    ];
    for (arguments, phrases) in cases {
        provider(ws, &format!("{arguments}; {}", login()))?;
        let error = ws.plan_error().context(arguments.clone())?;
        mentions(&error, phrases).context(arguments.clone())?;
        assert!(!error.contains(lister) && !error.contains("mistyped-token"), "{error}");
    }

    // The request sees only a hang-up, so the node's report comes beside its error.
    provider(ws, &format!("{}; {}", namespace("crashed"), login()))?;
    let said = ws.try_run(&["plan"])?.failure()?.text();
    mentions(&said, &["Cannot forward a port", "pod server", "connection refused"])
}

fn the_block_changes_a_kubeconfig(
    ws: &mut Workspace,
    cluster: &Cluster,
    lister: &str,
) -> Result<()> {
    let mut kubeconfig = cluster.kubeconfig()?;
    let admin = kubeconfig["users"][0].clone();
    kubeconfig["users"] = json!([admin, {"name": "lister", "user": {"token": lister}}]);
    let full = kubeconfig["contexts"][0].clone();
    let limited = json!({"name": "limited", "context": {"cluster": "loopback", "user": "lister"}});
    kubeconfig["contexts"] = json!([full, limited]);
    kubeconfig["current-context"] = json!("limited");
    let path = ws.path("kubeconfig");
    ws.env("KUBECONFIG", path).write("kubeconfig", kubeconfig.to_string())?;
    for body in [r#"config_context = "loopback""#, r#"config_context_auth_info = "admin""#] {
        kubernetes(ws, body)?;
        ws.expect_no_changes().context(body)?;
    }

    // The variables count only with the block.
    kubernetes(ws, "")?;
    ws.env("KUBE_CTX", "loopback").expect_no_changes()?;
    provider(ws, &format!("port_forward = true; {}", login()))?;
    mentions(&ws.plan_error()?, &["forbidden"])?;
    ws.env_remove("KUBE_CTX");

    ws.write("kubeconfig", "clusters: [")?;
    mentions(&ws.plan_error()?, &["Cannot forward a port", "kubeconfig"])
}

fn the_block_needs_no_kubeconfig(ws: &mut Workspace, cluster: &Cluster) -> Result<()> {
    let kubeconfig = cluster.kubeconfig()?;
    let host = text(&kubeconfig, "/clusters/0/cluster/server")?;
    let token = text(&kubeconfig, "/users/0/user/token")?;
    let ca = text(&kubeconfig, "/clusters/0/cluster/certificate-authority-data")?;
    let ca = String::from_utf8(BASE64_STANDARD.decode(ca)?)?;
    ws.env_remove("KUBECONFIG");
    mentions(&ws.plan_error()?, &["Cannot forward a port", "kubeconfig", "host"])?;

    let server = format!(r#"host = "{host}"; cluster_ca_certificate = {}"#, json!(ca));
    kubernetes(ws, &format!(r#"{server}; token = "{token}""#))?;
    ws.expect_no_changes()?;

    let version = "client.authentication.k8s.io/v1";
    let printed =
        json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}});
    ws.write("credential.json", printed.to_string())?;
    let exec = format!(r#"api_version = "{version}"; command = "cat"; args = ["credential.json"]"#);
    kubernetes(ws, &format!("{server}; exec {{ {exec} }}"))?;
    ws.expect_no_changes()?;

    kubernetes(ws, "")?;
    ws.env("KUBE_HOST", host.trim_start_matches("https://")).env("KUBE_TOKEN", token);
    ws.env("KUBE_CLUSTER_CA_CERT_DATA", ca).expect_no_changes()
}
