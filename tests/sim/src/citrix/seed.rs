//! Fills a site from recorded objects.

use anyhow::{Context, Result};
use serde_json::Value;

use super::connection::Connection;
use super::locations::Location;
use super::site::{Site, items, text};

/// How much of a recording to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seed {
    /// The site before the apply. A pool first made under a recorded name gets the recorded id.
    WithoutPools,
    /// The site after the apply.
    WithPools,
}

pub fn load(site: &mut Site, objects: &Value, what: Seed) -> Result<()> {
    for object in items(&objects["hypervisors"]) {
        match site.connection(text(&object["Id"])) {
            Ok(known) => known.object = object.clone(),
            Err(_) => site.connections.push(Connection::new(object.clone())),
        }
    }
    for zone in items(&objects["zones"]) {
        site.zones.retain(|known| known["Id"] != zone["Id"] && known["Name"] != zone["Name"]);
        site.zones.push(zone.clone());
    }
    for object in items(&objects["locations"]) {
        site.locations.retain(|known| known.object["id"] != object["id"]);
        site.locations.push(Location::new(object.clone()));
    }
    for child in items(&objects["listings"]).iter().flat_map(|listing| items(&listing["Children"]))
    {
        let name = text(&child["XDPath"]).split('\\').nth(2);
        learn(site, name.with_context(|| format!("{child} names no connection"))?, child)?;
    }
    for pool in items(&objects["pools"]) {
        // Pools tell of parents that no recorded listing shows.
        let connection = text(&pool["HypervisorConnection"]["Id"]);
        for field in pool.as_object().context("a pool is not an object")?.values() {
            for resource in field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice) {
                learn(site, connection, resource)?;
            }
        }
        if what == Seed::WithPools {
            site.pools.retain(|known| known["Id"] != pool["Id"]);
            site.pools.push(pool.clone());
        } else {
            site.recorded_ids.insert(text(&pool["Name"]).into(), text(&pool["Id"]).into());
        }
    }
    Ok(())
}

fn learn(site: &mut Site, connection: &str, resource: &Value) -> Result<()> {
    let path = text(&resource["RelativePath"]);
    if !path.is_empty() {
        let node = site.connection(connection)?.tree.add(path);
        node.id = text(&resource["Id"]).to_owned();
        // A pool calls an SCVMM host `{group}\{host}`, and a listing only `{host}`.
        node.name = text(&resource["Name"]).rsplit('\\').next().unwrap_or_default().to_owned();
    }
    Ok(())
}
