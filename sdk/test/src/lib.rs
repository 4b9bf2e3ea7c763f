//! Drives providers through the real `terraform` and `tofu`.
//!
//! ```no_run
//! use interlock_test::{Cli, Workspace, both_clis};
//!
//! both_clis! {
//!     fn a_pool_converges(cli: Cli) -> anyhow::Result<()> {
//!         let ws = Workspace::new(cli, &["ipam"])?;
//!         ws.config(r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#)?;
//!         ws.apply()?;
//!         assert_eq!(ws.state()?.string("ipam_pool.p", "id")?, "10.0.0.0/16");
//!         ws.expect_no_changes()
//!     }
//! }
//! ```
//!
//! | To check | Call |
//! |---|---|
//! | A plan | [`Plan::expect_actions`], [`Workspace::expect_planned`], [`Workspace::expect_unknown`], [`Workspace::expect_no_changes`] |
//! | The state | [`State::expect_attributes`] |
//! | An import | [`Workspace::expect_import_by_id`], [`Workspace::expect_import_by_identity`] |
//! | A list resource | [`Workspace::query`], [`Workspace::expect_generated_imports`] |
//! | A destroy | [`Workspace::expect_destroyed`] |
//! | An error | [`Workspace::plan_error`] or [`Workspace::apply_error`], then [`mentions`] |
//!
//! [`Workspace::run`] runs any other command. A workspace that is dropped with
//! objects in its state [destroys them](Cleanup).
//!
//! | Variable | Effect |
//! |---|---|
//! | `INTERLOCK_TERRAFORM`, `INTERLOCK_TOFU` | The program to run, whatever PATH holds |
//! | `INTERLOCK_PROVIDERS` | A folder of prebuilt providers, so that nothing is built |
//! | `INTERLOCK_CLEANUP` | The default [`Cleanup`]: `always`, `on-failure` or `never` |

#[cfg(unix)]
mod blow;
pub mod cargo;
mod checks;
mod cleanup;
mod cli;
mod commands;
mod fixture;
pub mod hcl;
pub mod mirror;
mod output;
mod plan;
mod poll;
mod port;
mod process;
pub mod schema;
mod state;
pub mod tools;
mod workspace;

#[cfg(unix)]
pub use blow::Blow;
pub use cleanup::{Cleanup, run_test};
pub use cli::Cli;
pub use output::{Output, mentions};
pub use plan::Plan;
pub use poll::{DEADLINE, poll_until};
pub use port::free_port;
pub use process::{Running, clear_environment};
pub use state::State;
pub use workspace::Workspace;
