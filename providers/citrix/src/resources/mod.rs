//! The resource types: locations, zones, connections (hypervisors, to the API) and pools.

mod creation;
mod hypervisor;
mod location;
mod member;
mod metadata;
mod names;
mod payload;
mod pool;
mod timeouts;
mod zone;

use interlock::{Catalog, Error, Model, Result};

use crate::Citrix;

pub fn register(catalog: &mut Catalog<Citrix>) {
    catalog.listed::<location::Location>();
    zone::register(catalog);
    hypervisor::register(catalog);
    pool::register(catalog);
}

/// Members of a request's or a reply's JSON.
type Body = serde_json::Map<String, serde_json::Value>;

/// Builds a [`Body`] from `"Name": value` pairs.
macro_rules! body {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::resources::Body::from_iter([$(($name.to_owned(), serde_json::json!($value))),*])
    };
}
use body;

/// What an `import` block names a location, a zone or a connection by.
#[derive(Model)]
pub struct Identity {
    /// The object's GUID.
    id: String,
}

pub fn check_guid(text: &str) -> Result<()> {
    let has_guid_shape = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    if !has_guid_shape || !text.chars().all(|sign| sign == '-' || sign.is_ascii_hexdigit()) {
        return Err(Error::new(format!("{text:?} is not a GUID"))
            .hint("Give the object's `id`. A data source finds that from its name."));
    }
    Ok(())
}
