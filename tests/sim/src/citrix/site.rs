//! Everything that a site holds.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::auth::Tokens;
use super::connection::Connection;
use super::error::{Error, Result};
use super::hypervisors::Startup;
use super::jobs::Jobs;
use super::locations::Location;
use super::{Platform, Settings};
use crate::Clock;
use crate::uuid::uuid;

#[derive(Default)]
pub struct Site {
    pub clock: Clock,
    pub settings: Settings,
    pub tokens: Tokens,
    pub jobs: Jobs,
    pub connections: Vec<Connection>,
    pub pools: Vec<Value>,
    pub zones: Vec<Value>,
    pub locations: Vec<Location>,
    /// By connection name: how it starts once it has been created.
    pub startups: HashMap<String, Startup>,
    /// Zones that Citrix is yet to make, each with the number of reads that will still miss it.
    pub coming_zones: Vec<(Value, usize)>,
    /// By zone id: how many more reads find a zone whose location has been deleted.
    pub leaving_zones: HashMap<String, usize>,
    /// By pool id: the catalog that uses it, and for how many more previews.
    pub blockers: HashMap<String, (String, usize)>,
    /// By pool name: the id that it had in a recording.
    pub recorded_ids: HashMap<String, String>,
}

impl Site {
    pub fn new(clock: Clock) -> Self {
        let mut site = Self { clock, ..Self::default() };
        site.add_zone("Primary");
        site
    }

    pub fn add_zone(&mut self, name: &str) -> String {
        let id = uuid();
        self.zones.push(json!({"Id": id, "Name": name, "IsPrimary": self.zones.is_empty()}));
        id
    }

    pub fn add_connection(&mut self, platform: Platform, name: &str, networks: usize) -> String {
        let connection = Connection::generate(platform, name, networks, &self.zones[0]);
        let id = text(&connection.object["Id"]).to_owned();
        self.connections.push(connection);
        id
    }

    pub fn connection(&mut self, key: &str) -> Result<&mut Connection> {
        self.connections.iter_mut().find(|c| is_called(&c.object, key)).ok_or_else(Error::missing)
    }

    pub fn zone(&mut self, key: &str) -> Result<&mut Value> {
        self.zones.iter_mut().find(|zone| is_called(zone, key)).ok_or_else(Error::missing)
    }

    pub fn pool(&mut self, key: &str) -> Result<&mut Value> {
        self.pools.iter_mut().find(|pool| is_called(pool, key)).ok_or_else(Error::missing)
    }

    pub fn pools_of(&self, connection: &str) -> impl Iterator<Item = &Value> {
        self.pools.iter().filter(move |pool| is_called(&pool["HypervisorConnection"], connection))
    }
}

/// Routes take a name or an id, in any case.
pub fn is_called(object: &Value, key: &str) -> bool {
    ["Id", "Name"].iter().any(|field| text(&object[field]).eq_ignore_ascii_case(key))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
