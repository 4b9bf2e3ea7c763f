//! The SDK through its public API, without a CLI.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod batches;
mod codec;
mod planning;
