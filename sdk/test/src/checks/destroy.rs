//! Checks that a destroy deletes objects, and does not only forget them.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::Workspace;

impl Workspace {
    /// Destroys everything, and fails unless the service has lost each object of the state.
    ///
    /// `exists` gets an address and its attributes, and asks the service. It must find each object
    /// before the destroy, since a look-up in the wrong place would prove nothing afterwards.
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// # ws.config(r#"
    /// # resource "terraform_data" "file" {
    /// #   provisioner "local-exec" { command = "echo made > ${self.id}" }
    /// #   provisioner "local-exec" {
    /// #     when    = destroy
    /// #     command = "rm ${self.id}"
    /// #   }
    /// # }"#.replace("rm ", if cfg!(windows) { "del " } else { "rm " }))?;
    /// // The object is a file that is named after its ID.
    /// ws.apply()?;
    /// ws.expect_destroyed(|_address, attributes| {
    ///     let id = attributes["id"].as_str().unwrap_or_default();
    ///     Ok(ws.path(id).is_file())
    /// })?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_destroyed(
        &self,
        mut exists: impl FnMut(&str, &Value) -> Result<bool>,
    ) -> Result<()> {
        let state = self.state()?;
        let objects = state.objects();
        ensure!(!objects.is_empty(), "the state has no object to destroy");
        for address in &objects {
            let found = exists(address, state.attributes(address)?)?;
            ensure!(found, "{address} is not found even before the destroy");
        }

        self.destroy()?;
        let mut survivors = Vec::new();
        for address in objects {
            if exists(address, state.attributes(address)?)? {
                survivors.push(address);
            }
        }
        ensure!(survivors.is_empty(), "the destroy left {} at the service", survivors.join(", "));
        Ok(())
    }
}
