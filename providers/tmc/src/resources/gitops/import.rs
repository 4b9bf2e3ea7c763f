//! Naming an object of a cluster or group, and finding it by that name.

use interlock::text::given;
use interlock::{Cx, Identified, Model, Result, bail};

use super::{Kind, Scoped};
use crate::Tmc;
use crate::resources::scope::ScopeNames;

#[derive(Model)]
pub struct Identity {
    /// The object's name.
    name: String,
    /// Its namespace, if its type has one.
    namespace_name: Option<String>,
    #[tf(flatten)]
    scope: ScopeNames,
}

impl<K: Kind> Identified for Scoped<K> {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = if K::IS_NAMESPACED {
        &[
            "cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}/{namespace_name}/{name}",
            "cluster_group/{cluster_group_name}/{namespace_name}/{name}",
        ]
    } else {
        &[
            "cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}/{name}",
            "cluster_group/{cluster_group_name}/{name}",
        ]
    };

    fn identity(&self) -> Option<Identity> {
        Some(Identity {
            name: self.common.name.clone(),
            namespace_name: self.namespace(),
            scope: self.common.scope.names(),
        })
    }

    async fn locate(identity: Identity, tmc: &Tmc, cx: &Cx) -> Result<Self> {
        let mut found = Self::default();
        found.common.scope = identity.scope.scope()?;
        match (found.kind.namespaced(), given(&identity.namespace_name)) {
            (Some(namespaced), Some(name)) => namespaced.namespace_name = name.to_owned(),
            (None, None) => {}
            (Some(_), None) => bail!("The identity of a {} needs `namespace_name`", K::TYPE_NAME),
            (None, Some(_)) => {
                bail!("A {} has no namespace; remove `namespace_name`", K::TYPE_NAME)
            }
        }
        found.common.name = identity.name;
        found.refresh_from(tmc.api.existing(cx, &found.address()).await?)?;
        Ok(found)
    }
}
