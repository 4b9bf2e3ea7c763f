//! The data sources, which find a location, a zone, a connection or a pool.

use interlock::{Catalog, Computed, Config, Cx, DataSource, Model, Path, Result, ResultExt, Set};

use crate::Citrix;
use crate::api::{Collection, no_such};
use crate::resources::check_guid;

pub fn register(catalog: &mut Catalog<Citrix>) {
    catalog
        .data_source::<Hypervisor>()
        .data_source::<Pool>()
        .data_source::<Zone>()
        .data_source::<Location>();
}

#[derive(Model)]
struct Named {
    /// The GUID. Give this or `name`.
    #[tf(optional, check = check_guid, canonical = str::to_lowercase)]
    id: Computed<String>,
    /// The name.
    #[tf(optional)]
    name: Computed<String>,
}

impl Named {
    fn validate(config: &Config<Self>) -> Result<()> {
        config.expect_one_of(Self::ATTR.id, Self::ATTR.name)
    }

    fn given(&self) -> Result<(&str, Path)> {
        match self.id.known() {
            Some(id) => Ok((id, Self::ATTR.id.path())),
            None => Ok((self.name.get()?, Self::ATTR.name.path())),
        }
    }

    fn found(id: &str, name: &str) -> Self {
        Self { id: Computed::Known(id.to_owned()), name: Computed::Known(name.to_owned()) }
    }
}

/// A hypervisor connection.
#[derive(Model)]
struct Hypervisor {
    #[tf(flatten)]
    named: Named,
    /// The ids of its tenants; null if it has none.
    tenants: Computed<Set<String>>,
}

impl DataSource for Hypervisor {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_hypervisor";

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Named::validate(&config.part())
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let (given, path) = self.named.given()?;
        let live = citrix.api()?.hypervisor(cx, given).await.at(path)?;
        let tenants: Set<String> = live.tenants.iter().map(|tenant| tenant.id.clone()).collect();
        let tenants = Some(tenants).filter(|tenants| !tenants.is_empty()).into();
        Ok(Self { named: Named::found(&live.id, &live.name), tenants })
    }
}

/// A resource pool of any platform.
#[derive(Model)]
struct Pool {
    #[tf(flatten)]
    named: Named,
    /// The name of its hypervisor connection.
    hypervisor_name: String,
    /// The whole names of its networks, or on Azure of its subnets.
    networks: Computed<Vec<String>>,
}

impl DataSource for Pool {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_hypervisor_resource_pool";

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Named::validate(&config.part())
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let (api, (given, path)) = (citrix.api()?, self.named.given()?);
        let connection =
            api.hypervisor(cx, &self.hypervisor_name).await.at(Self::ATTR.hypervisor_name)?;
        let live = api.existing_pool(cx, &self.hypervisor_name, given).await.at(path)?;
        let networks = if live.subnets.is_empty() { live.networks } else { live.subnets };
        Ok(Self {
            named: Named::found(&live.id, &live.name),
            hypervisor_name: connection.name.clone(),
            networks: Computed::Known(networks.into_iter().map(|network| network.name).collect()),
        })
    }
}

/// A zone.
#[derive(Model)]
struct Zone {
    /// The zone's name.
    name: String,
    /// Its GUID.
    id: Computed<String>,
}

impl DataSource for Zone {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_zone";

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let live = citrix.api()?.existing_member(cx, Collection::Zones, &self.name).await;
        let live = live.at(Self::ATTR.name)?;
        Ok(Self { name: live.name, id: Computed::Known(live.id) })
    }
}

/// A resource location of Citrix Cloud.
#[derive(Model)]
struct Location {
    /// The location's name, in any case. If several have it, the first that is listed is taken.
    name: String,
    /// Its GUID.
    id: Computed<String>,
    /// Whether it is reachable only from inside its own network.
    internal_only: Computed<bool>,
    /// Its time zone, by its Windows name.
    time_zone: Computed<String>,
}

impl DataSource for Location {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_cloud_resource_location";

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let locations = citrix.locations()?.list(cx).await?;
        let wanted = self.name.to_lowercase();
        if let Some(live) = locations.iter().find(|live| live.name.to_lowercase() == wanted) {
            return live.to_model(None);
        }
        let known = locations.iter().map(|live| format!("{:?}", live.name)).collect();
        Err(no_such("resource location", &format!("{:?}", self.name), known).at(Self::ATTR.name))
    }
}
