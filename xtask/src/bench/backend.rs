//! What a scenario's providers work against.

use anyhow::Result;
use interlock_test::Workspace;

/// One is started for each row, and serves all of its contenders.
pub trait Backend {
    /// Writes a configuration that both upstream and our provider accept.
    fn configure(&self, ws: &mut Workspace, resources: usize) -> Result<()>;

    /// Which server it is, if it is one.
    fn name(&self) -> Option<&'static str> {
        None
    }

    /// How many calls the server has had so far.
    fn calls(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// How many of those calls were sign-ins, where it counts them.
    fn sign_ins(&self) -> Option<usize> {
        None
    }

    /// Why upstream cannot run against it, if so.
    fn bars_upstream(&self) -> Option<&'static str> {
        None
    }
}
