//! `tanzu-mission-control_cluster_group`.

use interlock::{Cx, Model, Name, NoFilter, Result};

use super::Kind;
use super::identity::Named;
use crate::Tmc;
use crate::api::{Address, check_name};

/// A group of clusters.
#[derive(Clone, Default, Model)]
pub struct Group {
    /// The group's name.
    #[tf(replace, check = check_name, local)]
    name: String,
}

impl Kind for Group {
    const TYPE_NAME: &str = "tanzu-mission-control_cluster_group";
    const IMPORT_ID: &[&str] = &["{name}"];
    type Identity = Named;
    type Filter = NoFilter;

    fn name(&self) -> Name {
        Name::new("Cluster group", &self.name)
    }

    fn address(&self) -> Address {
        Address::group(&self.name)
    }

    fn identity(&self) -> Named {
        Named { name: self.name.clone() }
    }

    fn from_identity(Named { name }: Named) -> Result<Self> {
        Ok(Self { name })
    }

    async fn list(_: NoFilter, tmc: &Tmc, cx: &Cx) -> Result<Vec<Named>> {
        let names = tmc.api.names_beside(cx, &Address::group("")).await?;
        Ok(names.into_iter().map(|name| Named { name }).collect())
    }
}
