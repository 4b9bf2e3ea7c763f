//! The life cycle that zones and connections share. Each is a named member of one of the site's
//! collections.

use std::time::Duration;

use interlock::schema::{fulfils, replaces};
use interlock::{
    Cx, Effect, Error, Facts, Model, Name, Purpose, Remote, Removal, Result, Stamp, Warning,
};

use super::creation::{self, CreatedByJob};
use super::{Body, metadata, payload};
use crate::api::{Api, Collection, LiveObject};

/// How long a plan waits to learn which names are in use.
const LISTING_LIMIT: Duration = Duration::from_secs(10);

/// A resource that is a zone or a connection.
pub trait Member: Model {
    const COLLECTION: Collection;

    fn id(&self) -> Option<&str>;

    /// Its name, or `""` while that is unknown.
    fn own_name(&self) -> &str;

    /// Whether writes add the owner's stamp to the metadata.
    fn carries_stamp(_api: &Api) -> bool {
        true
    }

    fn create_body(&self) -> Result<Body>;

    fn update_body(&self, prior: &Self, live: &LiveObject) -> Result<Body>;

    /// This resource with the values that `live` has.
    fn refreshed(&self, live: &LiveObject) -> Result<Self>;

    /// This plan with its unknown values taken from `live`.
    fn completed(&self, live: &LiveObject) -> Self;
}

pub fn name(collection: Collection, name: &str) -> Name {
    let kind = match collection {
        Collection::Zones => "Zone",
        Collection::Hypervisors => "Connection",
    };
    Name::new(kind, name).ignoring_case()
}

/// Fails the plan of a create whose name is in use. One listing serves the whole plan.
pub async fn check_name<M: Member>(named: &M, api: &Api, cx: &Cx) -> Result<()> {
    let remote = RemoteMember::new(api, named);
    if cx.is_applying() || cx.is_in_state(&remote.name()) {
        return Ok(());
    }
    match api.lists_name(&cx.with_timeout(LISTING_LIMIT), M::COLLECTION, named.own_name()).await {
        Ok(true) => cx.check_name(&remote).await,
        Ok(false) => Ok(()),
        // The apply checks the name too.
        Err(error) => {
            tracing::debug!("Cannot tell whether {} exists: {error}", remote.name());
            cx.check()
        }
    }
}

/// Reads the object that `state` holds, and warns if there is none.
pub async fn read<M: Member>(state: &M, api: &Api, cx: &Cx) -> Result<Option<LiveObject>> {
    let remote = RemoteMember::new(api, state);
    let live = cx.read_held(&remote).await?;
    if live.is_none() {
        let name = remote.name();
        cx.warn(Warning::new(format!("{name} does not exist and is removed from state")));
    }
    Ok(live)
}

/// A zone or a connection at the service.
pub struct RemoteMember<'a, M> {
    api: &'a Api,
    prior: &'a M,
    wanted: &'a M,
}

impl<'a, M: Member> RemoteMember<'a, M> {
    pub fn new(api: &'a Api, member: &'a M) -> Self {
        Self { api, prior: member, wanted: member }
    }

    pub fn for_update(api: &'a Api, prior: &'a M, wanted: &'a M) -> Self {
        Self { api, prior, wanted }
    }

    fn stamped(&self, mut body: Body, stamp: &Stamp) -> Body {
        if self.carries_stamp() {
            payload::append_metadata(&mut body, metadata::stamp_entry(stamp));
        }
        body
    }

    /// The body that brings an object which a create has met to the configuration.
    fn take_over_body(&self, live: &LiveObject) -> Result<Body> {
        let served = self.wanted.refreshed(live)?;
        if replaces(&served, self.wanted) {
            return Err(cannot_take_over(&self.name(), &live.id));
        }
        self.wanted.update_body(&served, live)
    }

    /// The specification does not say which status refuses a name in use, so this looks.
    async fn classify_refusal(&self, error: Error, cx: &Cx) -> Error {
        if self.rejects_duplicates()
            && error.effect() == Effect::Refused
            && let Ok(Some(_)) = self.get(self.wanted.own_name(), cx).await
        {
            return error.with_effect(Effect::Conflict);
        }
        error
    }
}

/// The error for an object that has the right name and stamp, and that no update can correct.
pub fn cannot_take_over(name: &Name, id: &str) -> Error {
    Error::new(format!("{name} exists, with settings that cannot change")).hint(format!(
        "To replace it, turn `create_before_destroy` off, or import it with the ID {id} if the \
         state lacks it."
    ))
}

impl<M: Member> CreatedByJob for RemoteMember<'_, M> {
    fn api(&self) -> &Api {
        self.api
    }

    async fn get(&self, name_or_id: &str, cx: &Cx) -> Result<Option<LiveObject>> {
        self.api.member(cx, M::COLLECTION, name_or_id).await
    }

    fn checkpoint_with_id(&self, live: &LiveObject, cx: &Cx) {
        cx.checkpoint(&self.wanted.completed(live));
    }
}

impl<M: Member> Remote for RemoteMember<'_, M> {
    type Live = LiveObject;

    fn name(&self) -> Name {
        name(M::COLLECTION, self.prior.own_name())
    }

    fn stored_id(&self) -> Option<&str> {
        self.prior.id()
    }

    fn facts(live: &LiveObject) -> Facts<'_> {
        Facts { id: &live.id, stamp: metadata::stamp_in(&live.metadata), deletion: None }
    }

    fn resembles(&self, live: &LiveObject) -> bool {
        if let Some(id) = self.stored_id() {
            return id.eq_ignore_ascii_case(&live.id);
        }
        // A failed create has left only a name in state. Without a stamp, the settings must match.
        let wanted = self.prior.completed(live);
        !self.carries_stamp() && wanted.refreshed(live).is_ok_and(|it| fulfils(&it, &wanted))
    }

    fn import_id(&self, live: &LiveObject) -> String {
        live.id.clone()
    }

    /// Zone names are unique in a site. Without a stamp, a zone that was there before could not be
    /// told from that of a lost reply, so the name must be checked first.
    fn rejects_duplicates(&self) -> bool {
        M::COLLECTION == Collection::Zones && self.carries_stamp()
    }

    fn carries_stamp(&self) -> bool {
        M::carries_stamp(self.api)
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.wanted);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<LiveObject>> {
        creation::find(self, cx).await
    }

    async fn await_pending_work(&self, cx: &Cx) -> Result<()> {
        creation::await_running_jobs(self.api, M::COLLECTION.create_job_type(), cx).await
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<LiveObject> {
        let body = self.stamped(self.wanted.create_body()?, stamp);
        match self.api.start_member(cx, M::COLLECTION, body.into()).await {
            Ok(job) => creation::finish(self, job, stamp, cx).await,
            Err(error) => Err(self.classify_refusal(error, cx).await),
        }
    }

    async fn update(
        &self,
        mut live: LiveObject,
        stamp: &Stamp,
        purpose: Purpose,
        cx: &Cx,
    ) -> Result<LiveObject> {
        let body = match purpose {
            Purpose::Change => self.wanted.update_body(self.prior, &live)?,
            Purpose::TakeOver => self.take_over_body(&live)?,
        };
        let body = self.stamped(body, stamp);
        self.api.update_member(cx, M::COLLECTION, &live.id, body.into()).await?;
        if self.carries_stamp() {
            live.metadata = vec![metadata::stamp_entry(stamp)];
        }
        Ok(live)
    }

    async fn delete(&self, live: &LiveObject, cx: &Cx) -> Result<Removal> {
        self.api.delete_member(cx, M::COLLECTION, &live.id).await?;
        Ok(Removal::Done)
    }
}
