//! Tanzu Mission Control: both sign-ins, clusters with their pools, groups, GitOps objects,
//! workspaces, namespaces, access policies, Helm and package repositories.
//!
//! One HTTPS port serves the API, the cloud console and the Pinniped issuer. A new service has the
//! management cluster `supervisor`, whose provisioner `tap` has the class `tanzukubernetescluster`,
//! the group and the workspace `default`, and the attached cluster `edge`.
//!
//! Methods take an object by its name, or by `owner/name` where that is not unique; the owner is
//! the cluster or group, as in `tap-0/md-0`. They act as someone at the console would: they skip
//! phases, faults and gates, and leave nothing in the journal. Objects have no envelope.
//!
//! ```
//! use interlock_sim::tmc::{Kind, Mode, Outcome, Tmc};
//!
//! let tmc = Tmc::start()?;
//! tmc.script("tap-0", Outcome::NeverReady);
//! tmc.edit(Kind::Group, "default", |group| group["meta"]["description"] = "Ours".into())?;
//! assert_eq!(tmc.object(Kind::Group, "default")?["meta"]["generation"], "2");
//! assert!(tmc.provider_block(Mode::SelfManaged).contains("oidc_issuer"));
//! # anyhow::Ok(())
//! ```

mod additions;
mod api;
mod auth;
mod error;
mod fleet;
mod gateway;
mod gitops;
mod kind;
mod phases;
mod policies;
pub mod route;
mod seed;
mod settings;
mod store;
mod views;
mod writes;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub use self::error::{error_reply, throttled};
pub use self::kind::Kind;
pub use self::phases::Outcome;
pub use self::seed::Seed;
pub use self::settings::Settings;
use self::store::Store;
use crate::{Clock, Proxy, Server, Tls};

/// The self-managed account.
pub const USERNAME: &str = "operator";
/// The password of [`USERNAME`].
pub const PASSWORD: &str = "fake-oidc-password";
/// The cloud API token.
pub const API_TOKEN: &str = "fake-api-token";
/// The one organisation.
pub const ORG_ID: &str = "00000000-0000-4000-8000-000000000001";
/// The management cluster.
pub const MANAGEMENT_CLUSTER: &str = "supervisor";
/// Its provisioner.
pub const PROVISIONER: &str = "tap";
/// The provisioner's class. It has the worker class `node-pool`, and requires the variables
/// `vmClass` and `storageClass`.
pub const CLASS: &str = "tanzukubernetescluster";
/// The entry that the service adds to `trust.additionalTrustedCAs`, where that is given.
pub const SERVER_CA: &str = "tmc-injected-ca";
/// The label that the service puts on everything but pools and policies.
pub const CREATOR_LABEL: &str = "tmc.cloud.vmware.com/creator";
/// The reason of the `Ready` condition of a cluster or pool that is stuck or has failed.
pub const FAILURE_REASON: &str = "WaitingForAvailableMachines";
/// The message beside [`FAILURE_REASON`].
pub const FAILURE_MESSAGE: &str = "0 of 1 machines have an address";
/// The namespace in which every cluster keeps its package repositories.
pub const PACKAGE_NAMESPACE: &str = "tanzu-package-repo-global";
/// Someone else's binding, which every access policy starts with.
pub const FOREIGN_GRANT: &str = "auditor SERVICEACCOUNT scanner";
/// The name on the certificate besides `127.0.0.1`, which [`Tmc::proxy`] hands to it.
pub const HOST: &str = "tmc.example.test";

/// A way to sign in. The service takes both at all times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With [`API_TOKEN`] at the cloud console.
    Saas,
    /// With [`USERNAME`] and [`PASSWORD`] at Pinniped.
    SelfManaged,
}

/// One organisation. It dereferences to its [`Server`], for the address, journal, faults and gates.
pub struct Tmc {
    server: Server,
    store: Arc<Mutex<Store>>,
    clock: Clock,
}

impl Tmc {
    /// Starts a service on HTTPS.
    pub fn start() -> Result<Self> {
        Self::start_with(false)
    }

