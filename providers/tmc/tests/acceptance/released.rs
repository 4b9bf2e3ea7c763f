//! What users stored under a release opens whole in every later version.

use std::path::Path;

use anyhow::Result;
use interlock_services::released::{
    self, Case, OBJECTS, every_release_opens, read_json, write_json,
};
use interlock_sim::Proxy;
use interlock_sim::tmc::{Kind, Mode, Seed, Tmc};
use interlock_test::{Cli, Workspace, both_clis};
use serde_json::{Value, json};

both_clis! {
    fn plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<Service>(cli)
    }
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    released::every_type_is_recorded::<Service>()
}

#[test]
#[ignore = "writes the fixtures of a new release"]
fn record() -> Result<()> {
    released::record::<Service>()
}

/// All that the service holds, in the form that [`Tmc::seed`] loads.
pub fn objects(sim: &Tmc) -> Value {
    let mut replies = json!({});
    for kind in Kind::ALL {
        let envelope = kind.envelope();
        for (index, object) in sim.objects(kind).into_iter().enumerate() {
            replies[format!("{envelope}/{index}")] = json!({envelope: object});
        }
    }
    replies
}

struct Service {
    sim: Tmc,
    /// Refuses every host but the simulator's.
    _proxy: Proxy,
}

impl Case for Service {
    const NAME: &str = "tanzu-mission-control";
    const WITHOUT_IDENTITY: &[&str] = &["tanzu-mission-control_iam_policy"];

    fn start(ws: &mut Workspace) -> Result<Self> {
        let sim = Tmc::start()?;
        let proxy = sim.proxy()?;
        ws.env("HTTPS_PROXY", proxy.url());
        ws.write("provider.tf", sim.provider_block(Mode::SelfManaged))?;
        Ok(Self { sim, _proxy: proxy })
    }

    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        ws.apply()?;
        write_json(&folder.join(OBJECTS), &objects(&self.sim))
    }

    fn restore(&self, _: &Workspace, folder: &Path) -> Result<()> {
        self.sim.seed(&read_json(&folder.join(OBJECTS))?, Seed::Everything)
    }
}
