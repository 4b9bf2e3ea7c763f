//! The routes below a site's base.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::jobs::{self, Work};
use super::site::{Site, is_called, text};
use super::{auth, hypervisors, pools, zones};
use crate::{Reply, Request};

/// A request that has passed the gateway.
pub struct Call<'a> {
    pub request: &'a Request,
    pub customer: &'static str,
    pub base: String,
}

impl Call<'_> {
    pub fn answer(&self, site: &mut Site, path: &[&str]) -> Result<Reply> {
        match (&*self.request.method, path) {
            ("GET", ["Jobs"]) => Ok(collection(site.jobs.of_customer(self.customer))),
            ("GET", ["Jobs", id]) => site.jobs.get(self.customer, id),
            ("GET", ["Jobs", id, "Results"]) => site.jobs.results(self.customer, id),
            ("POST", ["Jobs", id, "$cancel"]) => site.jobs.cancel(self.customer, id),
            ("GET", ["Zones"]) => zones::page(site, self.request),
            ("GET", ["Zones", key]) => Ok(Reply::json(200, &zones::read(site, key)?)),
            (_, ["Zones", rest @ ..]) => self.write_zone(site, rest),
            ("POST", ["hypervisors"]) => {
                let details = hypervisors::check_create(site, &self.body()?)?;
                self.perform(site, "", Work::CreateHypervisor { details })
            }
            ("GET", ["hypervisors", "supportedPlugins"]) => {
                let plugins = hypervisors::plugins(site, self.flag("includeUnavailable"));
                Ok(collection(plugins.into_iter()))
            }
            ("GET", ["hypervisors"]) => {
                Ok(collection(site.connections.iter().map(|c| c.object.clone())))
            }
            ("GET", ["hypervisorsAndResourcePools"]) => {
                Ok(collection(site.connections.iter().map(|connection| {
                    let mut item = connection.object.clone();
                    let pools = site.pools_of(text(&connection.object["Id"]));
                    item["ResourcePools"] = pools.cloned().collect();
                    item
                })))
            }
            (_, ["hypervisors", key, rest @ ..]) => {
                let connection = text(&site.connection(key)?.object["Id"]).to_owned();
                self.on_connection(site, &connection, rest)
            }
            _ => Ok(no_action()),
        }
    }

    fn write_zone(&self, site: &mut Site, path: &[&str]) -> Result<Reply> {
        let work = match (&*self.request.method, path) {
            ("POST" | "DELETE", _) if self.customer != auth::ON_PREMISES => {
                return Err(Error::new(400, "Cloud zones follow their resource locations."));
            }
            ("POST", []) => Work::CreateZone { zone: zones::build(site, &self.body()?)? },
            ("PATCH", [key]) => {
                let zone = text(&site.zone(key)?["Id"]).to_owned();
                let body = self.body()?;
                zones::patched(site, &zone, &body)?;
                Work::UpdateZone { zone, body }
            }
            ("DELETE", [key]) => Work::DeleteZone { zone: text(&site.zone(key)?["Id"]).to_owned() },
            _ => return Ok(no_action()),
        };
        self.perform(site, "", work)
    }

    fn on_connection(&self, site: &mut Site, connection: &str, path: &[&str]) -> Result<Reply> {
        let work = match (&*self.request.method, path) {
            ("GET", []) => return Ok(Reply::json(200, &hypervisors::read(site, connection)?)),
            ("PATCH", []) => {
                let mut body = self.body()?;
                if site.settings.reads_gcp_key_from_oracle_member
                    && let Some(key) = body.get("ServiceAccountCredential").cloned()
                {
                    body["ServiceAccountCredentials"] = key;
                }
                hypervisors::check_update(site, connection, &body)?;
                Work::UpdateHypervisor { body }
            }
            ("DELETE", []) => Work::DeleteHypervisor,
            ("GET", ["deletePreview"]) => Work::PreviewHypervisor,
            ("GET", ["allResources"]) => Work::List {
                path: self.request.parameter("path").unwrap_or_default(),
                kind: self.request.parameter("type"),
                fresh: self.flag("noCache"),
            },
            ("GET", ["resourcePools"]) => {
                return Ok(collection(site.pools_of(connection).cloned()));
            }
            ("POST", ["resourcePools"]) => {
                Work::Create { pool: pools::build(site, connection, &self.body()?)? }
            }
            (method, ["resourcePools", key, rest @ ..]) => {
                let found = site.pools_of(connection).find(|pool| is_called(pool, key));
                let found = found.ok_or_else(Error::missing)?;
                let pool = text(&found["Id"]).to_owned();
                match (method, rest) {
                    ("GET", []) if site.settings.stale_pool_cache && !self.flag("noCache") => {
                        return Err(Error::missing());
                    }
                    ("GET", []) => return Ok(Reply::json(200, found)),
                    ("GET", ["deletePreview"]) => Work::Preview { pool },
                    ("DELETE", []) => Work::Delete { pool },
                    ("PATCH", []) => {
                        let body = self.body()?;
                        pools::patched(site, &pool, &body)?;
                        Work::Update { pool, body }
                    }
                    _ => return Ok(no_action()),
                }
            }
            _ => return Ok(no_action()),
        };
        self.perform(site, connection, work)
    }

    /// `connection` is empty for work that is not on an existing connection.
    fn perform(&self, site: &mut Site, connection: &str, work: Work) -> Result<Reply> {
        if self.flag("async") {
            Ok(jobs::start(site, self.customer, &self.base, connection, work))
        } else {
            jobs::run_now(site, connection, work)
        }
    }

    fn flag(&self, name: &str) -> bool {
        self.request.parameter(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn body(&self) -> Result<Value> {
        if !auth::has_type(self.request, "application/json") {
            return Err(Error::new(415, "The body must be application/json."));
        }
        let body = self.request.json().ok().filter(Value::is_object);
        body.ok_or_else(|| Error::new(400, "The body is not a JSON object."))
    }
}

/// The web server's own page, not an error of the API.
pub fn no_route() -> Reply {
    Reply::html(404, "<h1>Not Found</h1>")
}

/// A path within the API that it does not serve gets a 404 with no body.
fn no_action() -> Reply {
    Reply::status(404)
}

fn collection(items: impl Iterator<Item = Value>) -> Reply {
    let items: Vec<_> = items.collect();
    Reply::json(200, &json!({"TotalItems": items.len(), "Items": items, "ContinuationToken": null}))
}