    /// Starts one that demands the client certificate of [`Server::pki`].
    pub fn start_with_client_certificates() -> Result<Self> {
        Self::start_with(true)
    }

    fn start_with(require_client_certificate: bool) -> Result<Self> {
        let clock = Clock::default();
        let mut store = Store::new(clock.clone());
        seed::defaults(&mut store);
        let store = Arc::new(Mutex::new(store));
        let serving = store.clone();
        let handler = move |request| {
            let store = serving.clone();
            async move { gateway::handle(&store, &request).await }
        };
        let tls = Tls { names: vec![HOST.to_owned()], require_client_certificate };
        Ok(Self { server: Server::start(Some(&tls), handler)?, store, clock })
    }

    /// A `provider "tanzu-mission-control"` block with every endpoint here, and `ca_cert`.
    pub fn provider_block(&self, mode: Mode) -> String {
        let host = self.addr();
        let ca = json!(self.pki().map(|pki| &pki.ca_pem));
        let sign_in = match mode {
            Mode::Saas => format!("  vmw_cloud_api_token = \"{API_TOKEN}\"\n"),
            Mode::SelfManaged => format!(
                "  self_managed {{\n    oidc_issuer = \"{host}\"\n    \
                 username    = \"{USERNAME}\"\n    password    = \"{PASSWORD}\"\n  }}\n"
            ),
        };
        format!(
            "provider \"tanzu-mission-control\" {{\n  endpoint           = \"{host}\"\n  \
             vmw_cloud_endpoint = \"{host}\"\n  ca_cert            = {ca}\n\n{sign_in}}}\n"
        )
    }

    /// A proxy for `HTTPS_PROXY` that hands [`HOST`] to this service and refuses every other name.
    pub fn proxy(&self) -> Result<Proxy> {
        Proxy::start(&[HOST], self.addr())
    }

