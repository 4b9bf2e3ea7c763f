//! The item resource.

use std::time::Duration;

use interlock::check::not_blank;
use interlock::{Computed, Cx, Identified, Model, Resource, Result, bail};

use crate::Service;
use crate::api::{Live, Wanted};

const READY_WITHIN: Duration = Duration::from_secs(10 * 60);

/// An item, which the service takes a moment to set up.
#[derive(Default, Model)]
pub struct Item {
    /// The id that the service gave it.
    #[tf(stable)]
    id: Computed<String>,
    /// Its name.
    #[tf(replace, check = not_blank)]
    name: String,
    /// What it is for.
    #[tf(default = "")]
    description: String,
}

impl Item {
    fn wanted(&self) -> Wanted<'_> {
        Wanted { name: &self.name, description: &self.description }
    }
}

impl From<Live> for Item {
    fn from(live: Live) -> Self {
        Self { id: Computed::Known(live.id), name: live.name, description: live.description }
    }
}

impl Resource for Item {
    type Provider = Service;
    const TYPE_NAME: &str = "sample_item";

    async fn create(mut self, service: &Service, cx: &Cx) -> Result<Self> {
        let id = service.api.create(cx, &self.wanted()).await?.id;
        self.id.set(&id);
        cx.checkpoint(&self);

        let mut waiter = cx.waiter(READY_WITHIN);
        loop {
            match service.api.get(cx, &id).await? {
                Some(live) if live.status == "ready" => return Ok(live.into()),
                Some(live) if live.status == "failed" => bail!("The service could not set up {id}"),
                Some(live) => waiter.again(live.status).await?,
                None => waiter.again("not visible yet").await?,
            }
        }
    }

    async fn read(self, service: &Service, cx: &Cx) -> Result<Option<Self>> {
        Ok(service.api.get(cx, self.id.get()?).await?.map(Self::from))
    }

    async fn update(self, _prior: Self, service: &Service, cx: &Cx) -> Result<Self> {
        Ok(service.api.update(cx, self.id.get()?, &self.wanted()).await?.into())
    }

    async fn delete(self, service: &Service, cx: &Cx) -> Result<()> {
        service.api.delete(cx, self.id.get()?).await
    }

    async fn import(id: &str, _service: &Service, _cx: &Cx) -> Result<Self> {
        Ok(Self { id: Computed::Known(id.into()), ..Self::default() })
    }
}

/// What an `import` block names an item by.
#[derive(Model)]
pub struct Identity {
    /// The id that the service gave the item.
    id: String,
}

impl Identified for Item {
    type Identity = Identity;

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.id.known()?.clone() })
    }

    async fn locate(identity: Identity, service: &Service, cx: &Cx) -> Result<Self> {
        Self::import(&identity.id, service, cx).await
    }
}
