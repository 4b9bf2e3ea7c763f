//! The provider's resources.

mod item;

use interlock::Catalog;

use crate::Service;

pub fn register(catalog: &mut Catalog<Service>) {
    catalog.listed::<item::Item>();
}
