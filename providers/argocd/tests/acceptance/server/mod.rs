//! The server under test: a simulator for each test, or one real server for them all.

mod delivery;
mod tests;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_services::Rest;
use interlock_services::argocd::{self as real, Account, Components, NAMESPACE, Settings};
use interlock_sim::argocd::{Argocd, PASSWORD, SIGNING_KEY};
use interlock_test::{Cli, Workspace, poll_until};
use once_cell::sync::OnceCell;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use serde_json::{Value, json};

use super::{ids, jwts, provider, workspace};

/// A server with the accounts `ops`, which has every right and [`PASSWORD`], and `deploy`.
pub struct Argo {
    /// The API, called as `admin`.
    pub api: Rest,
    pub address: String,
    /// A session of `admin`.
    pub token: String,
    backend: Backend,
}

enum Backend {
    Simulated(Box<Argocd>),
    Real { server: &'static real::Server, _turn: Turn },
}

/// A test's hold on the real server.
enum Turn {
    Shared { _guard: RwLockReadGuard<'static, ()> },
    Exclusive { _guard: RwLockWriteGuard<'static, ()> },
}

static TURNS: RwLock<()> = RwLock::new(());

impl Turn {
    /// It polls, because a writer in the lock's queue would block a test that connects twice.
    fn exclusive() -> Self {
        loop {
            if let Some(guard) = TURNS.try_write() {
                return Self::Exclusive { _guard: guard };
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

/// The port of the git server that the fixtures were recorded with.
const RECORDED_GIT_PORT: u16 = 14248;

/// A name that no other test has.
pub fn unique(stem: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{stem}{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

pub fn project_path(name: &str) -> String {
    format!("/api/v1/projects/{name}")
}

impl Argo {
    /// For a test that touches only projects, applications and sets with [`unique`] names.
    pub fn start() -> Result<Self> {
        Self::connect(|| Turn::Shared { _guard: TURNS.read() })
    }

    fn connect(take_turn: fn() -> Turn) -> Result<Self> {
        let Some(server) = real_server()? else { return Self::on(Argocd::start()?) };
        let (address, token) = (server.address().to_owned(), server.admin_token().to_owned());
        let backend = Backend::Real { server, _turn: take_turn() };
        let api = Rest::new(&format!("http://{address}"), None)?.bearer(&token);
        Ok(Self { api, address, token, backend })
    }

    /// For a test that only the simulator can serve.
    pub fn on(sim: Argocd) -> Result<Self> {
        let (address, token) = (sim.addr().to_string(), sim.session("admin")?);
        let api = Rest::new(&format!("http://{address}"), None)?.bearer(&token);
        Ok(Self { api, address, token, backend: Backend::Simulated(sim.into()) })
    }

    /// For a test that uses account tokens, fixed names, clusters, repositories, certificates or
    /// keys. It starts with none of them but the cluster `local`, and with no applications or sets.
    pub fn exclusive() -> Result<Self> {
        let argo = Self::connect(Turn::exclusive)?;
        if let Backend::Real { server, .. } = &argo.backend {
            server.clear()?;
            argo.await_caches(server.store())?;
            argo.expect_listed("applications", 0)?;
            argo.expect_listed("applicationsets", 0)?;
        }
        argo.restore(&json!({"account_tokens": {"ops": [], "deploy": []}}))?;
        Ok(argo)
    }

    /// Puts the contents of an `objects.json` straight into the server's store.
    pub fn restore(&self, objects: &Value) -> Result<()> {
        let server = match &self.backend {
            Backend::Simulated(sim) => return sim.seed(objects),
            Backend::Real { server, .. } => server,
        };
        // The server dials the repositories that it is given, so that port must be ours.
        if objects.to_string().contains(&format!(":{RECORDED_GIT_PORT}/")) {
            static GIT: OnceCell<real::GitServer> = OnceCell::new();
            GIT.get_or_try_init(|| server.serve_git_on(RECORDED_GIT_PORT))?;
        }
        self.restore_in(server.store(), objects)?;
        let kube = server.kube().api();
        for (account, tokens) in objects["account_tokens"].as_object().into_iter().flatten() {
            // A password that is newer than a token voids it.
            let patch = json!({"data": {
                format!("accounts.{account}.tokens"): BASE64_STANDARD.encode(tokens.to_string()),
                format!("accounts.{account}.passwordMtime"): null,
            }});
            let secret = format!("/api/v1/namespaces/{NAMESPACE}/secrets/argocd-secret");
            kube.call("PATCH", &secret, &patch)?;
            self.expect_account_tokens(account, &listed_ids(tokens))?;
        }
        Ok(())
    }

    /// A session of `username`.
    pub fn sign_in(&self, username: &str) -> Result<String> {
        real::sign_in(&self.api, username, PASSWORD)
    }

    /// The provider argument that calls as `admin`.
    pub fn credentials(&self) -> String {
        format!(r#"auth_token = "{}""#, self.token)
    }

    /// Points the provider at this server, with `arguments` for the rest.
    pub fn configure(&self, ws: &Workspace, arguments: &str) -> Result<()> {
        provider(
            ws,
            &format!(r#"server_addr = "{}"; plain_text = true; {arguments}"#, self.address),
        )
    }

    /// A workspace with `config`, whose provider calls this server as `admin`.
    pub fn workspace(&self, cli: Cli, config: impl AsRef<str>) -> Result<Workspace> {
        let ws = workspace(cli, "", config)?;
        self.configure(&ws, &self.credentials())?;
        Ok(ws)
    }

    /// Like [`Self::workspace`], after an apply.
    pub fn applied(&self, cli: Cli, config: impl AsRef<str>) -> Result<Workspace> {
        let ws = self.workspace(cli, config)?;
        ws.apply()?;
        Ok(ws)
    }

    pub fn create_project(&self, name: &str, roles: &[impl AsRef<str>]) -> Result<()> {
        let roles = Vec::from_iter(roles.iter().map(|role| json!({"name": role.as_ref()})));
        let project = json!({"metadata": {"name": name}, "spec": {"roles": roles}});
        self.api.call("POST", "/api/v1/projects", &json!({"project": project})).map(drop)
    }

    /// Creates a project with a [`unique`] name, and gives that.
    pub fn new_project(&self, stem: &str, roles: &[impl AsRef<str>]) -> Result<String> {
        let name = unique(stem);
        self.create_project(&name, roles)?;
        Ok(name)
    }

    pub fn find(&self, name: &str) -> Result<Option<Value>> {
        let reply = self.api.send("GET", &project_path(name), None)?;
        if reply.status == 404 && reply.body["code"] == 5 { Ok(None) } else { reply.ok().map(Some) }
    }

    pub fn project(&self, name: &str) -> Result<Value> {
        self.api.get(&project_path(name))
    }

    /// Changes a project, as someone in the web UI would.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut project = self.project(name)?;
        change(&mut project);
        self.api.call("PUT", &project_path(name), &json!({"project": project})).map(drop)
    }

    pub fn mint(&self, project: &str, role: &str) -> Result<String> {
        let path = format!("{}/roles/{role}/token", project_path(project));
        let minted = self.api.call("POST", &path, &json!({}))?;
        Ok(minted["token"].as_str().context("no token")?.to_owned())
    }

    /// The ids of the tokens of all of a project's roles.
    pub fn token_ids(&self, name: &str) -> Result<BTreeSet<String>> {
        let project = self.project(name)?;
        let roles = project["spec"]["roles"].as_array().into_iter().flatten();
        Ok(roles.flat_map(|role| listed_ids(&role["jwtTokens"])).collect())
    }

    /// Checks that the tokens of `projects` are exactly those in the state and that each one works,
    /// and gives them.
    pub fn agreed_tokens(
        &self,
        ws: &Workspace,
        projects: &[impl AsRef<str>],
    ) -> Result<Vec<String>> {
        let mut stored = BTreeSet::new();
        for project in projects {
            stored.extend(self.token_ids(project.as_ref())?);
        }
        let held = ids(ws, "argocd_project_token.")?;
        assert_eq!(stored, held, "the server (left) and the state differ");
        let tokens = jwts(ws)?;
        assert_eq!(tokens.len(), held.len(), "two resources hold one token");
        self.expect_accepted(&tokens)?;
        Ok(tokens)
    }

    // The real server answers the rest from caches, so these wait for the answer they expect.

    pub fn expect_account_tokens(&self, account: &str, ids: &BTreeSet<String>) -> Result<()> {
        let path = format!("/api/v1/account/{account}");
        self.eventually(&format!("{account} to have the tokens {ids:?}"), || {
            Ok(listed_ids(&self.api.get(&path)?["tokens"]) == *ids)
        })
    }

    pub fn expect_accepted<'a>(&self, jwts: impl IntoIterator<Item = &'a String>) -> Result<()> {
        jwts.into_iter().try_for_each(|jwt| self.expect_signed_in(jwt, true))
    }

    pub fn expect_refused<'a>(&self, jwts: impl IntoIterator<Item = &'a String>) -> Result<()> {
        jwts.into_iter().try_for_each(|jwt| self.expect_signed_in(jwt, false))
    }

    fn expect_signed_in(&self, jwt: &str, expected: bool) -> Result<()> {
        self.eventually(&format!("loggedIn to be {expected} for {}", super::claims(jwt)?), || {
            let caller = self.api.bearer(jwt).get("/api/v1/session/userinfo")?;
            Ok((caller["loggedIn"] == true) == expected)
        })
    }

    fn eventually(&self, what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
        match self.backend {
            Backend::Real { .. } => poll_until(what, holds),
            Backend::Simulated(_) => holds()?.then_some(()).context(format!("expected {what}")),
        }
    }
}

fn listed_ids(tokens: &Value) -> BTreeSet<String> {
    let tokens = tokens.as_array().into_iter().flatten();
    tokens.map(|token| token["id"].as_str().unwrap_or_default().to_owned()).collect()
}

fn real_server() -> Result<Option<&'static real::Server>> {
    // A failure is kept too, or every test would wait for the same broken start.
    static SERVER: OnceCell<Result<real::Server>> = OnceCell::new();
    let Some(binary) = real::binary()? else { return Ok(None) };
    let accounts = vec![
        Account { name: "ops".into(), password: Some(PASSWORD.into()), admin: true },
        Account { name: "deploy".into(), password: None, admin: false },
    ];
    let settings =
        Settings { accounts, signing_key: Some(SIGNING_KEY.into()), components: Components::All };
    let server = SERVER.get_or_init(|| real::Server::start(&binary, &settings));
    server.as_ref().map(Some).map_err(|error| anyhow!("{error:#}"))
}
