//! The resource types.

pub mod cluster;
mod gitops;
pub mod group;

use interlock::Catalog;

use crate::Tmc;

pub fn register(catalog: &mut Catalog<Tmc>) {
    catalog.listed::<cluster::Cluster>().listed::<group::Group>();
    gitops::register(catalog);
}
