//! Checks of what the state holds.

use anyhow::Result;
use serde_json::Value;

use super::values::expect_subset;
use crate::State;

impl State {
    /// Fails unless `address` has the attribute values in `expected`.
    ///
    /// At any depth, an object may have members that `expected` leaves out, unless `expected` has
    /// `{}` there. Lists and sets must match element for element. The state keeps a dynamic
    /// attribute as `{"type": ..., "value": ...}`.
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # use serde_json::json;
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// ws.config(r#"resource "terraform_data" "a" { input = "one" }"#)?;
    /// ws.apply()?;
    /// let expected = json!({"output": {"value": "one"}, "triggers_replace": null});
    /// ws.state()?.expect_attributes("terraform_data.a", expected)?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_attributes(&self, address: &str, expected: Value) -> Result<()> {
        expect_subset(address, &expected, self.attributes(address)?)
    }
}
