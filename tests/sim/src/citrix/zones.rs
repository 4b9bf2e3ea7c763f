//! Zones. Theirs is the one collection that pages.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::members::{check_length, check_members, merge_metadata};
use super::site::{Site, is_called, text};
use crate::uuid::uuid;
use crate::{Reply, Request};

/// With characters that a client has to escape.
const TOKEN_START: &str = "z+/=";

pub fn page(site: &Site, request: &Request) -> Result<Reply> {
    let invalid = |name: &str| Error::new(400, format!("{name} is not valid."));
    let limit = request.parameter("limit").map_or(Some(250), |limit| limit.parse().ok());
    let limit: usize = limit.filter(|n| (1..=1000).contains(n)).ok_or_else(|| invalid("limit"))?;
    let start = match request.parameter("continuationToken").filter(|token| !token.is_empty()) {
        None => Some(0),
        Some(token) => token.strip_prefix(TOKEN_START).and_then(|at| at.parse().ok()),
    };
    let total = site.zones.len();
    let start: usize =
        start.filter(|at| *at <= total).ok_or_else(|| invalid("continuationToken"))?;
    let end = total.min(start + limit.min(site.settings.zone_page));
    let next = (end < total).then(|| format!("{TOKEN_START}{end}"));
    let zones = &site.zones[start..end];
    Ok(Reply::json(200, &json!({"Items": zones, "ContinuationToken": next, "TotalItems": total})))
}

/// Reads a zone. Cloud zones come and go after a number of such reads.
pub fn read(site: &mut Site, key: &str) -> Result<Value> {
    if let Some(at) = site.coming_zones.iter().position(|(zone, _)| is_called(zone, key)) {
        match &mut site.coming_zones[at].1 {
            0 => site.zones.push(site.coming_zones.remove(at).0),
            misses => *misses -= 1,
        }
    }
    let zone = site.zone(key)?.clone();
    match site.leaving_zones.get_mut(text(&zone["Id"])) {
        Some(0) => {
            site.zones.retain(|other| other["Id"] != zone["Id"]);
            return Err(Error::missing());
        }
        Some(reads) => *reads -= 1,
        None => {}
    }
    Ok(zone)
}

/// Checks a create request, and gives the zone that it would make.
pub fn build(site: &Site, body: &Value) -> Result<Value> {
    check_length("Name", text(&body["Name"]), 1..=64)?;
    let mut zone = json!({"Id": uuid(), "IsPrimary": false, "ResourceLocation": null});
    merge(site, &mut zone, body)?;
    Ok(zone)
}

pub fn insert(site: &mut Site, zone: Value) -> Result<Value> {
    check_name(site, text(&zone["Name"]), &zone["Id"])?;
    site.zones.push(zone.clone());
    Ok(zone)
}

/// Checks an update request, and gives the zone as it would leave it.
pub fn patched(site: &mut Site, id: &str, body: &Value) -> Result<Value> {
    let mut zone = site.zone(id)?.clone();
    merge(site, &mut zone, body)?;
    Ok(zone)
}

pub fn delete(site: &mut Site, id: &str) -> Result<()> {
    let is_primary = site.zone(id)?["IsPrimary"] == true;
    if is_primary || site.connections.iter().any(|it| it.object["Zone"]["Id"] == id) {
        return Err(Error::new(409, "The zone is not empty."));
    }
    site.zones.retain(|zone| zone["Id"] != id);
    Ok(())
}

fn merge(site: &Site, zone: &mut Value, body: &Value) -> Result<()> {
    check_members(body, &["Name", "Description", "Metadata"])?;
    if let Some(name) = body["Name"].as_str() {
        check_name(site, name, &zone["Id"])?;
        zone["Name"] = name.into();
    }
    if let Some(description) = body["Description"].as_str() {
        check_length("Description", description, 0..=512)?;
        zone["Description"] = description.into();
    }
    merge_metadata(zone, body);
    Ok(())
}

fn check_name(site: &Site, name: &str, own_id: &Value) -> Result<()> {
    check_length("Name", name, 1..=64)?;
    if site.zones.iter().any(|zone| is_called(zone, name) && zone["Id"] != *own_id) {
        return Err(Error::new(409, format!("A zone named '{name}' already exists.")));
    }
    Ok(())
}
