//! `citrix_zone`.

use std::time::Duration;

use interlock::check::length;
use interlock::{
    Computed, Config, Cx, Error, Identified, Listed, Model, Name, NoFilter, Operation, Plan,
    Resource, Result, ResultExt, Results,
};

use super::{DESCRIPTION, NEW_ZONE_LIMIT, ZONES};
use crate::Citrix;
use crate::api::{Api, Collection, LiveObject, Locations};
use crate::resources::member::{self, Member, RemoteMember};
use crate::resources::metadata::{self, Entry, check_metadata};
use crate::resources::timeouts::Timeouts;
use crate::resources::{Body, Identity, check_guid, payload};

/// How long a new resource location may take to become readable.
const NEW_LOCATION_LIMIT: Duration = Duration::from_secs(60);

/// A zone. On-premises, give its `name`. In the cloud, give `resource_location_id`: the resource
/// then waits for the zone that Citrix makes for that location, and a destroy leaves the zone there.
#[derive(Clone, Default, Model)]
#[tf(at_least_one_of(name, resource_location_id))]
pub struct Zone {
    /// The zone's GUID.
    #[tf(stable)]
    id: Computed<String>,
    /// Its name, which is unique in the site. In the cloud it is that of the resource location.
    #[tf(optional, stable, check = length(1, 64))]
    name: Computed<String>,
    /// Cloud only: the GUID of its resource location. A change replaces the resource.
    #[tf(optional, stable, concealed, check = check_guid, canonical = str::to_lowercase)]
    resource_location_id: Computed<String>,
    /// Its description. When omitted, the one at the service is left alone.
    #[tf(optional, stable, always_sent, check = length(0, 512))]
    description: Computed<String>,
    /// Metadata of the zone. Entries that others add are left alone.
    #[tf(check = check_metadata)]
    metadata: Option<Vec<Entry>>,
    /// How many minutes each operation may take.
    #[tf(local)]
    timeout: Option<Timeouts>,
}

impl Zone {
    fn finish_body(mut body: Body) -> Body {
        body.remove("ResourceLocationId");
        payload::prepend_metadata(&mut body, metadata::managed_by());
        body
    }

    /// Waits for the zone of the resource location, and writes the configured settings to it.
    async fn adopt(&self, api: &Api, locations: &Locations, cx: &Cx) -> Result<Self> {
        let location = self.resource_location_id.get()?;
        let live = await_zone(location, api, locations, cx).await;
        let live = live.at(Self::ATTR.resource_location_id)?;
        let mut body = self.update_body(&self.refreshed(&live)?, &live)?;
        for pair in &live.metadata {
            payload::append_missing_metadata(&mut body, pair.clone());
        }
        api.update_member(cx, ZONES, &live.id, body.into()).await?;
        Ok(self.completed(&live))
    }

    fn check_cloud_plan(plan: &Plan<Self>) -> Result<()> {
        let attr = Self::ATTR;
        if plan.config().get(attr.resource_location_id).is_null() {
            return Err(Error::new("A cloud zone needs `resource_location_id` in place of `name`")
                .hint("Citrix Cloud makes a zone for each resource location.")
                .at(attr.name));
        }
        // Generated configuration gives both, with the name that the zone already has.
        if !plan.config().get(attr.name.clone()).is_null() && plan.changes(attr.name.clone()) {
            return Err(Error::new("A cloud zone takes its name from its resource location")
                .hint("Remove `name`.")
                .at(attr.name));
        }
        Ok(())
    }
}

async fn await_zone(id: &str, api: &Api, locations: &Locations, cx: &Cx) -> Result<LiveObject> {
    let mut waiter = cx.waiter(NEW_LOCATION_LIMIT);
    let location = loop {
        match waiter.poll(|| locations.get(cx, id)).await? {
            Some(location) => break location,
            None => waiter.again(format!("there is no resource location {id}")).await?,
        }
    };
    let mut waiter = cx.waiter(NEW_ZONE_LIMIT);
    loop {
        if let Some(zone) = waiter.poll(|| api.zone_of(cx, &location)).await? {
            return Ok(zone);
        }
        waiter.again(format!("resource location {:?} has no zone yet", location.name)).await?;
    }
}

