//! `tanzu-mission-control_workspace`.

use std::time::Duration;

use interlock::{Cx, Model, Name, NoFilter, Result};

use super::Kind;
use super::identity::Named;
use crate::Tmc;
use crate::api::{Address, check_name};

/// A group of namespaces, from any clusters, that share their policies.
#[derive(Clone, Default, Model)]
pub struct Workspace {
    /// The workspace's name.
    #[tf(replace, check = check_name, local)]
    name: String,
}

impl Kind for Workspace {
    const TYPE_NAME: &str = "tanzu-mission-control_workspace";
    const IMPORT_ID: &[&str] = &["{name}"];
    /// Its namespaces take a while to go after they are deleted.
    const IN_USE_LIMIT: Duration = Duration::from_secs(60);
    type Identity = Named;
    type Filter = NoFilter;

    fn name(&self) -> Name {
        Name::new("Workspace", &self.name)
    }

    fn address(&self) -> Address {
        Address::workspace(&self.name)
    }

    fn identity(&self) -> Named {
        Named { name: self.name.clone() }
    }

    fn from_identity(Named { name }: Named) -> Result<Self> {
        Ok(Self { name })
    }

    async fn list(_: NoFilter, tmc: &Tmc, cx: &Cx) -> Result<Vec<Named>> {
        let names = tmc.api.names_beside(cx, &Address::workspace("")).await?;
        Ok(names.into_iter().map(|name| Named { name }).collect())
    }
}
