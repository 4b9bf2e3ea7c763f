//! The SDK under the real CLIs, through the probe provider.

mod ephemeral;
mod failures;
mod identity;
mod logging;
mod planning;
mod process;
mod queries;
mod tls;
mod values;

use anyhow::Result;
use interlock_test::{Cli, Workspace};

fn probe(cli: Cli, hcl: &str) -> Result<Workspace> {
    let workspace = interlock_services::workspace(cli, &["probe"])?;
    workspace.config(hcl)?;
    Ok(workspace)
}

/// A `probe_task` named after how it ends.
fn task(ending: &str, arguments: &str) -> String {
    format!(
        "resource \"probe_task\" \"{ending}\" {{\n  name = \"{ending}\"\n  ending = \"{ending}\"\n  {arguments}\n}}\n"
    )
}
