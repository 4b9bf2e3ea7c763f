//! The hosting part of Citrix DaaS: sign-in, jobs, zones, connections, pools and resource locations.
//!
//! One HTTPS port serves the on-premises, cloud and government APIs. A new site has the zone
//! `Primary` and no connections: see [`Citrix::add_connection`] and [`Citrix::seed`].
//!
//! Methods take a connection or a pool by name or id. They act as an administrator at the console
//! would: they skip jobs, faults and gates, and leave nothing in the journal.
//!
//! ```
//! use interlock_sim::citrix::{Citrix, JobKind, Outcome, Platform};
//!
//! let citrix = Citrix::start()?;
//! let id = citrix.add_connection(Platform::Azure, "azure", 19);
//! citrix.script_jobs(JobKind::Create, 1, Outcome::failed("The quota is used up."));
//! let arguments = Platform::Azure.pool_arguments(1);
//! assert!(arguments.contains("vnet-01") && citrix.connection("azure")?["Id"] == *id);
//! # anyhow::Ok(())
//! ```

mod api;
mod auth;
mod connection;
mod error;
mod gateway;
mod hosting;
mod hypervisors;
mod jobs;
mod locations;
mod members;
mod path;
mod platform;
mod pools;
pub mod route;
mod seed;
mod settings;
mod site;
mod tree;
mod zones;

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub use self::error::{error_reply, old_error_reply, throttled};
pub use self::jobs::{JobKind, Outcome};
pub use self::platform::Platform;
pub use self::seed::Seed;
pub use self::settings::Settings;
use self::site::Site;
use crate::{Clock, Gate, Proxy, Server, Tls};

/// The on-premises account.
pub const USERNAME: &str = "EXAMPLE\\admin";
/// The password of [`USERNAME`].
pub const PASSWORD: &str = "fake-password-not-a-secret";
/// The cloud and government customer.
pub const CUSTOMER_ID: &str = "fakecustomer1";
/// The cloud and government API client.
pub const CLIENT_ID: &str = "fake-client-id";
/// The secret of [`CLIENT_ID`].
pub const CLIENT_SECRET: &str = "fake-client-secret+/=";
/// The id of the one site.
pub const SITE_ID: &str = "5e1f0c52-7a3b-4d19-9c60-2b8e4f7d1a35";
/// The names on the certificate besides `127.0.0.1`, which [`Citrix::proxy`] hands to it.
/// The last is for a cloud customer's `hostname` with direct routing.
pub const HOSTS: [&str; 11] = [
    "api.cloud.com",
    "api.cloudburrito.com",
    "api.citrixcloud.jp",
    "api.citrixcloudstaging.jp",
    "trust.citrixworkspacesapi.us",
    "trust.ctxwsstgapi.us",
    "registry.citrixworkspacesapi.us",
    "registry.ctxwsstgapi.us",
    "fakecustomer1.xendesktop.us",
    "fakecustomer1.xdstaging.us",
    "fakecustomer1.xendesktop.net",
];

/// One site. It dereferences to its [`Server`], for the address, journal, faults and gates.
pub struct Citrix {
    server: Server,
    site: Arc<Mutex<Site>>,
    clock: Clock,
}

impl Citrix {
    /// Starts a site on HTTPS.
    pub fn start() -> Result<Self> {
        let clock = Clock::default();
        let site = Arc::new(Mutex::new(Site::new(clock.clone())));
        let serving = site.clone();
        let handler = move |request| std::future::ready(gateway::handle(&serving, &request));
        let tls = Tls { names: HOSTS.map(str::to_owned).into(), ..Tls::default() };
        Ok(Self { server: Server::start(Some(&tls), handler)?, site, clock })
    }

    /// A `provider "citrix"` block for on-premises sign-in, in the `cvad_config` form.
    pub fn provider_block(&self) -> String {
        format!("provider \"citrix\" {{\n  cvad_config = {{\n{}  }}\n}}\n", self.arguments("    "))
    }

    /// The same in the flat form of citrix/citrix before v1.0.0.
    pub fn flat_provider_block(&self) -> String {
        format!("provider \"citrix\" {{\n{}}}\n", self.arguments("  "))
    }

    fn arguments(&self, indent: &str) -> String {
        let arguments = [
            ("hostname", json!(self.addr().to_string())),
            ("client_id", json!(USERNAME)),
            ("client_secret", json!(PASSWORD)),
            ("disable_ssl_verification", json!(true)),
        ];
        arguments.map(|(name, value)| format!("{indent}{name:24} = {value}\n")).concat()
    }

    /// A proxy for `HTTPS_PROXY` that hands [`HOSTS`] to this site and refuses every other name.
    /// Set `SSL_CERT_FILE` to the `ca_file` of [`Server::pki`] beside it.
    pub fn proxy(&self) -> Result<Proxy> {
        Proxy::start(&HOSTS, self.addr())
    }

