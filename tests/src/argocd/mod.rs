//! A real `argocd-server`, alone on a control plane of its own.
//!
//! No package holds the program, so [`BINARY`] must name one. Projects, accounts and tokens work
//! without Redis, Dex, a repository server or a controller.

mod objects;

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::kube::ControlPlane;
use crate::{Rest, free_port};

/// The variable that names the server's executable.
pub const BINARY: &str = "ARGOCD_SERVER_BIN";
/// The namespace of the server and its projects.
pub const NAMESPACE: &str = "argocd";

const NAME: &str = "argocd-server";

/// The executable that [`BINARY`] names, if it is set.
pub fn binary() -> Result<Option<PathBuf>> {
    let Some(path) = env::var_os(BINARY).filter(|path| !path.is_empty()) else { return Ok(None) };
    let path = path::absolute(path)?;
    ensure!(path.is_file(), "{BINARY} names {}, not a file", path.display());
    Ok(Some(path))
}

/// How to set a server up.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The accounts beside `admin`.
    pub accounts: Vec<Account>,
    /// The key that signs tokens, if not a random one.
    pub signing_key: Option<String>,
}

/// A local account that may sign in and hold tokens.
#[derive(Clone, Debug)]
pub struct Account {
    /// Its name.
    pub name: String,
    /// Its password, of 8 to 32 characters. Each costs a second to set.
    pub password: Option<String>,
    /// Whether it has every right, or none.
    pub admin: bool,
}

/// A running server that speaks plain HTTP. It stops when dropped, or else when this process ends.
#[derive(Debug)]
pub struct Server {
    kube: ControlPlane,
    address: String,
    metrics_port: u16,
    admin_password: String,
    admin_token: String,
    api: Rest,
}

impl Server {
    /// Starts a control plane and `binary` on it, and signs in as `admin`.
    pub fn start(binary: &Path, settings: &Settings) -> Result<Self> {
        let mut kube = ControlPlane::start()?;
        objects::install(&mut kube, settings)?;
        let (port, metrics_port) = (free_port()?, free_port()?);
        launch(&mut kube, binary, port, metrics_port)?;

        let address = format!("127.0.0.1:{port}");
        let (cluster, api) = (kube.api().clone(), Rest::new(&format!("http://{address}"), None)?);
        kube.daemons.wait_for(NAME, || api.get("/healthz"))?;
        let admin_password = kube.daemons.wait_for("a password", || initial_password(&cluster))?;
        let admin_token = sign_in(&api, "admin", &admin_password)?;
        let api = api.bearer(&admin_token);
        for Account { name, password, .. } in &settings.accounts {
            let Some(password) = password else { continue };
            let change =
                json!({"name": name, "currentPassword": admin_password, "newPassword": password});
            // The server edits a cached copy of its Secret, so one change can conflict with the last.
            let set = || api.call("PUT", "/api/v1/account/password", &change);
            kube.daemons.wait_for("a new password", set)?;
        }
        Ok(Self { kube, address, metrics_port, admin_password, admin_token, api })
    }

    /// `127.0.0.1:<port>`, for `server_addr`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The password of `admin`.
    pub fn admin_password(&self) -> &str {
        &self.admin_password
    }

    /// A session token of `admin`, good for a day.
    pub fn admin_token(&self) -> &str {
        &self.admin_token
    }

    /// The REST API, called as `admin`.
    pub fn api(&self) -> &Rest {
        &self.api
    }

    /// The control plane that holds the server's objects.
    pub fn kube(&self) -> &ControlPlane {
        &self.kube
    }

    /// A `provider "argocd"` block that calls this server with [`Self::admin_token`].
    pub fn provider_block(&self) -> String {
        let Self { address, admin_token, .. } = self;
        format!(
            "provider \"argocd\" {{\n  server_addr = \"{address}\"\n  plain_text  = true\n  \
             auth_token  = \"{admin_token}\"\n}}\n"
        )
    }

    /// The loopback port that serves `/metrics`.
    pub fn metrics_port(&self) -> u16 {
        self.metrics_port
    }

    /// The text of `/metrics`. REST calls reach its `grpc_server_` counters, as gRPC calls do.
    pub fn metrics(&self) -> Result<String> {
        let url = format!("http://127.0.0.1:{}", self.metrics_port);
        let text = Rest::new(&url, None)?.get("/metrics")?;
        Ok(text.as_str().context("the metrics are not text")?.to_owned())
    }
}

/// Signs in at the server behind `api`, and gives the session token.
pub fn sign_in(api: &Rest, username: &str, password: &str) -> Result<String> {
    let credentials = json!({"username": username, "password": password});
    let session = api.call("POST", "/api/v1/session", &credentials)?;
    Ok(session["token"].as_str().context("the session has no token")?.to_owned())
}

fn launch(kube: &mut ControlPlane, binary: &Path, port: u16, metrics_port: u16) -> Result<()> {
    let mut server = kube.daemons.command(binary);
    // One executable holds every Argo CD program, and goes by its file name unless told.
    server.env("ARGOCD_BINARY_NAME", NAME);
    // Otherwise its gateway asks DNS about its own `localhost` connection.
    server.env("GRPC_ENABLE_TXT_SERVICE_CONFIG", "false");
    server.arg("--kubeconfig").arg(kube.kubeconfig()).args(["-n", NAMESPACE, "--insecure"]);
    // The defaults listen on every interface, and name other hosts.
    server.args(["--address=127.0.0.1", "--port", &port.to_string()]);
    server.args(["--metrics-address=127.0.0.1", "--metrics-port", &metrics_port.to_string()]);
    let closed = format!("127.0.0.1:{}", free_port()?);
    for flag in ["--redis", "--repo-server-redis", "--repo-server", "--dex-server"] {
        server.args([flag, &closed]);
    }
    kube.daemons.start(NAME, server)
}

fn initial_password(cluster: &Rest) -> Result<String> {
    let path = format!("/api/v1/namespaces/{NAMESPACE}/secrets/argocd-initial-admin-secret");
    let secret = cluster.get(&path)?;
    let encoded = secret["data"]["password"].as_str().context("the Secret has no password")?;
    Ok(String::from_utf8(BASE64_STANDARD.decode(encoded)?)?)
}
