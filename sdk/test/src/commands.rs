//! The CLI commands that tests are made of.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{Output, Plan, Running, State, Workspace};

pub(crate) const STATE: &str = "terraform.tfstate";

impl Workspace {
    /// Runs the CLI with `args`, whether it succeeds or not.
    pub fn try_run(&self, args: &[&str]) -> Result<Output> {
        self.spawn(args)?.wait()
    }

    /// Runs the CLI with `args`, which must succeed.
    pub fn run(&self, args: &[&str]) -> Result<Output> {
        self.try_run(args)?.success()
    }

    /// Runs the CLI with `args`, which must report an error, and gives [`Output::text`].
    pub fn expect_failure(&self, args: &[&str]) -> Result<String> {
        Ok(self.try_run(args)?.failure()?.text())
    }

    /// Applies the configuration.
    pub fn apply(&self) -> Result<Output> {
        self.apply_with(&[])
    }

    /// Applies with more flags, such as `-parallelism=50`.
    pub fn apply_with(&self, flags: &[&str]) -> Result<Output> {
        let output = self.spawn_apply(flags)?.wait()?.success()?;
        self.remember_inputs()?;
        Ok(output)
    }

    /// Starts an apply with more flags.
    pub fn spawn_apply(&self, flags: &[&str]) -> Result<Running> {
        self.spawn(&[&["apply", "-auto-approve"], flags].concat())
    }

    /// Runs an apply that must fail, and gives [`Output::errors`].
    pub fn apply_error(&self) -> Result<String> {
        Ok(self.spawn_apply(&["-json"])?.wait()?.failure()?.errors())
    }

    /// Plans the configuration.
    pub fn plan(&self) -> Result<Plan> {
        self.plan_with(&[])
    }

    /// Plans with more flags, such as `-refresh=false`.
    pub fn plan_with(&self, flags: &[&str]) -> Result<Plan> {
        Plan::parse(&self.run(&[&["plan", "-json"], flags].concat())?)
    }

    /// Plans, and gives the whole of `show -json`, with values before and after.
    pub fn plan_json(&self) -> Result<Value> {
        self.run(&["plan", "-out=saved.tfplan"])?;
        Ok(serde_json::from_str(&self.run(&["show", "-json", "saved.tfplan"])?.stdout)?)
    }

    /// Runs a plan that must fail, and gives [`Output::errors`].
    pub fn plan_error(&self) -> Result<String> {
        Ok(self.try_run(&["plan", "-json"])?.failure()?.errors())
    }

    /// Fails unless a plan says "No changes".
    pub fn expect_no_changes(&self) -> Result<()> {
        let plan = self.try_run(&["plan", "-detailed-exitcode"])?;
        let empty = plan.status.success() && plan.stdout.contains("No changes.");
        ensure!(empty, "expected no changes, but {plan}");
        Ok(())
    }

    /// Destroys everything.
    pub fn destroy(&self) -> Result<Output> {
        self.run(&["destroy", "-auto-approve"])
    }

    /// Imports the object `id` as `address`.
    pub fn import(&self, address: &str, id: &str) -> Result<Output> {
        self.run(&["import", address, id])
    }

    /// The state on disk, which is empty before the first apply.
    pub fn state(&self) -> Result<State> {
        if self.path(STATE).exists() {
            State::parse(&self.read(STATE)?)
        } else {
            Ok(State::default())
        }
    }

    /// The root module's outputs, as an object of plain values.
    pub fn outputs(&self) -> Result<Value> {
        Ok(self.state()?.outputs())
    }

    /// The output of `providers schema -json`.
    pub fn schemas(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.run(&["providers", "schema", "-json"])?.stdout)?)
    }
}
