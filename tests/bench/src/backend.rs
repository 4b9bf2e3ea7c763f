//! What a scenario's providers work against.

use std::time::Duration;

use anyhow::Result;
use interlock_test::{Output, Workspace};

use super::figures::Metric;

/// One is started for each row, and serves all of its contenders.
pub trait Backend {
    /// Writes a configuration that both upstream and our provider accept. Workspaces of one
    /// `tenant` name the same objects, and those of two share none.
    fn configure(&self, ws: &mut Workspace, resources: usize, tenant: usize) -> Result<()>;

    /// The least number of resources, from `wanted` up, that a configuration can have.
    fn fit(&self, wanted: usize) -> usize {
        wanted
    }

    /// How many instances the CLI counts in a configuration of that size.
    fn instances(&self, resources: usize) -> usize {
        resources
    }

    /// Makes the configuration's objects and state, for a plan with no changes.
    fn populate(&self, ws: &Workspace) -> Result<()> {
        ws.apply().map(drop)
    }

    /// Which server it is, if it is one.
    fn server(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// What the row's title cannot know beforehand.
    fn detail(&self) -> Option<String> {
        None
    }

    /// Added to every timed plan and apply, the floor's too.
    fn flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// Fails if what a provider's run printed shows that it did other work than the rest.
    fn check(&self, _run: &Output) -> Result<()> {
        Ok(())
    }

    /// What the server has counted so far, always in the same order.
    fn counters(&self) -> Result<Vec<(Metric, usize)>> {
        Ok(Vec::new())
    }

    /// What to divide the calls by, as a noun and how many there are.
    fn calls_per(&self, _resources: usize) -> Option<(&'static str, usize)> {
        None
    }

    /// How long ago the last object of an apply came to be ready, where that takes time.
    fn since_ready(&self) -> Result<Option<Duration>> {
        Ok(None)
    }
}
