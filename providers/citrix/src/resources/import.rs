//! Naming a pool, and finding it by that name.

use interlock::{Cx, Identified, Model, Result};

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
        pool.absorb(&api.existing_pool(cx, &pool.common.hypervisor, id).await?);
        Ok(pool)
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
