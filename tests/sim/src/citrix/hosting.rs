//! What a test can see and do to connections, zones and resource locations.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::hypervisors::Startup;
use super::site::{is_called, text};
use super::{Citrix, locations};

impl Citrix {
    /// Every connection as it is served, oldest first.
    pub fn connections(&self) -> Vec<Value> {
        self.site().connections.iter().map(|connection| connection.object.clone()).collect()
    }

    /// The password, key or token last written to a connection.
    pub fn connection_secret(&self, connection: &str) -> Result<Option<String>> {
        Ok(self.site().connection(connection)?.secret.clone())
    }

    /// Changes a connection as it is served, as to add or spoil its `CustomProperties`.
    pub fn edit_connection(&self, connection: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        change(&mut self.site().connection(connection)?.object);
        Ok(())
    }

    /// Deletes a connection, in use or not.
    pub fn remove_connection(&self, connection: &str) {
        self.site().connections.retain(|it| !is_called(&it.object, connection));
    }

    /// Keeps the next connection called `name` `Initializing` for `reads` reads; `usize::MAX` is
    /// for good. Its `Fault` then has `state` and `reason`, where the state `None` is health.
    pub fn script_startup(&self, name: &str, reads: usize, state: &str, reason: &str) {
        let fault = json!({"State": state, "Reason": reason});
        self.site().startups.insert(name.to_owned(), Startup { reads, fault });
    }

    /// Every zone as it is served, oldest first.
    pub fn zones(&self) -> Vec<Value> {
        self.site().zones.clone()
    }

    /// One zone as it is served.
    pub fn zone(&self, zone: &str) -> Result<Value> {
        Ok(self.site().zone(zone)?.clone())
    }

    /// Changes a zone as it is served.
    pub fn edit_zone(&self, zone: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        change(self.site().zone(zone)?);
        Ok(())
    }

    /// Every resource location as it is served, oldest first.
    pub fn locations(&self) -> Vec<Value> {
        self.site().locations.iter().map(|location| location.object.clone()).collect()
    }

    /// Adds a resource location with its zone, and gives the location's id.
    pub fn add_location(&self, name: &str) -> String {
        text(&locations::add(&mut self.site(), &json!({"name": name}))["id"]).to_owned()
    }

    /// Deletes the resource location with this id.
    pub fn remove_location(&self, id: &str) {
        locations::remove(&mut self.site(), id);
    }

    /// Registers a connector in the location with this id, which then cannot be deleted.
    pub fn add_connector(&self, id: &str) -> Result<()> {
        let mut site = self.site();
        let location = site.locations.iter_mut().find(|location| location.object["id"] == id);
        location.context("no such location")?.has_connector = true;
        Ok(())
    }
}
