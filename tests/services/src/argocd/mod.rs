//! A real Argo CD on a control plane of its own, with a git server to deploy from.
//!
//! No package holds the program, so [`BINARY`] must name one. [`install`] and [`Store`] work
//! without it.

mod git;
mod objects;
mod programs;
mod store;

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

pub use self::git::GitServer;
pub use self::objects::{CRDS, install};
use self::programs::Programs;
pub use self::store::Store;
use crate::Rest;
use crate::kube::ControlPlane;

/// The variable that names the server's executable.
pub const BINARY: &str = "ARGOCD_SERVER_BIN";
/// The namespace of the server and its projects.
pub const NAMESPACE: &str = "argocd";

const FORGET_REPOSITORIES: &str =
    "for _, key in ipairs(redis.call('keys', 'repo|*')) do redis.call('del', key) end return 1";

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
    /// The programs to run.
    pub components: Components,
}

/// How much of Argo CD runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Components {
    /// `argocd-server` alone, which is enough for projects, accounts and tokens.
    #[default]
    ApiServer,
    /// Also Redis, the repository server and both controllers, with the control plane registered as
    /// the cluster `local`. Applications and sets may live in namespaces called `team-*`.
    All,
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
    git: GitServer,
    redis_port: Option<u16>,
    spare_url: String,
    cluster_ca: String,
    cluster_token: String,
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
        install(&kube, settings)?;
        let repositories = kube.daemons.dir().join("git");
        // The recorded fixtures name the second.
        for name in ["demo.git", "group-web.git"] {
            git::create_repository(&repositories, name)?;
        }
        let git = GitServer::start(&repositories, 0)?;
        let programs = Programs::new(binary, &git)?;
        let is_whole = settings.components == Components::All;
        Store(&kube).register_local_cluster()?;
        if is_whole {
            programs.start_backends(&mut kube)?;
        }
        programs.start_api_server(&mut kube)?;

        let address = format!("127.0.0.1:{}", programs.api_port);
        let (cluster, api) = (kube.api().clone(), Rest::new(&format!("http://{address}"), None)?);
        kube.daemons.wait_for("argocd-server", || api.get("/healthz"))?;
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
        if is_whole {
            programs.start_controllers(&mut kube)?;
        }
        Ok(Self {
            redis_port: is_whole.then_some(programs.redis_port),
            spare_url: format!("https://localhost:{}", kube.port()),
            cluster_ca: kube.pem("ca.crt")?,
            cluster_token: kube.token()?,
            metrics_port: programs.metrics_port,
            kube,
            git,
            address,
            admin_password,
            admin_token,
            api,
        })
    }

    /// A public repository. Its folder `plain` has the ConfigMap `demo`, `two` has `demo` and
    /// `extra`, and `broken` has one that Kubernetes refuses.
    pub fn git_url(&self) -> String {
        format!("{}/git/demo.git", self.git.url())
    }

    /// The same repository, for the user `git` with the password `not-a-secret`.
    pub fn private_git_url(&self) -> String {
        format!("{}/private/demo.git", self.git.url())
    }

    /// Serves the repositories on `port` too, until the result is dropped.
    pub fn serve_git_on(&self, port: u16) -> Result<GitServer> {
        GitServer::start(&self.kube.daemons.dir().join("git"), port)
    }

    /// The URL, token and PEM authority by which the control plane can be registered again.
    pub fn spare_cluster(&self) -> (&str, &str, &str) {
        (&self.spare_url, &self.cluster_token, &self.cluster_ca)
    }

    /// The server's objects in Kubernetes.
    pub fn store(&self) -> Store<'_> {
        Store(&self.kube)
    }

    /// Does [`Store::clear`], and forgets the connection states of the repositories. A later one
    /// with the same URL would otherwise show them for an hour.
    pub fn clear(&self) -> Result<()> {
        self.store().clear()?;
        let Some(port) = self.redis_port else { return Ok(()) };
        let mut redis = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        write!(redis, "EVAL \"{FORGET_REPOSITORIES}\" 0\r\n")?;
        let mut answer = String::new();
        BufReader::new(redis).read_line(&mut answer)?;
        ensure!(answer.trim() == ":1", "Redis answered {answer:?}");
        Ok(())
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

fn initial_password(cluster: &Rest) -> Result<String> {
    let path = format!("/api/v1/namespaces/{NAMESPACE}/secrets/argocd-initial-admin-secret");
    let secret = cluster.get(&path)?;
    let encoded = secret["data"]["password"].as_str().context("the Secret has no password")?;
    Ok(String::from_utf8(BASE64_STANDARD.decode(encoded)?)?)
}
