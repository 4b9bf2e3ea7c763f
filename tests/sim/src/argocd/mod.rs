//! `argocd-server` v3.4 as its REST gateway shows it: sessions, projects, accounts, tokens,
//! applications, sets, clusters, repositories, certificates and GPG keys, with a model of the
//! controllers behind them.
//!
//! A new server has the project `default` and these accounts, each with [`PASSWORD`]:
//!
//! | Account | Capabilities | Rights |
//! |---|---|---|
//! | `admin` | `login` | all |
//! | `ops` ([`USERNAME`]) | `apiKey`, `login` | all |
//! | `deploy` | `apiKey` | its own account |
//!
//! It also has the cluster `local` at [`CLUSTER_URL`], reaches the repository [`GIT_URL`], and allows
//! applications in `argocd` and `team-*`. It never dials anything.
//!
//! Methods that read or change its objects act as another tool with access to Kubernetes would:
//! they skip validation, faults and gates, and leave nothing in the journal.

mod accounts;
mod applications;
mod auth;
mod certificates;
mod clusters;
mod config_maps;
mod controller;
mod credentials;
mod delivery;
mod entries;
mod error;
mod gateway;
mod gpg_keys;
mod jwt;
mod objects;
mod openpgp;
mod outside;
mod patch;
mod policy;
mod projects;
mod remote;
mod replica;
mod repositories;
mod resources;
pub mod route;
mod secrets;
mod seed;
mod selector;
mod sessions;
mod sets;
mod settings;
mod shape;
mod steering;
mod store;
mod tokens;
mod usage;
mod validate;
mod windows;

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

pub use self::accounts::{Account, Rights};
pub use self::entries::Token;
pub use self::remote::{
    CLUSTER_CA, CLUSTER_TOKEN, CLUSTER_URL, GIT_URL, Network, PRIVATE_GIT_URL, SPARE_CLUSTER_URL,
};
use self::replica::{Cluster, Replica};
pub use self::seed::open_project;
pub use self::settings::{Options, Settings};
pub use self::usage::Application;

use crate::{Clock, Gate, Server};

/// The account that [`Argocd::provider_block`] signs in as.
pub const USERNAME: &str = "ops";
/// The first password of every account.
pub const PASSWORD: &str = "fake-password";
/// The HS256 key of every token, which is also that of the recorded ones.
pub const SIGNING_KEY: &str = "not-a-secret-signing-key";

/// One replica. It dereferences to its [`Server`], for the address, journal, faults and gates.
pub struct Argocd {
    server: Server,
    replica: Arc<Replica>,
}

impl Argocd {
    /// Starts a server on plain HTTP.
    pub fn start() -> Result<Self> {
        Self::start_with(Options::default())
    }

    /// Starts a server with TLS or a root path.
    pub fn start_with(options: Options) -> Result<Self> {
        let cluster = Arc::new(Cluster::new());
        controller::spawn(&cluster);
        Self::serve(cluster, options)
    }

    /// Starts another replica. It shares the objects, settings, clock and counters, but has its
    /// own port, journal, project locks and record of failed logins.
    pub fn replica(&self, options: Options) -> Result<Self> {
        Self::serve(self.replica.cluster.clone(), options)
    }

    fn serve(cluster: Arc<Cluster>, options: Options) -> Result<Self> {
        let replica = Arc::new(Replica::new(cluster, &options.root_path));
        let serving = replica.clone();
        let handler = move |request| gateway::handle(serving.clone(), request);
        Ok(Self { server: Server::start(options.tls.as_ref(), handler)?, replica })
    }

    /// A `provider "argocd"` block that signs in as [`USERNAME`] with [`PASSWORD`].
    pub fn provider_block(&self) -> String {
        self.provider_block_with(&format!("username = \"{USERNAME}\"\npassword = \"{PASSWORD}\""))
    }

    /// A block with what it takes to reach this server (address, `plain_text` or certificates,
    /// root path), and `arguments` in the place of credentials.
    pub fn provider_block_with(&self, arguments: &str) -> String {
        let mut lines = vec![format!("server_addr = \"{}\"", self.addr())];
        match self.pki() {
            None => lines.push("plain_text = true".to_owned()),
            Some(pki) => {
                lines.push(format!("cert_file = {}", json!(pki.ca_file)));
                if pki.requires_client_certificate {
                    lines.push(format!("client_cert_file = {}", json!(pki.client_cert_file)));
                    lines.push(format!("client_cert_key = {}", json!(pki.client_key_file)));
                }
            }
        }
        if !self.replica.root_path.is_empty() {
            lines.push(format!("grpc_web_root_path = {}", json!(self.replica.root_path)));
        }
        lines.extend(arguments.lines().map(str::to_owned));
        format!("provider \"argocd\" {{\n  {}\n}}\n", lines.join("\n  "))
    }

    /// Changes settings, as in `argocd.configure(|s| s.session_lifetime = 600)`.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.replica.cluster.settings.lock());
    }

    /// The server's clock, which dates and expires tokens, lockouts and cached projects.
    pub fn clock(&self) -> &Clock {
        &self.replica.cluster.clock
    }

    /// A session of `username`, as a login would give but without one. It suits `auth_token`.
    pub fn session(&self, username: &str) -> Result<String> {
        let lifetime = self.replica.cluster.settings.lock().session_lifetime;
        self.replica.cluster.accounts.lock().get(username)?;
        Ok(sessions::issue(&self.replica.cluster, username, lifetime))
    }

    /// Makes every session issued so far fail with 401. Passwords and other tokens stay good.
    pub fn revoke_sessions(&self) {
        self.replica.cluster.accounts.lock().revoke_sessions();
    }

    /// Whether a request that carried `jwt` would be authenticated now.
    pub fn accepts(&self, jwt: &str) -> bool {
        auth::verify(&self.replica.cluster, jwt).is_ok()
    }

    /// How many logins were tried, refused ones included.
    pub fn logins(&self) -> usize {
        self.replica.cluster.counters.lock().logins
    }

    /// How many writes to `project` met a stale version, those that the server retried included.
    pub fn conflicts(&self, project: &str) -> usize {
        self.replica.cluster.counters.lock().conflicts.get(project).copied().unwrap_or(0)
    }

    /// The most requests that this replica had in flight at once below the path of `project`.
    pub fn peak_parallel(&self, project: &str) -> usize {
        self.journal().peak(&format!("* /**/api/v1/projects/{project}/**"))
    }

    /// Holds each attempt to update `project`, or to create or delete one of its tokens, after it
    /// has read the project and before it takes the lock and writes. It holds on every replica.
    pub fn hold_writes(&self, project: &str) -> Gate {
        self.replica.cluster.write_gates.add(project)
    }

    /// Cuts every connection, forgets failed logins and normalises the stored projects' tokens.
    /// The port, the objects and the sessions stay.
    pub fn restart(&self) {
        self.server.cut_connections();
        self.replica.restart();
    }
}

impl Deref for Argocd {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
