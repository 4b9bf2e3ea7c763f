//! Zones and connections, whose routes have the same form.

use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Effect, Error, Result, bail};
use interlock_http::Method;
use serde_json::{Value, json};

use super::objects::job_of;
use super::{Api, Job, LiveLocation, LiveObject, SHARED_FOR};

/// How long the service may take to answer a delete.
const DELETE_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Collection {
    Zones,
    Hypervisors,
}

impl Collection {
    fn route(self) -> &'static str {
        match self {
            Self::Zones => "Zones",
            Self::Hypervisors => "hypervisors",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Zones => "zone",
            Self::Hypervisors => "hypervisor connection",
        }
    }

    /// The `Type` of a job that creates a member.
    pub fn create_job_type(self) -> &'static str {
        match self {
            Self::Zones => "CreateZone",
            Self::Hypervisors => "CreateHypervisor",
        }
    }
}

/// These routes take no version, so a 409 means a name or an object in use. A retry would not help.
fn conflict_as_refusal(error: Error) -> Error {
    match error.effect() {
        Effect::Conflict => error.with_effect(Effect::Refused),
        _ => error,
    }
}

impl Api {
    pub async fn members(&self, cx: &Cx, collection: Collection) -> Result<Vec<LiveObject>> {
        self.items(cx, &[collection.route()]).await
    }

    /// Whether a recent listing, which calls share, has a member called `name`.
    pub async fn lists_name(&self, cx: &Cx, collection: Collection, name: &str) -> Result<bool> {
        let read = async {
            let members = self.members(cx, collection).await?;
            Ok(Arc::new(members.iter().map(|member| member.name.to_lowercase()).collect()))
        };
        let names = self.names.get(cx, collection, SHARED_FOR, read).await?;
        Ok(names.contains(&name.to_lowercase()))
    }

    pub async fn member(
        &self,
        cx: &Cx,
        collection: Collection,
        name_or_id: &str,
    ) -> Result<Option<LiveObject>> {
        let member: Option<LiveObject> = self.get(cx, &[collection.route(), name_or_id]).await?;
        if member.as_ref().is_some_and(|it| it.id.is_empty() || it.name.is_empty()) {
            bail!("The service's reply for {} {name_or_id:?} has no id or name", collection.noun());
        }
        Ok(member)
    }

    pub async fn existing_member(
        &self,
        cx: &Cx,
        collection: Collection,
        name_or_id: &str,
    ) -> Result<LiveObject> {
        match self.member(cx, collection, name_or_id).await? {
            Some(member) => Ok(member),
            None => {
                Err(self.lacking(cx, collection.noun(), name_or_id, &[collection.route()]).await)
            }
        }
    }

    /// The zone that Citrix has made for `location`, if it exists yet.
    pub async fn zone_of(&self, cx: &Cx, location: &LiveLocation) -> Result<Option<LiveObject>> {
        let is_its_id = |id: &str| id.eq_ignore_ascii_case(&location.id);
        let Some(namesake) = self.member(cx, Collection::Zones, &location.name).await? else {
            return Ok(None);
        };
        if namesake.location_id().is_none_or(is_its_id) {
            return Ok(Some(namesake));
        }
        // The name is that of another location's zone, perhaps one that has outlived its location.
        let zones = self.members(cx, Collection::Zones).await?;
        Ok(zones.into_iter().find(|zone| zone.location_id().is_some_and(is_its_id)))
    }

    /// Asks once for a new member, and returns its job if it is still running.
    pub async fn start_member(
        &self,
        cx: &Cx,
        collection: Collection,
        settings: Value,
    ) -> Result<Option<Job>> {
        let body = match collection {
            Collection::Zones => settings,
            Collection::Hypervisors => json!({"ConnectionDetails": settings}),
        };
        let request = self.request(cx, Method::POST, &[collection.route()]).await?;
        let reply = request.query("async", "true").json(&body).send(cx).await?;
        job_of(&reply).map_err(|error| error.with_effect(Effect::InDoubt))
    }

    /// Changes a member and waits for the job. The body sets values, so it is safe to repeat.
    pub async fn update_member(
        &self,
        cx: &Cx,
        collection: Collection,
        id: &str,
        body: Value,
    ) -> Result<()> {
        let request = self.request(cx, Method::PATCH, &[collection.route(), id]).await?;
        let sent = request.query("async", "true").json(&body).idempotent().send(cx).await;
        if let Some(job) = job_of(&sent.map_err(conflict_as_refusal)?)? {
            self.finish(cx, &job).await?;
        }
        // The paths that pools look up hold the connection's name.
        self.hypervisors.forget(|key| key.eq_ignore_ascii_case(id));
        self.listings.forget(|(connection, _)| connection == id);
        Ok(())
    }

    /// Deletes a member. It asks for no job, which saves the poll, and follows one if it gets one.
    pub async fn delete_member(&self, cx: &Cx, collection: Collection, id: &str) -> Result<()> {
        let route = [collection.route(), id];
        let request = self.request(cx, Method::DELETE, &route).await?;
        let sent = request.timeout(DELETE_LIMIT).send(cx).await.map_err(conflict_as_refusal);
        if let Some(reply) = self.unless_gone(cx, &route, sent).await?
            && let Some(job) = job_of(&reply)?
        {
            self.finish(cx, &job).await?;
        }
        Ok(())
    }

    /// Why the plugin for `connection_type` is unavailable in `zone`, if the service says.
    pub async fn plugin_problem(
        &self,
        cx: &Cx,
        zone: &str,
        connection_type: &str,
    ) -> Result<Option<String>> {
        let request = self.uncached(cx, &["hypervisors", "supportedPlugins"]).await?;
        let request = request.query("zoneNameOrId", zone).query("includeUnavailable", "true");
        let plugins: Value = request.send(cx).await?.json()?;
        let mut plugins = plugins["Items"].as_array().into_iter().flatten();
        let plugin = plugins.find(|plugin| plugin["ConnectionType"] == connection_type);
        Ok(plugin.and_then(|plugin| plugin["UnavailableReason"].as_str()).map(str::to_owned))
    }
}
