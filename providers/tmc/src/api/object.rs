//! Any kind of object, as the SDK's life cycle sees it.

use interlock::ownership::STAMP_KEY;
use interlock::{Cx, Facts, Name, Purpose, Remote, Removal, Result, Stamp};
use serde_json::Value;

use super::{Address, Api};
use crate::free_form::{object_at, remove};

/// What an object is to its resource.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Whole,
    Part,
}

/// The object at an address, and what is to become of it.
pub struct Object<'a> {
    api: &'a Api,
    address: Address,
    name: Name,
    role: Role,
    uid: Option<&'a str>,
    rejects_duplicates: bool,
    strip: fn(&mut Value),
    edit: &'a (dyn Fn(&mut Value) + Sync),
    checkpoint: &'a (dyn Fn() + Sync),
}

pub fn stamp(live: &Value) -> Option<&str> {
    live["meta"]["annotations"][STAMP_KEY].as_str()
}

fn put_stamp(object: &mut Value, stamp: &Stamp) {
    object_at(object, &["meta", "annotations"])[STAMP_KEY] = stamp.to_string().into();
}

impl<'a> Object<'a> {
    pub fn new(api: &'a Api, address: Address, name: Name, role: Role) -> Self {
        Self {
            api,
            address,
            name,
            role,
            uid: None,
            rejects_duplicates: false,
            strip: |_| {},
            edit: &|_| {},
            checkpoint: &|| {},
        }
    }

    /// The uid that the state has.
    pub fn known_as(self, uid: Option<&'a String>) -> Self {
        Self { uid: uid.map(String::as_str).filter(|uid| !uid.is_empty()), ..self }
    }

    /// Skips the read before a create, and relies on TMC's 409 for a name that is in use.
    pub fn refusing_twins(self) -> Self {
        Self { rejects_duplicates: true, ..self }
    }

    /// `strip` removes the members that a read has and an update must not send back.
    pub fn stripped(self, strip: fn(&mut Value)) -> Self {
        Self { strip, ..self }
    }

    /// `edit` brings the live object, or null for a new one, to the configuration.
    pub fn edited(self, edit: &'a (dyn Fn(&mut Value) + Sync)) -> Self {
        Self { edit, ..self }
    }

    pub fn checkpointed(self, checkpoint: &'a (dyn Fn() + Sync)) -> Self {
        Self { checkpoint, ..self }
    }
}

impl Remote for Object<'_> {
    type Live = Value;

    fn name(&self) -> Name {
        self.name.clone()
    }

    fn stored_id(&self) -> Option<&str> {
        self.uid
    }

    fn facts(live: &Value) -> Facts<'_> {
        let is_being_deleted = live["status"]["phase"] == "DELETING";
        Facts {
            id: live["meta"]["uid"].as_str().unwrap_or_default(),
            stamp: stamp(live),
            deletion: is_being_deleted.then(|| crate::status::describe("it", live)),
        }
    }

    /// The Go provider's state may have no `meta`.
    fn resembles(&self, _live: &Value) -> bool {
        self.uid.is_none()
    }

    fn rejects_duplicates(&self) -> bool {
        self.rejects_duplicates
    }

    /// A feature cannot be updated, so its stamp could never be renewed.
    fn carries_stamp(&self) -> bool {
        self.address.name.is_some()
    }

    fn is_part(&self) -> bool {
        self.role == Role::Part
    }

    fn checkpoint(&self, _cx: &Cx) {
        (self.checkpoint)();
    }

    async fn find(&self, cx: &Cx) -> Result<Option<Value>> {
        self.api.get(cx, &self.address).await
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<Value> {
        let mut object = Value::Null;
        (self.edit)(&mut object);
        if self.carries_stamp() {
            put_stamp(&mut object, stamp);
        }
        self.api.create(cx, &self.address, object).await
    }

    async fn update(&self, live: Value, stamp: &Stamp, purpose: Purpose, cx: &Cx) -> Result<Value> {
        if !self.carries_stamp() {
            return Ok(live);
        }
        let mut unchanged = live.clone();
        remove(&mut unchanged, "status");
        (self.strip)(&mut unchanged);
        let mut object = unchanged.clone();
        (self.edit)(&mut object);
        if object != unchanged || purpose == Purpose::TakeOver {
            put_stamp(&mut object, stamp);
        }
        if object == unchanged {
            return Ok(live);
        }
        let mut written = self.api.replace(cx, &self.address, &object).await?.unwrap_or(object);
        if written["status"].is_null() {
            written["status"] = live["status"].clone();
        }
        Ok(written)
    }

    async fn delete(&self, _live: &Value, cx: &Cx) -> Result<Removal> {
        self.api.delete(cx, &self.address).await?;
        Ok(Removal::Begun)
    }
}
