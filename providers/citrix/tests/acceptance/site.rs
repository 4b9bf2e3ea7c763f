//! The simulator, and workspaces that can reach nothing else.

use std::ops::Deref;

use interlock_sim::Proxy;
use interlock_sim::citrix::{Citrix, Seed};

use super::*;

pub struct Site {
    sim: Citrix,
    pub proxy: Proxy,
}

impl Site {
    /// A site with the connections of every recording of pools, and no pools.
    pub fn start() -> Result<Self> {
        let site = Self::holding(&json!({}))?;
        for case in pool_cases()? {
            site.seed(&read_json(&case.join("objects.json"))?, Seed::WithoutPools)?;
        }
        Ok(site)
    }

    /// A site with recorded `objects` alone.
    pub fn holding(objects: &Value) -> Result<Self> {
        let sim = Citrix::start()?;
        sim.seed(objects, Seed::WithPools)?;
        Ok(Self { proxy: sim.proxy()?, sim })
    }

    /// A workspace with our provider, [confined](Self::confine) to this site.
    pub fn workspace(&self, cli: Cli, config: impl AsRef<str>) -> Result<Workspace> {
        let mut ws = interlock_services::workspace(cli, &["citrix"])?;
        self.confine(&mut ws)?;
        ws.config(config)?;
        Ok(ws)
    }

    /// Makes `ws` sign in on-premises through variables. Whatever it is then told, every host but
    /// this machine is asked of the proxy, so no Citrix host or registry can be dialled.
    pub fn confine(&self, ws: &mut Workspace) -> Result<()> {
        ws.env("HTTPS_PROXY", self.proxy.url()).env("SSL_CERT_FILE", self.ca_file()?);
        ws.env("CITRIX_HOSTNAME", self.addr().to_string());
        ws.env("CITRIX_CLIENT_ID", USERNAME).env("CITRIX_CLIENT_SECRET", PASSWORD);
        Ok(())
    }

    pub fn ca_file(&self) -> Result<&Path> {
        Ok(&self.pki().context("no TLS")?.ca_file)
    }

    /// Adds to `rg-network` in Azure's `East US`. Listings show it from that many refetches on.
    pub fn add_virtual_network(&self, name: &str, refetches: usize) -> Result<()> {
        let group = "East US.region/virtualprivatecloud.folder/rg-network.resourcegroup";
        let network = format!("{group}/{name}.virtualprivatecloud");
        self.add_stale_resource("azure", &network, refetches)?;
        self.add_resource("azure", &format!("{network}/apps.network"))?;
        self.add_resource("azure", &format!("{network}/desktops.network"))
    }

    /// Checks that the site's pools are exactly those in the state, and gives their ids.
    pub fn agreed(&self, ws: &Workspace) -> Result<Vec<String>> {
        let mut held = Vec::from_iter(ws.state()?.strings("citrix_", "id")?.into_values());
        let mut served = Vec::from_iter(self.pools().iter().map(|pool| pool["Id"].clone()));
        held.sort();
        served.sort_by_key(Value::to_string);
        assert_eq!(served, held, "the site (left) and the state differ");
        Ok(held)
    }

    /// How many requests to change a pool have arrived.
    pub fn writes(&self) -> usize {
        let routes = [route::CREATE_POOL, route::UPDATE_POOL, route::DELETE_POOL];
        routes.iter().map(|route| self.journal().count(route)).sum()
    }

    pub fn bodies(&self, route: &str) -> Result<Vec<Value>> {
        self.journal().calls(route).iter().map(|call| Ok(call.json()?)).collect()
    }
}

impl Deref for Site {
    type Target = Citrix;

    fn deref(&self) -> &Citrix {
        &self.sim
    }
}
