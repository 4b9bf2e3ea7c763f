//! The item data source.

use interlock::{Computed, Cx, DataSource, Error, Model, Result};

use crate::Service;

/// Looks up an item by its name.
#[derive(Model)]
pub struct Item {
    /// Its name.
    name: String,
    /// The id that the service gave it.
    id: Computed<String>,
    /// What it is for.
    description: Computed<String>,
}

impl DataSource for Item {
    type Provider = Service;
    const TYPE_NAME: &str = "sample_item";

    async fn read(self, service: &Service, cx: &Cx) -> Result<Self> {
        let Some(live) = service.api.find(cx, &self.name).await? else {
            let error = Error::new(format!("There is no item named {:?}", self.name));
            return Err(error.at(Self::ATTR.name));
        };
        Ok(Self {
            id: Computed::Known(live.id),
            description: Computed::Known(live.description),
            ..self
        })
    }
}
