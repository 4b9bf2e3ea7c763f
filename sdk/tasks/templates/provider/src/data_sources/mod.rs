//! The provider's data sources.

mod item;

use interlock::Catalog;

use crate::Service;

pub fn register(catalog: &mut Catalog<Service>) {
    catalog.data_source::<item::Item>();
}
