//! A real Kubernetes control plane on loopback: etcd, the API server and some controllers, with no
//! nodes.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use interlock_test::{DEADLINE, Output, Running, free_port};
use serde_json::json;

use crate::daemons::Daemons;
use crate::pki::Authority;
use crate::{Rest, tools};

/// Those that make namespaces, owner references and service accounts behave as in a cluster.
const CONTROLLERS: &str =
    "namespace,garbagecollector,serviceaccount,serviceaccount-token,pvc-protection,pv-protection";

/// A running control plane. It stops when dropped, or else when this process ends.
#[derive(Debug)]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct ControlPlane {
    /// The API server, once it has been restarted. It comes first, so that it stops first.
    successor: Option<Daemons>,
    pub(crate) daemons: Daemons,
    api: Rest,
    etcd: String,
    port: u16,
}

impl ControlPlane {
    /// Starts an empty one, and waits until its controllers are at work.
    pub fn start() -> Result<Self> {
        let mut daemons = Daemons::new()?;
        let port = free_port()?;
        let api = write_credentials(daemons.dir(), &format!("https://127.0.0.1:{port}"))?;

        let etcd = start_etcd(&mut daemons)?;
        daemons.start("kube-apiserver", api_server(&daemons, &etcd, port)?)?;
        daemons.wait_for("the API server", || api.get("/readyz"))?;
        start_controllers(&mut daemons)?;
        let first_work = "/api/v1/namespaces/default/serviceaccounts/default";
        daemons.wait_for("the controllers", || api.get(first_work))?;
        Ok(Self { successor: None, daemons, api, etcd, port })
    }

    /// Kills the API server without warning, and waits until another is ready on its port.
    #[cfg(unix)]
    pub fn restart_api_server(&mut self) -> Result<()> {
        use nix::sys::signal::{Signal, kill};
        // The first one is not reaped before `daemons` is dropped, so its id stays its own.
        if self.successor.take().is_none() {
            kill(nix::unistd::Pid::from_raw(self.pids()[1].try_into()?), Signal::SIGKILL)?;
        }
        let is_free = || Ok(std::net::TcpListener::bind(("127.0.0.1", self.port)).is_ok());
        interlock_test::poll_until("the API server to end", is_free)?;
        let successor = self.successor.insert(Daemons::new()?);
        successor.start("kube-apiserver", api_server(&self.daemons, &self.etcd, self.port)?)?;
        successor.wait_for("the API server", || self.api.get("/readyz").map(drop))
    }

    /// The API server's port on `127.0.0.1`.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The API server's URL.
    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> Result<String> {
        let users = fs::read_to_string(self.daemons.dir().join("users.csv"))?;
        Ok(users.split(',').next().unwrap_or_default().to_owned())
    }

    /// One of the files `ca.crt`, `server.crt`, `signer.crt`, `signer-v1.crt` and `signer.key`. The
    /// last three identify the user `client`, who has no rights.
    pub fn pem(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.daemons.dir().join(name))?)
    }

    /// The API server, called as the cluster's administrator.
    pub fn api(&self) -> &Rest {
        &self.api
    }

    /// The administrator's kubeconfig file.
    pub fn kubeconfig(&self) -> PathBuf {
        self.daemons.dir().join("kubeconfig")
    }

    /// The servers' process ids, in order of starting.
    pub fn pids(&self) -> Vec<u32> {
        self.daemons.pids()
    }

    /// Runs `kubectl` with `args`, which must succeed.
    pub fn kubectl(&self, args: &[&str]) -> Result<Output> {
        let mut command = self.daemons.command(tools::KUBECTL.path()?);
        command.arg("--kubeconfig").arg(self.kubeconfig()).args(args);
        Running::start(command, DEADLINE)?.wait()?.success()
    }

    /// Runs `kubectl` with `kubeconfig` as its `KUBECONFIG`, whether it succeeds or not.
    pub fn try_kubectl(
        &self,
        kubeconfig: &OsStr,
        variables: &[(&str, &str)],
        args: &[&str],
    ) -> Result<Output> {
        let mut command = self.daemons.command(tools::KUBECTL.path()?);
        command.env("KUBECONFIG", kubeconfig).envs(variables.iter().copied()).args(args);
        Running::start(command, DEADLINE)?.wait()
    }
}

