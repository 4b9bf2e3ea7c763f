//! An ephemeral resource that writes down what happens to it.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use interlock::{Computed, Cx, Ephemeral, Model, Result, Secret, bail};

use crate::Probe;

#[derive(Model)]
pub(crate) struct Lease {
    #[tf(default = false)]
    fail: bool,
    token: Computed<Secret>,
}

impl Lease {
    fn note(&self, event: &str) -> Result<()> {
        let mut events = File::options().append(true).create(true).open("lease.events")?;
        Ok(writeln!(events, "{event} {}", self.token.get()?.expose())?)
    }
}

impl Ephemeral for Lease {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_lease";

    async fn open(mut self, _probe: &Probe, cx: &Cx) -> Result<Self> {
        self.token.set("leased-token");
        self.note("open")?;
        cx.checkpoint(&self);
        if self.fail {
            bail!("told to fail");
        }
        cx.renew_after(Duration::from_millis(100));
        Ok(self)
    }

    async fn renew(&self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        self.note("renew")
    }

    async fn close(self, _probe: &Probe, cx: &Cx) -> Result<()> {
        cx.check()?;
        self.note("close")
    }
}
