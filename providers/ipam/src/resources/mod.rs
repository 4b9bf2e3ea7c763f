//! The resource types, the life cycle that they share, and the data sources.

mod address;
mod allocation;
mod lifecycle;
mod lookups;
mod pool;

pub use address::Address;
pub use allocation::Allocation;
pub use lookups::{AllocationLookup, PoolLookup};
pub use pool::Pool;
