//! The resource types, and the life cycle that they share.

mod address;
mod allocation;
mod lifecycle;
mod listing;
mod pool;
mod refusals;

pub use address::Address;
pub use allocation::Allocation;
pub use pool::Pool;
