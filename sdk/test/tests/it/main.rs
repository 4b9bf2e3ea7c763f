//! The harness under the real CLIs, on their built-in `terraform_data`.
#![cfg(unix)]

mod checks;
mod cleanup;

use std::path::Path;

use anyhow::Result;
use interlock_test::{Cleanup, Cli, Workspace};

const FILE: &str = "terraform_data.file";

/// A workspace whose one object is the file at `path`. Deleting it runs `delete`.
fn applied(cli: Cli, cleanup: Cleanup, path: &Path, delete: &str) -> Result<Workspace> {
    let mut ws = Workspace::empty(cli)?;
    ws.cleanup(cleanup).env("OBJECT", path).config(format!(
        r#"
        resource "terraform_data" "file" {{
          input = "one"
          provisioner "local-exec" {{ command = "touch $OBJECT" }}
          provisioner "local-exec" {{
            when    = destroy
            command = "{delete}"
          }}
        }}"#
    ))?;
    ws.apply()?;
    assert!(path.exists());
    Ok(ws)
}
