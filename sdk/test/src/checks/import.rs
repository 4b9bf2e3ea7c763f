//! Checks that an import gives the state that an apply gave.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::plan::change_of;
use crate::Workspace;
use crate::commands::STATE;

const IMPORT_FILE: &str = "interlock_import_check.tf";

impl Workspace {
    /// Fails unless importing `id` gives the attributes that the state has for `address`.
    ///
    /// `ignored` names the attributes that an import cannot know, such as `password` or
    /// `login.0.password`. The import is only planned, on a copy of the state, so the workspace
    /// keeps its objects whatever happens.
    ///
    /// ```
    /// # use interlock_test::{Cli, Workspace};
    /// # let ws = Workspace::empty(Cli::Terraform)?;
    /// ws.config(r#"resource "terraform_data" "a" { input = "one" }"#)?;
    /// ws.apply()?;
    /// let id = ws.state()?.string("terraform_data.a", "id")?;
    /// ws.expect_import_by_id("terraform_data.a", &id, &["input", "output"])?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_import_by_id(&self, address: &str, id: &str, ignored: &[&str]) -> Result<()> {
        self.expect_import(address, &format!("id = {}", literal(&id.into())), ignored)
    }

    /// Like [`Self::expect_import_by_id`], with the identity that the state has for `address`.
    /// Only Terraform knows identities.
    ///
    /// ```no_run
    /// # use interlock_test::{Cli, Workspace};
    /// let ws = Workspace::new(Cli::Terraform, &["ipam"])?;
    /// ws.config(r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#)?;
    /// ws.apply()?;
    /// ws.expect_import_by_identity("ipam_pool.p", &[])?;
    /// # anyhow::Ok(())
    /// ```
    pub fn expect_import_by_identity(&self, address: &str, ignored: &[&str]) -> Result<()> {
        let state = self.state()?;
        let identity = &state.instance(address)?["identity"];
        ensure!(identity.is_object(), "{address} has no identity in the state");
        self.expect_import(address, &format!("identity = {}", literal(identity)), ignored)
    }

    fn expect_import(&self, address: &str, argument: &str, ignored: &[&str]) -> Result<()> {
        // Unlike the state file, this writes dynamic values as a plan does.
        let shown: Value = serde_json::from_str(&self.run(&["show", "-json"])?.stdout)?;
        let applied = values_of(&shown["values"]["root_module"], address);
        let mut applied = applied.with_context(|| format!("the state has no {address}"))?.clone();

        self.write(IMPORT_FILE, format!("import {{\n  to = {address}\n  {argument}\n}}\n"))?;
        let plan = self.plan_without(address);
        fs::remove_file(self.path(IMPORT_FILE))?;
        let mut imported = change_of(&plan?, address)?["before"].clone();

        for attribute in ignored {
            let pointer = format!("/{}", attribute.replace('.', "/"));
            let value = applied.pointer_mut(&pointer);
            value.with_context(|| format!("{address} has no {attribute} to ignore"))?.take();
            if let Some(value) = imported.pointer_mut(&pointer) {
                value.take();
            }
        }
        let mut differences = String::new();
        for (name, before) in applied.as_object().into_iter().flatten() {
            let after = &imported[name];
            if after != before {
                differences += &format!("\n{name} is imported as {after}, and was {before}");
            }
        }
        ensure!(differences.is_empty(), "the import of {address} differs:{differences}");
        Ok(())
    }

    /// The `show -json` of a plan from a copy of the state that lacks `address`.
    fn plan_without(&self, address: &str) -> Result<Value> {
        let copy = self.beside("import.tfstate");
        fs::copy(self.path(STATE), &copy)?;
        let state = format!("-state={}", copy.display());
        let saved = self.beside("import.tfplan").display().to_string();
        self.run(&["state", "rm", &state, address])?;
        self.run(&["plan", &state, &format!("-out={saved}")])?;
        Ok(serde_json::from_str(&self.run(&["show", "-json", &saved])?.stdout)?)
    }
}

/// `value` as HCL, which would otherwise read a template in a string.
fn literal(value: &Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}

fn values_of<'a>(module: &'a Value, address: &str) -> Option<&'a Value> {
    let list = |name: &str| module[name].as_array().into_iter().flatten();
    match list("resources").find(|resource| resource["address"] == address) {
        Some(resource) => Some(&resource["values"]),
        None => list("child_modules").find_map(|child| values_of(child, address)),
    }
}
