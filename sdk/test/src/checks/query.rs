//! Checks of list resources, which only Terraform can query.

use anyhow::{Result, ensure};

use crate::Workspace;

const QUERY_FILE: &str = "interlock_check.tfquery.hcl";
const GENERATED_FILE: &str = "generated.tf";

impl Workspace {
    /// Runs `terraform query` on the `list` blocks in `lists`, and gives each result as
    /// `resource type: display name`, sorted.
    ///
    /// ```no_run
    /// # use interlock_test::{Cli, Workspace, hcl};
    /// let ws = Workspace::new(Cli::Terraform, &["ipam"])?;
    /// ws.config(r#"resource "ipam_pool" "p" { cidr = "10.0.0.0/16" }"#)?;
    /// ws.apply()?;
    /// assert_eq!(ws.query(hcl::list("ipam_pool", ""))?, ["ipam_pool: 10.0.0.0/16"]);
    /// # anyhow::Ok(())
    /// ```
    pub fn query(&self, lists: impl AsRef<str>) -> Result<Vec<String>> {
        self.write(QUERY_FILE, lists.as_ref())?;
        let output = self.run(&["query", "-json"])?;
        let mut found = Vec::new();
        for message in output.messages("list_resource_found") {
            let [kind, name] = ["resource_type", "display_name"]
                .map(|part| message["list_resource_found"][part].as_str().unwrap_or_default());
            found.push(format!("{kind}: {name}"));
        }
        found.sort();
        Ok(found)
    }

    /// Fails unless the configuration that `lists` generates imports `count` objects, changes none
    /// of them, and then plans no changes. The workspace must have no resources of its own.
    pub fn expect_generated_imports(&self, lists: impl AsRef<str>, count: usize) -> Result<()> {
        self.write(QUERY_FILE, lists.as_ref())?;
        self.run(&["query", &format!("-generate-config-out={GENERATED_FILE}")])?;
        let generated = self.read(GENERATED_FILE)?;
        let applied = self.try_run(&["apply", "-auto-approve"])?;
        let summary = format!("{count} imported, 0 added, 0 changed, 0 destroyed");
        let is_unchanged = applied.status.success() && applied.text().contains(&summary);
        ensure!(
            is_unchanged,
            "expected {summary}, but {applied}\nThe query generated:\n{generated}"
        );
        self.expect_no_changes()
    }
}
