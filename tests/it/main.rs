//! Acceptance tests under the real CLIs. They share one binary, so that the suite links once.

mod ipam;
mod sdk;
