//! Interlock's development commands, run as `cargo xtask <command>`.
//!
//! Those that every provider needs come from `interlock-tasks`. The others are programs of their
//! own, so that no command compiles another's dependencies.

mod launch;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;
use interlock_tasks::Task;

/// Interlock's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run a provider's showcase under a real CLI
    Demo(Forwarded),
    /// Run a simulator on loopback and print a provider block for it
    Sim(Forwarded),
    /// Install the tools that tests need, then run every test
    Test {
        /// Passed on to `cargo test --workspace`, such as a name filter
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    #[command(flatten)]
    Task(Task),
    /// Drive the providers through random changes and faults, and check what is left
    #[cfg(unix)]
    Stress(Forwarded),
    /// Measure whole CLI runs beside terraform_data and upstream providers
    #[cfg(unix)]
    Bench(Forwarded),
    /// Generate proto/src/generated from the .proto files
    Codegen(Forwarded),
}

// The program parses these itself, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    /// The command's own arguments; `--help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn main() -> Result<()> {
    let (program, args) = match Command::parse() {
        Command::Task(task) => return task.run(),
        Command::Demo(Forwarded { args }) => ("interlock-demo", args),
        Command::Sim(Forwarded { args }) => ("interlock-simulate", args),
        Command::Test { args } => ("interlock-suite", args),
        #[cfg(unix)]
        Command::Stress(Forwarded { args }) => ("interlock-stress", args),
        #[cfg(unix)]
        Command::Bench(Forwarded { args }) => ("interlock-bench", args),
        Command::Codegen(Forwarded { args }) => ("interlock-codegen", args),
    };
    launch::run(program, &args)
}
