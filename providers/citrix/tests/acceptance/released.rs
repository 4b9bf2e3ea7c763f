//! What users stored under a release opens whole in every later version.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use interlock_services::released::{
    self, Case, OBJECTS, every_release_opens, items, read_json, text, write_json,
};
use interlock_sim::Proxy;
use interlock_sim::citrix::{Citrix, Seed};
use interlock_test::{Cli, Workspace, both_clis};
use serde_json::json;

both_clis! {
    fn plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<Site>(cli)
    }
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    released::every_type_is_recorded::<Site>()
}

#[test]
#[ignore = "writes the fixtures of a new release"]
fn record() -> Result<()> {
    released::record::<Site>()
}

struct Site {
    sim: Citrix,
    /// Refuses every host but the simulator's.
    _proxy: Proxy,
}

impl Case for Site {
    const NAME: &str = "citrix";

    fn start(ws: &mut Workspace) -> Result<Self> {
        let sim = Citrix::start()?;
        let proxy = sim.proxy()?;
        ws.env("HTTPS_PROXY", proxy.url()).write("provider.tf", sim.provider_block())?;
        Ok(Self { sim, _proxy: proxy })
    }

    /// The connections come from the recordings of the Go provider.
    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        let mut connections = BTreeMap::new();
        for entry in fs::read_dir(crate::fixture(""))? {
            let recording = entry?.path();
            if recording.is_dir() {
                let objects = read_json(&recording.join(OBJECTS))?;
                self.sim.seed(&objects, Seed::WithoutPools)?;
                for connection in items(&objects["hypervisors"]) {
                    connections.insert(text(&connection["Id"]).to_owned(), connection.clone());
                }
            }
        }
        ws.apply()?;
        let connections = Vec::from_iter(connections.into_values());
        let objects = json!({"hypervisors": connections, "pools": self.sim.pools()});
        write_json(&folder.join(OBJECTS), &objects)
    }

    fn restore(&self, _: &Workspace, folder: &Path) -> Result<()> {
        self.sim.seed(&read_json(&folder.join(OBJECTS))?, Seed::WithPools)
    }
}
