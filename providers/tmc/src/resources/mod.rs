//! The resource types.

pub mod cluster;
pub mod fleet;
mod gitops;
pub mod iam_policy;
pub mod scope;

use interlock::Catalog;

use crate::Tmc;

pub fn register(catalog: &mut Catalog<Tmc>) {
    catalog.listed::<cluster::Cluster>().resource::<iam_policy::IamPolicy>();
    fleet::register(catalog);
    gitops::register(catalog);
}
