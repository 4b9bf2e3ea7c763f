//! The list of zones, which is the one collection that pages.

use serde_json::json;

use super::error::{Error, Result};
use super::site::Site;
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
