//! The item resource.

use std::time::Duration;

use interlock::check::not_blank;
use interlock::{
    Computed, Config, Cx, Facts, Identified, Listed, Model, Name, NoFilter, Operation, Plan,
    Purpose, Remote, Removal, Resource, Result, Results, Stamp, Timeouts, bail,
};

use crate::Service;
use crate::api::{Api, Live, Wanted};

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
    /// Limits on each operation. The default is 10 minutes.
    #[tf(block(single))]
    timeouts: Option<Timeouts>,
}

impl Item {
    fn wanted(&self, stamp: &Stamp) -> Wanted<'_> {
        Wanted { name: &self.name, description: &self.description, tag: stamp.to_string() }
    }

    fn with_live(self, live: Live) -> Self {
        Self {
            id: Computed::Known(live.id),
            name: live.name,
            description: live.description,
            ..self
        }
    }
}

/// An item at the service.
struct At<'a>(&'a Item, &'a Api);

impl Remote for At<'_> {
    type Live = Live;

    fn name(&self) -> Name {
        Name::new("Item", &self.0.name)
    }

    fn stored_id(&self) -> Option<&str> {
        self.0.id.known().map(String::as_str)
    }

    fn facts(live: &Live) -> Facts<'_> {
        Facts { id: &live.id, stamp: live.tag.as_deref(), deletion: None }
    }

    fn import_id(&self, live: &Live) -> String {
        live.id.clone()
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.0);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<Live>> {
        if let Some(id) = self.stored_id()
            && let Some(live) = self.1.get(cx, id).await?
        {
            return Ok(Some(live));
        }
        self.1.find(cx, &self.0.name).await
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<Live> {
        self.1.create(cx, &self.0.wanted(stamp)).await
    }

    async fn update(&self, live: Live, stamp: &Stamp, _: Purpose, cx: &Cx) -> Result<Live> {
        self.1.update(cx, &live.id, &self.0.wanted(stamp)).await
    }

    async fn delete(&self, live: &Live, cx: &Cx) -> Result<Removal> {
        self.1.delete(cx, &live.id).await.map(|()| Removal::Done)
    }
}

impl Resource for Item {
    type Provider = Service;
    const TYPE_NAME: &str = "sample_item";

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(Name::new("Item", values.get(Self::ATTR.name).known()?))
    }

    async fn plan(plan: &mut Plan<Self>, service: &Service, cx: &Cx) -> Result<()> {
        if plan.is_create()
            && let Some(name) = plan.get(Self::ATTR.name).known()
        {
            cx.check_name(&At(&Self { name, ..Self::default() }, &service.api)).await?;
        }
        Ok(())
    }

    async fn create(self, service: &Service, cx: &Cx) -> Result<Self> {
        let id = cx.create_once(&At(&self, &service.api)).await?.live.id;
        let mut waiter = cx.waiter(Duration::MAX);
        loop {
            match waiter.poll(|| service.api.get(cx, &id)).await? {
                Some(live) if live.status == "ready" => return Ok(self.with_live(live)),
                Some(live) if live.status == "failed" => bail!("The service could not set up {id}"),
                Some(live) => waiter.again(live.status).await?,
                None => waiter.again("not visible yet").await?,
            }
        }
    }

    async fn read(self, service: &Service, cx: &Cx) -> Result<Option<Self>> {
        let live = cx.read_held(&At(&self, &service.api)).await?;
        Ok(live.map(|live| self.with_live(live)))
    }

    async fn update(self, _prior: Self, service: &Service, cx: &Cx) -> Result<Self> {
        let live = cx.update_held(&At(&self, &service.api)).await?;
        Ok(self.with_live(live))
    }

    async fn delete(self, service: &Service, cx: &Cx) -> Result<()> {
        cx.delete_held(&At(&self, &service.api)).await
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(&self.timeouts, operation, Duration::from_mins(10))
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
    const IMPORT_ID: &[&str] = &["{id}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.id.known()?.clone() })
    }

    async fn locate(Identity { id }: Identity, service: &Service, cx: &Cx) -> Result<Self> {
        let Some(live) = service.api.get(cx, &id).await? else { bail!("There is no item {id}") };
        Ok(Self::default().with_live(live))
    }
}

impl Listed for Item {
    type Filter = NoFilter;

    async fn list(
        _: NoFilter,
        service: &Service,
        found: &Results<'_, Self>,
        cx: &Cx,
    ) -> Result<()> {
        let items = service.api.list(cx).await?;
        found.extend(items.into_iter().map(|item| Identity { id: item.id }).collect()).await
    }
}
