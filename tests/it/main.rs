//! The tests that span several crates. Those of one provider are beside it.

#[cfg(target_os = "linux")]
mod bootstrap;
mod compile_fail;
mod releases;
