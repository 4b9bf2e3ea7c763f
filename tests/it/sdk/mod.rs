//! The SDK under the real CLIs, through the provider in `tests/probe`.

mod compile_fail;
mod ephemeral;
mod failures;
mod logging;
mod planning;
mod process;

use anyhow::Result;
use interlock_test::{Cli, Workspace};

fn probe(cli: Cli, hcl: &str) -> Result<Workspace> {
    let workspace = Workspace::new(cli, &["probe"])?;
    workspace.config(hcl)?;
    Ok(workspace)
}

/// A `probe_task` named after how it ends.
fn task(ending: &str, arguments: &str) -> String {
    format!(
        "resource \"probe_task\" \"{ending}\" {{\n  name = \"{ending}\"\n  ending = \"{ending}\"\n  {arguments}\n}}\n"
    )
}
