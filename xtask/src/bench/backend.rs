//! What a scenario's providers work against.

use std::time::Duration;

use anyhow::Result;
use interlock_test::{Output, Workspace};

/// One is started for each row, and serves all of its contenders.
pub trait Backend {
    /// Writes a configuration that both upstream and our provider accept.
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()>;

    /// Makes the configuration's objects and state, for a plan with no changes.
    fn populate(&self, ws: &Workspace, _resources: usize) -> Result<()> {
        ws.apply_with(self.flags()).map(drop)
    }

    /// Which server it is, if it is one.
    fn name(&self) -> Option<&'static str> {
        None
    }

    /// Added to every plan and apply, the floor's too.
    fn flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// Fails if what a provider's run printed shows that it did other work than the rest.
    fn check(&self, _run: &Output) -> Result<()> {
        Ok(())
    }

    /// Whether a run takes so long that one, under the meter, has to give all figures.
    fn is_slow(&self) -> bool {
        false
    }

    /// How many calls the server has had so far.
    fn calls(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// How many of those calls were sign-ins, where it counts them.
    fn sign_ins(&self) -> Option<usize> {
        None
    }

    /// How many connections it has accepted, where it counts them.
    fn connections(&self) -> Option<usize> {
        None
    }

    /// How long ago the last object of an apply came to be ready, where that takes time.
    fn since_ready(&self) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Why upstream cannot run against it, if so.
    fn bars_upstream(&self) -> Option<&'static str> {
        None
    }
}