    /// Changes settings, as in `tmc.configure(|s| s.token_lifetime = Duration::from_secs(3))`.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.store().settings);
    }

    /// The service's clock, which expires tokens and times phases.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// How many times a password or API token was presented, refused ones included.
    pub fn sign_ins(&self) -> usize {
        self.store().sessions.sign_ins
    }

    /// How many API calls got 401.
    pub fn rejections(&self) -> usize {
        self.store().sessions.rejections
    }

    /// Every token, code and PKCE verifier so far, to look for in a log.
    pub fn tokens(&self) -> Vec<String> {
        self.store().sessions.secrets.clone()
    }

    /// Makes every token issued so far fail with 401.
    pub fn revoke_tokens(&self) {
        self.store().sessions.revoke();
    }

    /// Loads a recorded `objects.json`, in the place of any namesakes.
    pub fn seed(&self, objects: &Value, what: Seed) -> Result<()> {
        seed::load(&mut self.store(), objects, what)
    }

    /// Adds or replaces a class of [`PROVISIONER`]. Each variable is a name, whether it is
    /// required, and its OpenAPI schema.
    pub fn add_class(&self, name: &str, workers: &[&str], variables: &[(&str, bool, Value)]) {
        self.store().put(Kind::Class, seed::class(name, workers, variables));
    }

    /// Adds a ready cluster to [`PROVISIONER`], with the one pool `md-0`.
    pub fn add_cluster(&self, name: &str) -> Result<()> {
        let (cluster, pool) = seed::cluster(name);
        self.add(Kind::Cluster, cluster)?;
        self.add(Kind::Pool, pool)
    }

    /// Creates an object from `{fullName, meta, spec}` as a POST would, but ready at once.
    pub fn add(&self, kind: Kind, object: Value) -> Result<()> {
        let mut store = self.store();
        let index = writes::create(&mut store, kind, object)?;
        store.records[index].life = phases::Life::ready();
        Ok(())
    }

    /// Every object of a kind, oldest first. Secret values are as they were written, not blanked.
    pub fn objects(&self, kind: Kind) -> Vec<Value> {
        let store = self.store();
        store.of_kind(kind).map(|record| views::whole(&store, record)).collect()
    }

    /// The names of [`Self::objects`].
    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.store().of_kind(kind).map(|record| record.key.name.clone()).collect()
    }

    /// One of [`Self::objects`]. The name of a [`Kind::Delivery`] is `owner/`.
    pub fn object(&self, kind: Kind, name: &str) -> Result<Value> {
        let store = self.store();
        Ok(views::whole(&store, &store.records[store.named(kind, name)?]))
    }

    /// A cluster's variables as one object, with the service's additions.
    pub fn variables(&self, cluster: &str) -> Result<Value> {
        let cluster = self.object(Kind::Cluster, cluster)?;
        let pairs = store::list(&cluster["spec"]["topology"]["variables"]).iter();
        Ok(pairs.map(|pair| (store::text(&pair["name"]), pair["value"].clone())).collect())
    }

    /// Changes an object and raises its `resourceVersion`. The status of a cluster or pool is not
    /// stored: see [`Self::script`].
    pub fn edit(&self, kind: Kind, name: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut store = self.store();
        let index = store.named(kind, name)?;
        change(&mut store.records[index].object);
        store.touch(index);
        Ok(())
    }

    /// Sets one variable of a cluster, as [`Self::edit`] would.
    pub fn set_variable(&self, cluster: &str, name: &str, value: Value) -> Result<()> {
        self.edit(Kind::Cluster, cluster, |cluster| {
            additions::set_variable(&mut cluster["spec"]["topology"], name, value);
        })
    }

    /// Removes an object at once, with all that it owns.
    pub fn remove(&self, kind: Kind, name: &str) -> Result<()> {
        let mut store = self.store();
        let index = store.named(kind, name)?;
        store.remove(index);
        Ok(())
    }

    /// The bindings of a scope's own policy, sorted, each as `ROLE KIND NAME`. A scope is
    /// `organization`, `group/NAME`, `workspace/NAME`, `cluster/NAME` or `namespace/CLUSTER/NAME`.
    pub fn grants(&self, scope: &str) -> Vec<String> {
        let mut store = self.store();
        let policy = policies::policy_of(&mut store, scope);
        policies::grants(&store, policy).iter().map(|grant| grant.join(" ")).collect()
    }

    /// Replaces the bindings of a scope's policy. Both are written as for [`Self::grants`].
    pub fn set_grants(&self, scope: &str, grants: &[&str]) -> Result<()> {
        let grants: Option<_> = grants.iter().map(|grant| policies::parse_grant(grant)).collect();
        let mut store = self.store();
        let policy = policies::policy_of(&mut store, scope);
        policies::set_grants(&mut store, policy, grants.context("a grant has three words")?);
        Ok(())
    }

    /// Puts a cluster in DELETING now, for `delete_time` or while it is [`Outcome::NeverDeleted`].
    pub fn start_deleting(&self, cluster: &str) -> Result<()> {
        let mut store = self.store();
        let (index, now) = (store.named(Kind::Cluster, cluster)?, self.clock.millis());
        let time = store.settings.delete_time;
        store.records[index].life.delete(now, Duration::ZERO, time);
        Ok(())
    }

    /// Sets how the work on a cluster (`tap-0`), pool (`tap-0/md-0`) or namespace (`apps`) ends,
    /// from now on. It need not exist yet.
    /// [`Outcome::Ready`] lets a stuck one go on, and mends a failed one.
    pub fn script(&self, name: &str, outcome: Outcome) {
        self.store().outcomes.insert(name.to_owned(), outcome);
    }

    /// Refuses the next `count` pool writes of a cluster with 400 and
    /// `SystemChecksSucceeded condition is not True`.
    pub fn refuse_pool_writes(&self, cluster: &str, count: usize) {
        self.store().pool_refusals.insert(cluster.to_owned(), count);
    }

    /// How long ago the last cluster came to be healthy with its pools and kubeconfig ready.
    pub fn since_all_ready(&self) -> Result<Duration> {
        let at = phases::all_ready_at(&self.store()).context("not every cluster is ready")?;
        let since =
            u64::try_from(self.clock.millis() - at).context("a cluster is not ready yet")?;
        Ok(Duration::from_millis(since))
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        let mut store = self.store.lock();
        phases::settle(&mut store);
        store
    }
}

impl Deref for Tmc {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