impl Member for Zone {
    const COLLECTION: Collection = ZONES;

    fn id(&self) -> Option<&str> {
        self.id.known().map(String::as_str)
    }

    fn own_name(&self) -> &str {
        self.name.known().map_or("", String::as_str)
    }

    /// A cloud zone is never created or deleted here, so it has no owner.
    fn carries_stamp(api: &Api) -> bool {
        !api.is_cloud()
    }

    fn create_body(&self) -> Result<Body> {
        Ok(Self::finish_body(payload::create_body(self)))
    }

    fn update_body(&self, prior: &Self, live: &LiveObject) -> Result<Body> {
        let mut body = payload::update_body(prior, self);
        if self.description == prior.description {
            body.remove(DESCRIPTION);
        }
        if let Some(wanted) = self.resource_location_id.known() {
            if let Some(served) = live.location_id()
                && !served.eq_ignore_ascii_case(wanted)
            {
                let summary = format!("Zone {:?} is of resource location {served}", live.name);
                return Err(Error::new(summary).at(Self::ATTR.resource_location_id));
            }
            // The location may have been renamed since the plan.
            body.insert("Name".to_owned(), live.name.as_str().into());
        }
        Ok(Self::finish_body(body))
    }

    fn refreshed(&self, live: &LiveObject) -> Result<Self> {
        payload::read(self, live, super::reply(live))
    }

    fn completed(&self, live: &LiveObject) -> Self {
        let mut zone = self.clone();
        zone.id.set(&live.id);
        zone.name.fill(&live.name);
        zone.description.fill(live.text(DESCRIPTION));
        if zone.resource_location_id.is_unknown() {
            zone.resource_location_id = live.location_id().map(str::to_owned).into();
        }
        zone
    }
}

impl Resource for Zone {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_zone";
    const MOVED_FROM: &[&str] = &[super::daas::DaasZone::TYPE_NAME];

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(member::name(ZONES, &values.get(Self::ATTR.name).known()?))
    }

    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        // State that was moved from the old type has no location until it is refreshed.
        if !plan.get_prior(Self::ATTR.resource_location_id).is_null() {
            plan.replace(Self::ATTR.resource_location_id);
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        if citrix.is_cloud() {
            return Self::check_cloud_plan(plan);
        }
        if !plan.config().get(Self::ATTR.resource_location_id).is_null() {
            return Err(Error::new("An on-premises zone has no resource location")
                .hint("Give `name` alone.")
                .at(Self::ATTR.resource_location_id));
        }
        if plan.is_create()
            && let Some(name) = plan.get(Self::ATTR.name).known()
        {
            let named = Self { name: Computed::Known(name), ..Self::default() };
            member::check_name(&named, citrix.api()?, cx).await.at(Self::ATTR.name)?;
        }
        Ok(())
    }

    fn plan_destroy(_state: &Config<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        super::warn_if_it_stays(citrix, cx);
        Ok(())
    }

    async fn create(self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        if citrix.is_cloud() {
            return self.adopt(citrix.api()?, citrix.locations()?, cx).await;
        }
        super::create_on_premises(&self, citrix.api()?, cx).await
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let live = member::read(&self, citrix.api()?, cx).await?;
        live.map(|live| self.refreshed(&live)).transpose()
    }

    async fn update(self, prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        cx.update_held(&RemoteMember::for_update(citrix.api()?, &prior, &self)).await?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        super::delete(&self, citrix.api()?, cx).await
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(self.timeout.as_ref(), operation)
    }
}

impl Identified for Zone {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{id}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.id.known()?.clone() })
    }

    async fn locate(Identity { id }: Identity, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        Self::default().refreshed(&citrix.api()?.existing_member(cx, ZONES, &id).await?)
    }
}

impl Listed for Zone {
    type Filter = NoFilter;

    async fn list(_: NoFilter, citrix: &Citrix, found: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        super::list(citrix, found, cx).await
    }
}