    /// Changes settings, as in `citrix.configure(|s| s.write_job_time = Duration::from_secs(1))`.
    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.site().settings);
    }

    /// The site's clock, which expires tokens and times jobs.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// How many sign-ins were tried, refused ones included.
    pub fn sign_ins(&self) -> usize {
        self.site().tokens.sign_ins
    }

    /// Every token issued so far, to look for in a log.
    pub fn tokens(&self) -> Vec<String> {
        self.site().tokens.issued()
    }

    /// A cloud JWT for `CITRIX_ACCESS_TOKEN` that expires in `lifetime` seconds. It is no sign-in.
    pub fn access_token(&self, lifetime: i64) -> String {
        self.site().tokens.issue(CUSTOMER_ID, self.clock.now() + lifetime)
    }

    /// Makes every token issued so far fail with 401.
    pub fn revoke_tokens(&self) {
        self.site().tokens.revoke();
    }

    /// Adds a connection with the tree that [`Platform`] describes, and gives its id.
    pub fn add_connection(&self, platform: Platform, name: &str, networks: usize) -> String {
        self.site().add_connection(platform, name, networks)
    }

    /// Loads a recorded `objects.json`: any of `hypervisors`, `listings`, `zones`, `locations`
    /// and `pools`.
    /// Objects whose ids are already here are replaced, so `updated/objects.json` can follow.
    pub fn seed(&self, objects: &Value, what: Seed) -> Result<()> {
        seed::load(&mut self.site(), objects, what)
    }

    /// A connection as it is served.
    pub fn connection(&self, connection: &str) -> Result<Value> {
        Ok(self.site().connection(connection)?.object.clone())
    }

    /// Sets a connection's `Fault`. Its lookups and writes fail until `state` is `None` again.
    pub fn set_connection_fault(&self, connection: &str, state: &str, reason: &str) -> Result<()> {
        self.site().connection(connection)?.object["Fault"] =
            json!({"State": state, "Reason": reason});
        Ok(())
    }

    /// Adds a resource and any parents that it lacks, by a relative path such as
    /// `Main DC.datacenter/Gold.cluster/Lab.network`. A `/` in a name is written `` `/ ``.
    pub fn add_resource(&self, connection: &str, path: &str) -> Result<()> {
        self.add_stale_resource(connection, path, 0)
    }

    /// Adds a resource that listings leave out until the `refetches`-th one of its parent with
    /// `noCache=true`. With 1, only the service's cache is behind; with more, the platform is too.
    pub fn add_stale_resource(&self, connection: &str, path: &str, refetches: usize) -> Result<()> {
        self.site().connection(connection)?.tree.add(path).hidden_for = refetches;
        Ok(())
    }

    /// Adds a zone and gives its id.
    pub fn add_zone(&self, name: &str) -> String {
        self.site().add_zone(name)
    }

    /// Every pool as it is served, oldest first.
    pub fn pools(&self) -> Vec<Value> {
        self.site().pools.clone()
    }

    /// One pool as it is served.
    pub fn pool(&self, pool: &str) -> Result<Value> {
        Ok(self.site().pool(pool)?.clone())
    }

    /// Makes a pool from the body of a create request, and gives its id.
    pub fn add_pool(&self, connection: &str, body: &Value) -> Result<String> {
        let mut site = self.site();
        let pool = pools::build(&mut site, connection, body)?;
        let id = site::text(&pool["Id"]).to_owned();
        site.pools.push(pool);
        Ok(id)
    }

    /// Changes a pool as it is served, as in `citrix.edit_pool("a", |p| p["Name"] = "b".into())`.
    pub fn edit_pool(&self, pool: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        change(self.site().pool(pool)?);
        Ok(())
    }

    /// Deletes a pool, blocked or not.
    pub fn remove_pool(&self, pool: &str) -> Result<()> {
        let mut site = self.site();
        let id = site.pool(pool)?["Id"].clone();
        site.pools.retain(|pool| pool["Id"] != id);
        Ok(())
    }

    /// Makes `catalog` depend on a pool for its next `previews` delete previews; `usize::MAX` is
    /// for good and 0 lifts the block. A delete job fails meanwhile.
    pub fn block_delete(&self, pool: &str, catalog: &str, previews: usize) -> Result<()> {
        let mut site = self.site();
        let id = site::text(&site.pool(pool)?["Id"]).to_owned();
        site.blockers.insert(id, (catalog.to_owned(), previews));
        Ok(())
    }

    /// Gives `outcome` to the next `count` jobs of `kind`; `usize::MAX` is all of them. Scripts
    /// for one kind take their turns in the order they were added.
    pub fn script_jobs(&self, kind: JobKind, count: usize, outcome: Outcome) {
        self.site().jobs.script.push((kind, count, outcome));
    }

    /// Gives `outcome` to the next `count` jobs that create a connection or a zone called `name`.
    pub fn script_creates(&self, name: &str, count: usize, outcome: Outcome) {
        self.site().jobs.script_by_name.insert(name.to_owned(), (count, outcome));
    }

    /// Removes the scripted outcomes that are left.
    pub fn clear_job_scripts(&self) {
        let mut site = self.site();
        site.jobs.script.clear();
        site.jobs.script_by_name.clear();
    }

    /// Keeps new jobs of `kind` `InProgress` until the gate lets them go or they are cancelled.
    pub fn hold_jobs(&self, kind: JobKind) -> Gate {
        self.site().jobs.gates.add(kind.name())
    }

    /// Every job of `kind` as it is served (`Id`, `Status`, ...), oldest first.
    pub fn jobs(&self, kind: JobKind) -> Vec<Value> {
        self.site().jobs.of_kind(kind)
    }

    fn site(&self) -> MutexGuard<'_, Site> {
        let mut site = self.site.lock();
        jobs::settle(&mut site);
        site
    }
}

impl Deref for Citrix {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
