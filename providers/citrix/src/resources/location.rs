//! `citrix_cloud_resource_location`. Its name need not be unique and it has no place for a stamp,
//! so it is known by its id alone.

use std::time::Duration;

use interlock::check::not_blank;
use interlock::{
    Computed, Cx, Effect, Error, Identified, Listed, Model, NoFilter, Operation, Plan, Resource,
    Result, ResultExt, Results, Warning, bail, mapping,
};

use super::Identity;
use super::names::same_name;
use super::timeouts::Timeouts;
use crate::Citrix;
use crate::api::{Api, Collection, LiveLocation, Locations};

const FORBIDDEN_IN_NAMES: &str = r"/\#?%|[]{}<>$^&+";
/// How long a location is looked for after the reply to its create was lost.
const LOST_REPLY_WAIT: Duration = Duration::from_secs(10);
/// How long that search may take, with its retries. It ignores Ctrl-C.
const SEARCH_LIMIT: Duration = Duration::from_secs(60);

/// A resource location of Citrix Cloud. Citrix makes a zone for it, which `citrix_zone` can manage.
#[derive(Default, Model)]
pub struct Location {
    /// The location's GUID.
    #[tf(stable)]
    id: Computed<String>,
    /// Its name.
    #[tf(check = check_name)]
    name: String,
    /// Whether it is reachable only from inside its own network.
    #[tf(default = false)]
    internal_only: bool,
    /// Its time zone, by its Windows name.
    #[tf(default = "GMT Standard Time", check = check_time_zone)]
    time_zone: String,
    /// How many minutes each operation may take. A delete waits for the location's zone to go.
    #[tf(local)]
    timeout: Option<Timeouts>,
}

fn check_name(name: &str) -> Result<()> {
    if name.contains(|sign| FORBIDDEN_IN_NAMES.contains(sign)) {
        bail!("a location's name may hold none of {FORBIDDEN_IN_NAMES}");
    }
    not_blank(name)
}

fn check_time_zone(name: &str) -> Result<()> {
    if name.contains('/') {
        bail!("expected a Windows name such as \"Eastern Standard Time\", but found {name:?}");
    }
    not_blank(name)
}

impl Location {
    async fn namesakes(&self, locations: &Locations, cx: &Cx) -> Result<Vec<LiveLocation>> {
        let mut all = locations.list(cx).await?;
        all.retain(|location| same_name(&location.name, &self.name));
        Ok(all)
    }

    /// The id of the one namesake that has appeared since `before`.
    async fn find_new(&self, before: &[LiveLocation], api: &Locations, cx: &Cx) -> Result<String> {
        let cx = &cx.uninterrupted(SEARCH_LIMIT);
        let mut waiter = cx.waiter(LOST_REPLY_WAIT);
        loop {
            let mut new = self.namesakes(api, cx).await?;
            new.retain(|location| before.iter().all(|old| old.id != location.id));
            match &new[..] {
                [] => waiter.again("no new location has this name").await?,
                [only] => return Ok(only.id.clone()),
                several => bail!("{} new locations have this name", several.len()),
            }
        }
    }

    async fn await_zone_removal(&self, id: &str, api: &Api, cx: &Cx) -> Result<()> {
        let mut waiter = cx.waiter(Duration::MAX);
        while let Some(zone) = waiter.poll(|| api.member(cx, Collection::Zones, &self.name)).await?
        {
            if zone.location_id().is_some_and(|other| !other.eq_ignore_ascii_case(id)) {
                break;
            }
            waiter.again(format!("zone {:?} ({}) still exists", zone.name, zone.id)).await?;
        }
        Ok(())
    }
}

impl Resource for Location {
    type Provider = Citrix;
    const TYPE_NAME: &str = "citrix_cloud_resource_location";
    const MOVED_FROM: &[&str] = &["citrix_resource_location"];

    async fn plan(_plan: &mut Plan<Self>, citrix: &Citrix, _cx: &Cx) -> Result<()> {
        citrix.locations().map(drop)
    }

    async fn create(mut self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        let locations = citrix.locations()?;
        let _turn = cx.lock(("location", &self.name.to_lowercase())).await?;
        let before = self.namesakes(locations, cx).await?;
        let id = match locations.create(cx, &mapping::to_json(&self)).await {
            Ok(live) => live.id,
            // A second request could make a second location, so it is never sent.
            Err(lost) if lost.effect() == Effect::InDoubt => {
                self.find_new(&before, locations, cx).await.map_err(|search| {
                    lost.hint(format!("The location may have been created: {search:?}"))
                        .hint("Look in the console. Import it if it is there, or else apply again.")
                })?
            }
            Err(error) => return Err(error),
        };
        if let Some(other) = before.first() {
            let summary = format!("Another resource location is named {:?}", other.name);
            let hint = format!("If a killed run left it, delete it. Its id is {}.", other.id);
            cx.warn(Warning::new(summary).hint(hint).at(Self::ATTR.name));
        }
        self.id.set(id);
        Ok(self)
    }

    async fn read(self, citrix: &Citrix, cx: &Cx) -> Result<Option<Self>> {
        let live = citrix.locations()?.get(cx, self.id.get()?).await?;
        live.map(|live| live.to_model(Some(&self))).transpose()
    }

    async fn update(self, _prior: Self, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        citrix.locations()?.update(cx, self.id.get()?, &mapping::to_json(&self)).await?;
        Ok(self)
    }

    async fn delete(self, citrix: &Citrix, cx: &Cx) -> Result<()> {
        let id = self.id.get()?;
        citrix.locations()?.delete(cx, id).await?;
        // The location is gone, so it leaves the state whatever becomes of its zone.
        if let Ok(api) = citrix.api()
            && let Err(error) = self.await_zone_removal(id, api, cx).await
        {
            let summary = format!("Zone {:?} may have outlived its resource location", self.name);
            cx.warn(error.context(summary).hint("If it stays, delete it in the console."));
        }
        Ok(())
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(self.timeout.as_ref(), operation)
    }
}

impl Identified for Location {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{id}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { id: self.id.known()?.clone() })
    }

    async fn locate(Identity { id }: Identity, citrix: &Citrix, cx: &Cx) -> Result<Self> {
        super::check_guid(&id).context("A resource location is imported by its GUID")?;
        match citrix.locations()?.get(cx, &id).await? {
            Some(live) => live.to_model(None),
            None => Err(Error::new(format!("There is no resource location {id}"))),
        }
    }
}

impl Listed for Location {
    type Filter = NoFilter;

    async fn list(_: NoFilter, citrix: &Citrix, found: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let locations = citrix.locations()?.list(cx).await?;
        found.extend(locations.into_iter().map(|live| Identity { id: live.id }).collect()).await
    }
}
