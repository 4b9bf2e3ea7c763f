//! Naming a pool, finding it by that name, and listing pools.

use interlock::{Cx, Identified, Listed, Model, Result, ResultExt, Results};

use super::{Common, Platform, Pool};
use crate::Citrix;
use crate::api::{Api, no_such};

#[derive(Model)]
pub struct Identity {
    /// The pool's GUID.
    id: String,
    /// The GUID of its connection. When omitted, every connection of the platform is searched.
    hypervisor: Option<String>,
}

impl<P: Platform> Identified for Pool<P> {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{hypervisor},{id}", "{id}"];

    fn identity(&self) -> Option<Identity> {
        let hypervisor = Some(self.common.hypervisor.to_lowercase());
        Some(Identity { id: self.common.id.known()?.clone(), hypervisor })
    }

    async fn locate(identity: Identity, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let (api, id) = (citrix.api()?, &identity.id);
        let hypervisor = match identity.hypervisor {
            Some(hypervisor) => hypervisor,
            None => connection_of::<P>(id, api, cx).await?,
        };
        let mut pool =
            Self { common: Common { hypervisor, ..Common::default() }, platform: P::default() };
        pool.common.hypervisor = pool.connection(api, cx).await?.id.clone();
        pool.refresh_from(&api.existing_pool(cx, &pool.common.hypervisor, id).await?);
        Ok(pool)
    }
}

/// Lists the pools on the connections of this type's platform.
#[derive(Model)]
pub struct Filter {
    /// Only those of the connection with this name or GUID.
    hypervisor: Option<String>,
}

impl<P: Platform> Listed for Pool<P> {
    type Filter = Filter;

    async fn list(
        filter: Filter,
        citrix: &Citrix,
        results: &Results<'_, Self>,
        cx: &Cx,
    ) -> Result<()> {
        let api = citrix.api()?;
        let mut connections = api.hypervisors_with_pools(cx).await?;
        if let Some(wanted) = &filter.hypervisor {
            let wanted = api.hypervisor(cx, wanted).await.at(Filter::ATTR.hypervisor)?;
            connections.retain(|connection| connection.id == wanted.id);
        }
        connections.retain(P::serves);
        for connection in connections {
            let hypervisor = Some(connection.id.to_lowercase());
            let pools = connection.resource_pools.into_iter();
            let page = pools
                .map(|pool| Identity { id: pool.id, hypervisor: hypervisor.clone() })
                .collect();
            results.extend(page).await?;
        }
        Ok(())
    }
}

async fn connection_of<P: Platform>(pool_id: &str, api: &Api, cx: &Cx) -> Result<String> {
    let connections = api.hypervisors_with_pools(cx).await?;
    let pools = || {
        connections
            .iter()
            .filter(|c| P::serves(c))
            .flat_map(|c| c.resource_pools.iter().map(move |p| (c, p)))
    };
    let found = pools().find(|(_, pool)| pool.id.eq_ignore_ascii_case(pool_id));
    found.map(|(connection, _)| connection.id.clone()).ok_or_else(|| {
        let known = pools().map(|(_, pool)| format!("{:?} ({})", pool.name, pool.id));
        no_such(P::TYPE_NAME, &format!("with the id {pool_id:?}"), known.collect())
    })
}
