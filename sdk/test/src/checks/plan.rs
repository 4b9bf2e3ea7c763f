//! Checks of what a plan would do.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::values::expect_subset;
use crate::{Plan, Workspace};

impl Plan {
    /// Fails unless the plan has exactly these [actions](Self::actions), in any order.
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// ws.config(r#"resource "terraform_data" "a" { input = "one" }"#)?;
    /// ws.plan()?.expect_actions(&[("terraform_data.a", "create")])?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_actions(&self, expected: &[(&str, &str)]) -> Result<()> {
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        let planned = self.actions();
        ensure!(planned == expected, "the plan has {planned:?}, not {expected:?}");
        Ok(())
    }
}

impl Workspace {
    /// Plans, and fails unless `address` would get the attribute values in `expected`. They are
    /// compared as by [`State::expect_attributes`](crate::State::expect_attributes).
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # use serde_json::json;
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// ws.config(r#"resource "terraform_data" "a" { input = "one" }"#)?;
    /// ws.expect_planned("terraform_data.a", json!({"input": "one"}))?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_planned(&self, address: &str, expected: Value) -> Result<()> {
        let plan = self.plan_json()?;
        expect_subset(address, &expected, &change_of(&plan, address)?["after"])
    }

    /// Plans, and fails unless `attribute` of `address` is only known after apply. A nested one is
    /// written as in `spec.0.name`.
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// ws.config(r#"resource "terraform_data" "a" { input = "one" }"#)?;
    /// ws.expect_unknown("terraform_data.a", "id")?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_unknown(&self, address: &str, attribute: &str) -> Result<()> {
        let plan = self.plan_json()?;
        let change = change_of(&plan, address)?;
        let pointer = format!("/{}", attribute.replace('.', "/"));
        if change["after_unknown"].pointer(&pointer) == Some(&Value::Bool(true)) {
            return Ok(());
        }
        match change["after"].pointer(&pointer) {
            Some(value) => bail!("{address}.{attribute} is planned as {value}, not unknown"),
            None => bail!("the plan of {address} has no {attribute}"),
        }
    }
}

/// The `change` of `address` in the `show -json` of a plan.
pub(super) fn change_of<'a>(plan: &'a Value, address: &str) -> Result<&'a Value> {
    let mut changes = plan["resource_changes"].as_array().into_iter().flatten();
    let found = changes.find(|change| change["address"] == address && change["deposed"].is_null());
    Ok(&found.with_context(|| format!("the plan has no {address}"))?["change"])
}
