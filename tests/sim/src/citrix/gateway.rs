//! Takes a request through its prefix, token and headers to the site's routes.

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::auth::{self, ON_PREMISES};
use super::error::{Error, MISSING, Result, error_reply, old_error_reply};
use super::site::Site;
use super::{CUSTOMER_ID, SITE_ID, USERNAME, api, jobs, locations};
use crate::uuid::uuid;
use crate::{Reply, Request};

const TRANSACTION: &str = "Citrix-TransactionId";

#[derive(Clone, Copy, PartialEq)]
enum Prefix {
    Gateway,
    Direct,
    TechPreview,
}

pub fn handle(site: &Mutex<Site>, request: &Request) -> Reply {
    let mut site = site.lock();
    jobs::settle(&mut site);
    let reply = route(&mut site, request).unwrap_or_else(|Error { status, detail }| {
        let status = if detail == MISSING && site.settings.missing_is_500 { 500 } else { status };
        if request.path.contains("/techpreview/") {
            old_error_reply(status, &detail)
        } else {
            error_reply(status, &detail)
        }
    });
    reply.header(TRANSACTION, &request.header(TRANSACTION).map_or_else(uuid, str::to_owned))
}

fn route(site: &mut Site, request: &Request) -> Result<Reply> {
    let decoded: Vec<_> = request
        .path
        .split('/')
        .skip(1)
        .map(|s| percent_decode_str(s).decode_utf8_lossy())
        .collect();
    let segments: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    let (prefix, rest) = match (&*request.method, &segments[..]) {
        ("POST", ["cctrustoauth2", customer, "tokens", "clients"]) => {
            return Ok(auth::cloud(site, customer, request));
        }
        ("POST", [customer, "tokens", "clients"]) => {
            return auth::government(site, customer, request);
        }
        ("POST", ["resourceprovider", customer, "site", "activation"]) => {
            return activate(site, customer, request);
        }
        (_, ["resourcelocations", rest @ ..] | [CUSTOMER_ID, "resourcelocations", rest @ ..]) => {
            return locations::answer(site, request, rest);
        }
        (_, ["cvad", "manage", rest @ ..]) => (Prefix::Gateway, rest),
        (_, ["citrix", "orchestration", "api", "techpreview", rest @ ..]) => {
            (Prefix::TechPreview, rest)
        }
        (_, ["citrix", "orchestration", "api", rest @ ..]) if !site.settings.techpreview_only => {
            (Prefix::Direct, rest)
        }
        _ => return Ok(api::no_route()),
    };
    if request.method == "POST" && rest == ["tokens"] && prefix != Prefix::Gateway {
        return auth::on_premises(site, request);
    }

    let customer = auth::caller(site, request)?;
    if prefix == Prefix::Gateway && customer == ON_PREMISES {
        return Err(Error::new(401, "The gateway takes cloud tokens only."));
    }
    // The old API had its ids in the path alone.
    let expect = |name: &str, value: &str| match request.header(name) {
        None if prefix == Prefix::TechPreview => Ok(()),
        None => Err(Error::new(400, format!("The {name} header is required."))),
        Some(sent) if sent == value => Ok(()),
        Some(_) => Err(Error::new(403, format!("The {name} header is not the caller's."))),
    };
    expect("Citrix-CustomerId", customer)?;
    if customer != ON_PREMISES && asleep(site) {
        return Ok(Reply::html(530, "<h1>The site is not active.</h1>"));
    }
    let get = request.method == "GET";
    let rest = match (prefix, rest) {
        (_, ["me"]) if get => {
            let sites = json!([{"Id": SITE_ID, "Name": "Simulated"}]);
            let customers = json!([{"Id": customer, "Name": customer, "Sites": sites}]);
            return Ok(Reply::json(200, &json!({"DisplayName": USERNAME, "Customers": customers})));
        }
        (Prefix::Gateway, ["Sites", SITE_ID]) | (_, [_, "Sites", SITE_ID]) if get => {
            let version = site.settings.api_version;
            let served =
                json!({"Id": SITE_ID, "Name": "Simulated", "OrchestationApiVersion": version});
            return Ok(Reply::json(200, &served));
        }
        (Prefix::Gateway, rest) => rest,
        (_, [named, SITE_ID, rest @ ..]) if *named == customer => rest,
        _ => return Ok(api::no_route()),
    };
    expect("Citrix-InstanceId", SITE_ID)?;
    let host = request.header("host").unwrap_or_default();
    let base = format!("https://{host}/{}", segments[..segments.len() - rest.len()].join("/"));
    api::Call { request, customer, base }.answer(site, rest)
}

/// Uses up one of the polls that a waking site takes.
fn asleep(site: &mut Site) -> bool {
    let settings = &mut site.settings;
    let waking = !settings.dormant && settings.waking_polls > 0;
    settings.waking_polls -= usize::from(waking);
    settings.dormant || waking
}

fn activate(site: &mut Site, customer: &str, request: &Request) -> Result<Reply> {
    let caller = auth::caller(site, request)?;
    if caller != customer || request.parameter("customerId").as_deref() != Some(caller) {
        return Err(Error::new(403, "The customer is not the caller's."));
    }
    Ok(Reply::status(if std::mem::take(&mut site.settings.dormant) { 202 } else { 200 }))
}
