use std::collections::BTreeMap;

use interlock_sim::Proxy;
use interlock_sim::citrix::{Citrix, Seed};
use interlock_test::both_clis;

use super::*;

both_clis! {
    fn plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<Site>(cli)
    }
}

pub struct Site {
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
        for entry in fs::read_dir(in_repository("tests/fixtures/citrix"))? {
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