/// Writes the files that the servers' flags name, and gives the administrator's client.
fn write_credentials(dir: &Path, url: &str) -> Result<Rest> {
    let authority = Authority::new()?;
    let (root, server, signer) = (authority.pem(), authority.server()?, authority.client()?);
    let mut random = [0; 24];
    getrandom::fill(&mut random).map_err(anyhow::Error::msg)?;
    let token = BASE64_URL_SAFE_NO_PAD.encode(random);
    let cluster =
        json!({"server": url, "certificate-authority-data": BASE64_STANDARD.encode(&root)});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "loopback", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "loopback", "context": {"cluster": "loopback", "user": "admin"}}],
        "current-context": "loopback",
    });
    for (name, text) in [
        ("ca.crt", &root),
        ("server.crt", &server.certificate),
        ("server.key", &server.key),
        ("signer.crt", &signer.certificate),
        ("signer-v1.crt", &authority.as_version_1(&signer)?.certificate),
        ("signer.key", &signer.key),
        ("users.csv", &format!("{token},admin,admin,system:masters\n")),
        ("kubeconfig", &kubeconfig.to_string()),
    ] {
        fs::write(dir.join(name), text)?;
    }
    Ok(Rest::new(url, Some(&root))?.bearer(&token))
}

/// Gives the URL for clients.
fn start_etcd(daemons: &mut Daemons) -> Result<String> {
    let clients = format!("http://127.0.0.1:{}", free_port()?);
    let peers = format!("http://127.0.0.1:{}", free_port()?);
    let mut etcd = daemons.command(tools::ETCD.path()?);
    etcd.args(["--name=only", "--data-dir=etcd", "--logger=zap", "--log-level=warn"]);
    etcd.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
    etcd.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
    etcd.arg(format!("--initial-cluster=only={peers}"));
    daemons.start("etcd", etcd)?;
    Ok(clients)
}

fn api_server(daemons: &Daemons, etcd: &str, port: u16) -> Result<Command> {
    let mut server = daemons.command(tools::KUBE_APISERVER.path()?);
    server.args(["--etcd-servers", etcd, "--secure-port", &port.to_string()]);
    for flag in ["--bind-address", "--advertise-address", "--external-hostname"] {
        server.args([flag, "127.0.0.1"]);
    }
    server.args(["--tls-cert-file=server.crt", "--tls-private-key-file=server.key"]);
    server.args(["--client-ca-file=ca.crt", "--token-auth-file=users.csv"]);
    server.args(["--anonymous-auth=false", "--authorization-mode=RBAC", "--profiling=false"]);
    server.arg(format!("--service-account-issuer=https://127.0.0.1:{port}"));
    server.arg("--service-account-key-file=signer.crt");
    server.arg("--service-account-signing-key-file=signer.key");
    server.args(["--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none"]);
    // Without this, a webhook would make the server dial a cluster IP, which is not loopback.
    server.arg("--enable-aggregator-routing");
    Ok(server)
}

fn start_controllers(daemons: &mut Daemons) -> Result<()> {
    let mut manager = daemons.command(tools::KUBE_CONTROLLER_MANAGER.path()?);
    manager.args(["--kubeconfig=kubeconfig", "--leader-elect=false", "--controllers", CONTROLLERS]);
    manager.args(["--service-account-private-key-file=signer.key", "--root-ca-file=ca.crt"]);
    // Port 0 means no listener at all.
    manager.args(["--secure-port=0", "--bind-address=127.0.0.1"]);
    daemons.start("kube-controller-manager", manager)
}
