//! Checks of plans, state, import, queries and destruction. Each fails with what it found instead.

mod destroy;
mod import;
mod plan;
mod query;
mod state;
mod values;
