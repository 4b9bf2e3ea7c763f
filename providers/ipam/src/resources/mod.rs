//! The resource types, and the life cycle that they share.

mod allocation;
mod lifecycle;
mod pool;

pub use allocation::Allocation;
pub use pool::Pool;
