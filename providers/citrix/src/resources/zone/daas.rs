//! `citrix_daas_zone`, which came before `citrix_zone`.

use interlock::check::length;
use interlock::{
    Computed, Config, Cx, Identified, Listed, Model, Name, NoFilter, Plan, Resource, Result,
    ResultExt, Results,
};

use super::{DESCRIPTION, NEW_ZONE_LIMIT, ZONES};
use crate::Citrix;
use crate::api::{Api, Collection, LiveObject};
use crate::resources::member::{self, Member, RemoteMember};
use crate::resources::metadata::{Entry, check_entries};
use crate::resources::{Body, Identity, payload};

/// A zone, as citrix/citrix had it up to v0.4. In the cloud it manages the existing zone of this
/// name, and a destroy leaves the zone there. A `moved` block turns it into a `citrix_zone`.
#[derive(Clone, Default, Model)]
pub struct DaasZone {
    /// The zone's GUID.
    #[tf(stable)]
    id: Computed<String>,
    /// Its name, which is unique in the site.
    #[tf(check = length(1, 64))]
    name: String,
    /// Its description. One that was never set here is left alone.
    #[tf(empty_is_null, always_sent, check = length(0, 512))]
    description: Option<String>,
    /// Metadata of the zone. Entries that others add are left alone.
    #[tf(check = check_entries)]
    metadata: Option<Vec<Entry>>,
}

impl DaasZone {
    /// Waits for the cloud zone of this name, and writes any configured settings to it.
    async fn adopt(&self, api: &Api, cx: &Cx) -> Result<Self> {
        let mut waiter = cx.waiter(NEW_ZONE_LIMIT);
        let live = loop {
            match waiter.poll(|| api.member(cx, ZONES, &self.name)).await? {
                Some(live) => break live,
                None => {
                    let status = format!("there is no zone {:?}", self.name);
                    waiter.again(status).await.at(Self::ATTR.name)?;
                }
            }
        };
        if self.description.is_some() || self.metadata.is_some() {
            api.update_member(cx, ZONES, &live.id, self.create_body()?.into()).await?;
        }
        Ok(self.completed(&live))
    }
}

impl Member for DaasZone {
    const COLLECTION: Collection = ZONES;

    fn id(&self) -> Option<&str> {
        self.id.known().map(String::as_str)
    }

    fn own_name(&self) -> &str {
        &self.name
    }

    /// citrix/citrix stores every entry of this type's metadata, so a stamp would be a change there.
    fn carries_stamp(_api: &Api) -> bool {
        false
    }

    fn create_body(&self) -> Result<Body> {
        let mut body = payload::create_body(self);
        if self.description.is_none() {
            body.remove(DESCRIPTION);
        }
        Ok(body)
    }

    fn update_body(&self, prior: &Self, _live: &LiveObject) -> Result<Body> {
        let mut body = payload::update_body(prior, self);
        if self.description == prior.description {
            body.remove(DESCRIPTION);
        }
        Ok(body)
    }

    fn refreshed(&self, live: &LiveObject) -> Result<Self> {
        let mut zone = payload::read(self, live, super::reply(live))?;
        if self.description.is_none() {
            zone.description = None;
        }
        Ok(zone)
    }

    fn completed(&self, live: &LiveObject) -> Self {
        Self { id: Computed::Known(live.id.clone()), ..self.clone() }
    }
}

impl Resource for DaasZone {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_daas_zone";

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(member::name(ZONES, &values.get(Self::ATTR.name).known()?))
    }

    async fn plan(plan: &mut Plan<Self>, citrix: &Citrix, cx: &Cx) -> Result<()> {
        if plan.is_create()
            && !citrix.is_cloud()
            && let Some(name) = plan.get(Self::ATTR.name).known()
        {
            let named = Self { name, ..Self::default() };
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
            return self.adopt(citrix.api()?, cx).await;
        }
        super::create_on_premises(&self, citrix.api()?, cx).await
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = member::read(&self, citrix.api()?, cx).await? else { return Ok(None) };
        let mut zone = self.refreshed(&live)?;
        // citrix/citrix never wrote a new cloud zone's metadata, so its states would show a change.
        if citrix.is_cloud() {
            zone.metadata = self.metadata;
        }
        Ok(Some(zone))
    }

    async fn update(self, prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        cx.update_held(&RemoteMember::for_update(citrix.api()?, &prior, &self)).await?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        super::delete(&self, citrix.api()?, cx).await
    }
}

impl Identified for DaasZone {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{id}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.id.known()?.clone() })
    }

    async fn locate(Identity { id }: Identity, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let live = citrix.api()?.existing_member(cx, ZONES, &id).await?;
        let mut zone = Self::default().refreshed(&live)?;
        let description = live.text(DESCRIPTION);
        if !description.is_empty() {
            zone.description = Some(description.to_owned());
        }
        Ok(zone)
    }
}

impl Listed for DaasZone {
    type Filter = NoFilter;

    async fn list(_: NoFilter, citrix: &Citrix, found: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        super::list(citrix, found, cx).await
    }
}
