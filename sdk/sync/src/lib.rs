//! Keyed locks and batching, built from one mutex and wakers and tied to no runtime.
//!
//! The unit tests swap that mutex for a model checker's and explore interleavings;
//! `tests/threads.rs` runs the real one under threads.

mod batch;
mod locks;
#[cfg(test)]
mod schedule_tests;

pub use batch::{BatchQueue, Leader, Taken, Ticket, Turn};
pub use locks::{Access, Held, KeyedLocks};

#[cfg(not(test))]
use parking_lot::Mutex;
#[cfg(test)]
use schedule_tests::Mutex;
