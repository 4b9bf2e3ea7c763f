//! `cargo xtask test`: the whole suite, with its set-up.

use anyhow::{Result, ensure};
use interlock_services::tools;
use interlock_test::cargo;

fn main() -> Result<()> {
    let args = std::env::args_os().skip(1);
    let mut test = cargo::command();
    // Tools come first, so that a missing one is reported before the tests are built and only once.
    for tool in tools::ALL {
        let path = tool.path()?;
        eprintln!("Using {} ({})", tool.version()?, path.display());
        test.env(tool.variable(), path);
    }
    // Many acceptance tests wait on a service's clock rather than compute.
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        test.env("RUST_TEST_THREADS", (2 * cores).to_string());
    }
    let status = test.args(["test", "--workspace", "--no-fail-fast"]).args(args).status()?;
    ensure!(status.success(), "the tests failed");
    Ok(())
}
