//! Interlock's development commands, run as `cargo xtask <command>`.

#[cfg_attr(not(unix), allow(dead_code))]
mod argocd;
#[cfg(unix)]
mod bench;
mod codegen;
mod demo;
mod dist;
mod docs;
mod host;
mod install;
mod new;
mod providers;
mod sim;
#[cfg(unix)]
mod stress;
#[cfg(unix)]
mod synthetic;
mod test;
mod upstream;

use anyhow::Result;
use clap::Parser;
use interlock_test::cargo;

/// Interlock's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run a provider's showcase under a real CLI
    Demo {
        /// The provider to show
        #[arg(default_value = "ipam")]
        provider: String,
        /// terraform or tofu [default: whichever is installed]
        #[arg(long, value_parser = host::parse)]
        cli: Option<interlock_test::Cli>,
    },
    /// Run a simulator on loopback and print a provider block for it
    Sim {
        /// The service to simulate
        service: String,
    },
    /// Install the tools that tests need, then run every test
    Test {
        /// Passed on to `cargo test --workspace`, such as a name filter
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Build the providers and put them where both CLIs find them
    Install(install::Options),
    /// Build release archives, in the registry's layout and as mirrors
    Dist(dist::Options),
    /// Make a new provider, with a resource, an example, a docs page and a test
    New(new::Options),
    /// Drive the providers through random changes and faults, and check what is left
    #[cfg(unix)]
    Stress(stress::Options),
    /// Generate docs/<provider> from the schemas and examples
    Docs {
        /// Fail if a page is stale instead of writing it
        #[arg(long)]
        check: bool,
    },
    /// Generate proto/src/generated from the .proto files
    Codegen {
        /// Fail if the code is stale instead of writing it
        #[arg(long)]
        check: bool,
    },
    /// Measure whole CLI runs beside terraform_data and upstream providers
    #[cfg(unix)]
    Bench(bench::Options),
    /// Run a program and record what it used; `bench` puts this between the CLI and a provider
    #[cfg(unix)]
    #[command(hide = true)]
    Meter { log: std::path::PathBuf, program: std::path::PathBuf, args: Vec<String> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Demo { provider, cli } => demo::run(providers::named(&provider)?, cli),
        Command::Sim { service } => sim::run(&service),
        Command::Test { args } => test::run(&args),
        Command::Install(options) => install::run(&options),
        Command::Dist(options) => dist::run(&options),
        Command::New(options) => new::run(&options),
        #[cfg(unix)]
        Command::Stress(options) => stress::run(&options),
        Command::Docs { check } => docs::run(&cargo::project()?.root, check),
        Command::Codegen { check } => codegen::run(&cargo::project()?.root, check),
        #[cfg(unix)]
        Command::Bench(options) => bench::run(&options),
        #[cfg(unix)]
        Command::Meter { log, program, args } => bench::meter::run(&log, &program, &args),
    }
}
