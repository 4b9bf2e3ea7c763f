//! Resource locations. They are on a service of their own, which has no jobs and no site.

use serde_json::{Value, json};

use super::error::{Error, Result};
use super::members::{check_members, invalid};
use super::site::{Site, text};
use super::{CUSTOMER_ID, auth};
use crate::uuid::uuid;
use crate::{Reply, Request};

const FORBIDDEN_IN_NAMES: &str = r"/\#?%|[]{}<>$^&+";

pub struct Location {
    pub object: Value,
    pub has_connector: bool,
    /// How many more reads get a 404.
    hidden_for: usize,
}

impl Location {
    pub fn new(object: Value) -> Self {
        Self { object, has_connector: false, hidden_for: 0 }
    }
}

pub fn answer(site: &mut Site, request: &Request, path: &[&str]) -> Result<Reply> {
    if auth::caller(site, request)? != CUSTOMER_ID {
        return Err(Error::new(401, "The registry takes cloud tokens only."));
    }
    if request.header("Citrix-CustomerId") != Some(CUSTOMER_ID) {
        return Err(Error::new(403, "The Citrix-CustomerId header is not the caller's."));
    }
    let id = match (&*request.method, path) {
        ("GET", [] | [""]) => {
            let items: Value = site.locations.iter().map(|it| it.object.clone()).collect();
            return Ok(Reply::json(200, &json!({"items": items})));
        }
        ("POST", [] | [""]) => return Ok(Reply::json(200, &add(site, &body(request)?))),
        (_, [id]) => id.to_lowercase(),
        _ => return Ok(Reply::status(404)),
    };
    // This service's 404 has no body.
    let Some(location) = site.locations.iter_mut().find(|it| it.object["id"] == id) else {
        return Ok(Reply::status(404));
    };
    match &*request.method {
        "GET" if location.hidden_for > 0 => {
            location.hidden_for -= 1;
            Ok(Reply::status(404))
        }
        "GET" => Ok(Reply::json(200, &location.object)),
        "PUT" => {
            location.object = served(&id, &body(request)?);
            Ok(Reply::json(200, &location.object))
        }
        "DELETE" if location.has_connector => {
            Ok(Reply::json(400, &json!({"message": "The resource location is not empty."})))
        }
        "DELETE" => {
            remove(site, &id);
            Ok(Reply::status(204))
        }
        _ => Ok(Reply::status(405)),
    }
}

/// Adds a location, whose name need not be unique, and in time its zone.
pub fn add(site: &mut Site, body: &Value) -> Value {
    let object = served(&uuid(), body);
    let zone = json!({
        "Id": uuid(),
        "Name": object["name"],
        "IsPrimary": false,
        "ResourceLocation": {"Id": object["id"], "Name": object["name"]},
        "Metadata": [{"Name": "Citrix_Zone_Origin", "Value": "ResourceLocation"}],
    });
    match site.settings.zone_delay {
        0 => site.zones.push(zone),
        misses => site.coming_zones.push((zone, misses)),
    }
    let hidden_for = site.settings.location_delay;
    site.locations.push(Location { hidden_for, ..Location::new(object.clone()) });
    object
}

/// Removes a location, and in time its zone.
pub fn remove(site: &mut Site, id: &str) {
    let is_its_zone = |zone: &Value| zone["ResourceLocation"]["Id"] == id;
    site.locations.retain(|location| location.object["id"] != id);
    site.coming_zones.retain(|(zone, _)| !is_its_zone(zone));
    if site.settings.zone_lingers == 0 {
        site.zones.retain(|zone| !is_its_zone(zone));
    } else if let Some(zone) = site.zones.iter().find(|zone| is_its_zone(zone)) {
        site.leaving_zones.insert(text(&zone["Id"]).to_owned(), site.settings.zone_lingers);
    }
}

fn body(request: &Request) -> Result<Value> {
    if !auth::has_type(request, "application/json") {
        return Err(Error::new(415, "The body must be application/json."));
    }
    let body = request.json().unwrap_or_default();
    check_members(&body, &["name", "internalOnly", "timeZone"])?;
    let name = text(&body["name"]);
    if name.is_empty() || name.contains(|sign| FORBIDDEN_IN_NAMES.contains(sign)) {
        return Err(invalid("name is not valid."));
    }
    Ok(body)
}

fn served(id: &str, body: &Value) -> Value {
    json!({
        "id": id,
        "name": body["name"],
        "internalOnly": body["internalOnly"] == true,
        "timeZone": body["timeZone"].as_str().unwrap_or("GMT Standard Time"),
        "readOnly": false,
    })
}
