//! The commands `new`, `docs`, `install` and `dist`, for the `xtask` of a provider's crate.
//!
//! This is a whole `xtask/src/main.rs`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     interlock_tasks::main()
//! }
//! ```
//!
//! An `xtask` with commands of its own flattens [`Task`] into them.
//!
//! The commands work on the Cargo workspace that holds the current directory. A provider is its top
//! package, or a package under `providers/`, that has a binary named `terraform-provider-<type>`.
//! It is installed and released with the package's version, under this address:
//!
//! ```toml
//! [package.metadata.provider]
//! address = "example.com/acme/thing" # The default is terraform.local/interlock/<type>.
//! ```

mod address;
mod dist;
mod docs;
mod install;
mod new;
mod provider;
mod upstream;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

pub use dist::{Program, build_as_released};
pub use provider::Provider;

/// A command and its arguments.
///
/// ```
/// use clap::Parser;
///
/// #[derive(Parser)]
/// enum Command {
///     #[command(flatten)]
///     Task(interlock_tasks::Task),
///     /// Start the service in a container
///     Up,
/// }
///
/// assert!(matches!(Command::parse_from(["xtask", "docs", "--check"]), Command::Task(_)));
/// assert!(matches!(Command::parse_from(["xtask", "up"]), Command::Up));
/// ```
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Task {
    /// Make a new provider, with a resource, a data source, examples, docs and tests
    New(new::Options),
    /// Generate the reference pages from the schemas and examples
    Docs(docs::Options),
    /// Build the providers and put them where both CLIs find them
    Install(install::Options),
    /// Build release archives, in the registry's layout and as mirrors
    Dist(dist::Options),
}

impl Task {
    /// Runs the command. Progress goes to standard error, and text to paste to standard output.
    pub fn run(&self) -> Result<()> {
        match self {
            Self::New(options) => new::run(options),
            Self::Docs(options) => docs::run(options),
            Self::Install(options) => install::run(options),
            Self::Dist(options) => dist::run(options),
        }
    }
}

/// Documents, installs and releases this provider.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    #[command(subcommand)]
    task: Task,
}

/// Runs the [`Task`] that the command line names, and prints its error if it fails.
pub fn main() -> ExitCode {
    match Arguments::parse().task.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Error: {error:?}");
            ExitCode::FAILURE
        }
    }
}
