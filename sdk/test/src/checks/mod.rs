//! Checks of plans, state, import and destruction. Each fails with what it found instead.

mod destroy;
mod import;
mod plan;
mod state;
mod values;
