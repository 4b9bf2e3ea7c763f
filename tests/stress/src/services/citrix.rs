//! Citrix: an item is a resource pool, on each of the nine platforms in turn.

use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use interlock_sim::Server;
use interlock_sim::citrix::{Citrix, JobKind, PASSWORD, Platform, USERNAME};
use interlock_test::{Workspace, poll_until};
use serde_json::{Value, json};

use super::{Servers, second_setup};
use crate::service::{Declared, Deed, Live, OUTSIDE, Service, list, text};
use crate::weather::Weather;
use crate::wishes::Item;

const NETWORKS: usize = 4;

struct Site {
    sim: Citrix,
    connections: [String; 9],
}

pub fn start(_: &mut Servers, weather: &Weather, seed: u64) -> Result<Box<dyn Service>> {
    let sim = Citrix::start()?;
    sim.configure(|settings| {
        settings.write_job_time = Duration::from_millis(300);
        settings.write_at_start = second_setup(seed);
    });
    let connections = Platform::ALL.map(|it| sim.add_connection(it, it.name(), NETWORKS));
    sim.spoil(weather.over_http(&["/tokens"]));
    Ok(Box::new(Site { sim, connections }))
}

impl Service for Site {
    fn connect(&self, ws: &mut Workspace, has_faults: bool) -> Result<()> {
        self.sim.configure(|it| it.token_lifetime = if has_faults { 3 } else { 3600 });
        ws.write("provider.tf", self.sim.provider_block())
    }

    fn declare(&self, item: &Item, _: bool) -> Declared {
        let (mut declared, name) = (Declared::default(), item.name("pool"));
        let turn = (item.number + item.generation) % Platform::ALL.len();
        let (platform, connection) = (Platform::ALL[turn], &self.connections[turn]);
        // An Azure pool is replaced under the same name when its network changes.
        let network = 1 + (item.number + item.revision) % NETWORKS;
        let (metadata, sign) = match platform {
            Platform::OpenShift => (String::new(), format!("net-{network:02}")),
            _ => {
                let entry = format!(r#"{{name = "revision", value = "{}"}}"#, item.stamp());
                (format!("metadata = [{entry}]"), item.stamp())
            }
        };
        declared.hcl = format!(
            "resource \"citrix_{}_hypervisor_resource_pool\" \"p{}\" {{\nname = \"{name}\"\n\
             hypervisor = \"{connection}\"\n{}{metadata}\n}}\n",
            platform.name(),
            item.number,
            platform.pool_arguments(network)
        );
        declared.expect(name, sign);
        declared
    }

    fn live(&self) -> Result<Vec<Live>> {
        poll_until("the site's jobs to end", || {
            let jobs =
                [JobKind::Create, JobKind::Update, JobKind::Delete].map(|it| self.sim.jobs(it));
            Ok(jobs.iter().flatten().all(|job| job["Status"] != "InProgress"))
        })?;
        let each = |it: &Value| Live {
            id: text(&it["Id"]),
            name: text(&it["Name"]),
            text: it.to_string(),
        };
        Ok(self.sim.pools().iter().map(each).collect())
    }

    /// A create whose end was not seen is in state by name.
    fn held(&self, _: &str, attributes: &Value) -> Vec<String> {
        vec![text(&attributes[if attributes["id"].is_null() { "name" } else { "id" }])]
    }

    fn meddle(&self, mark: &str, rng: &mut Rng) -> Result<Option<Deed>> {
        let mut ours = self.sim.pools();
        ours.retain(|pool| !text(&pool["Name"]).starts_with(OUTSIDE));
        let (Some(pool), action @ 1..) = (rng.choice(ours), rng.u8(..8)) else {
            let pool = json!({
                "Name": mark, "ConnectionType": "Custom", "RootPath": "", "Networks": ["net-01.network"],
            });
            self.sim.add_pool(Platform::Nutanix.name(), &pool)?;
            return Ok(Some(Deed::Made(mark.to_owned())));
        };
        let id = text(&pool["Id"]);
        if action == 1 {
            return Ok(self.sim.remove_pool(&id).ok().map(|()| Deed::Removed));
        }
        let edited = self.sim.edit_pool(&id, |pool| {
            let entry = json!({"Name": mark, "Value": "1"});
            pool["Metadata"] = list(&pool["Metadata"]).cloned().chain([entry]).collect();
        });
        Ok(edited.ok().map(|()| Deed::Marked { id, mark: mark.to_owned() }))
    }

    fn expire_tokens(&self) -> Result<()> {
        self.sim.revoke_tokens();
        Ok(())
    }

    fn secrets(&self) -> Vec<String> {
        [self.sim.tokens(), vec![PASSWORD.to_owned(), format!("{USERNAME}:{PASSWORD}")]].concat()
    }

    fn server(&self) -> Option<&Server> {
        Some(&self.sim)
    }
}
