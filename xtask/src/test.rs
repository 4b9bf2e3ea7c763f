//! `cargo xtask test`: the whole suite, with its set-up.

use anyhow::{Result, ensure};
use interlock_test::{cargo, tools};

pub fn run(args: &[String]) -> Result<()> {
    let mut test = cargo::command();
    // Tools come first, so that a missing one is reported before a long build and only once.
    for tool in tools::ALL {
        let path = tool.path()?;
        eprintln!("Using {} ({})", tool.version()?, path.display());
        test.env(tool.variable(), path);
    }
    let status = test.args(["test", "--workspace", "--no-fail-fast"]).args(args).status()?;
    ensure!(status.success(), "the tests failed");
    Ok(())
}
