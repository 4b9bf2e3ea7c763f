//! `tanzu-mission-control_helm_feature`.

use interlock::{Computed, Cx, Model, Name, Result};
use serde_json::Value;

use super::Kind;
use crate::Tmc;
use crate::api::{Address, Parent};
use crate::meta::Strings;
use crate::resources::scope::{Scope, ScopeNames};
use crate::status::single_entry;

/// Flux's Helm controller, enabled on a cluster or on every cluster of a group.
#[derive(Clone, Default, Model)]
pub struct Helm {
    /// Where it is enabled.
    #[tf(block, replace, local)]
    scope: Scope,
    /// `phase`, once TMC reports one. An apply does not wait for it.
    #[tf(local)]
    status: Computed<Strings>,
}

impl Kind for Helm {
    const TYPE_NAME: &str = "tanzu-mission-control_helm_feature";
    const IMPORT_ID: &[&str] = &[
        "cluster/{management_cluster_name}/{provisioner_name}/{cluster_name}",
        "cluster_group/{cluster_group_name}",
    ];
    const IS_UPDATABLE: bool = false;
    type Identity = ScopeNames;
    type Filter = ScopeNames;

    fn name(&self) -> Name {
        Name::new("Helm feature", self.scope.parent().id())
    }

    fn address(&self) -> Address {
        self.scope.parent().feature("helm", &["fluxcd", "helm"])
    }

    fn identity(&self) -> ScopeNames {
        self.scope.names()
    }

    fn from_identity(names: ScopeNames) -> Result<Self> {
        Ok(Self { scope: names.scope()?, ..Self::default() })
    }

    async fn list(names: ScopeNames, tmc: &Tmc, cx: &Cx) -> Result<Vec<ScopeNames>> {
        let helm = Self::from_identity(names)?;
        match tmc.api.feature(cx, &helm.address()).await? {
            Some(_) => Ok(vec![helm.identity()]),
            None => Ok(Vec::new()),
        }
    }

    fn read_status(&mut self, status: &Value, _cx: &Cx) -> Result<()> {
        let phase = match self.scope.parent() {
            Parent::Cluster(_) => &status["conditions"]["Ready"]["reason"],
            Parent::Group(_) => &status["phase"],
        };
        self.status.set(single_entry("phase", phase));
        Ok(())
    }
}
