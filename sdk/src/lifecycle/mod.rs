//! The life cycle of a named object at a service, with no HTTP in it.
//!
//! A provider says how to reach one object in a [`Remote`]. [`Cx::create_once`],
//! [`Cx::read_held`], [`Cx::update_held`] and [`Cx::delete_held`] then decide whose the object
//! is, and what follows each failure from its [`Effect`](crate::Effect).

mod create;
mod held;
mod names;
mod record;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use create::{Created, Origin};
pub use names::Name;
pub(crate) use names::{Intent, Names};
pub(crate) use record::{IMPORTING, STAMP, UNFINISHED};

use crate::{Cx, Effect, Error, Result, Stamp};

/// The key of a stamp among annotations or metadata.
pub const STAMP_KEY: &str = "interlock.terraform/stamp";

/// How long a write is tried again after conflicts and lost replies.
const RETRY_LIMIT: Duration = Duration::from_secs(120);

/// What the life cycle needs to know of a live object.
pub struct Facts<'a> {
    /// The service's id, which no other object of the same name has had.
    pub id: &'a str,
    /// The text in the place of the stamp.
    pub stamp: Option<&'a str>,
    /// If the object is being deleted, a status to show while waiting for that.
    pub deletion: Option<String>,
}

/// Why an object is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An update of what the state holds. If nothing differs, no write is needed.
    Change,
    /// A create has met the object. There is no prior state, and the stamp must be written.
    TakeOver,
}

/// How far a delete got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The object is gone.
    Done,
    /// The service removes it in its own time.
    Begun,
}

/// Whether a create may take an object that is not its owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adoption {
    /// The type has no `adopt` argument.
    Unsupported,
    /// `adopt` is not set.
    Off,
    /// `adopt` is true.
    On,
}

impl From<Option<bool>> for Adoption {
    fn from(adopt: Option<bool>) -> Self {
        if adopt == Some(true) { Self::On } else { Self::Off }
    }
}

/// One named object at a service, as a resource wants it. Each write is one attempt: after a
/// conflict or a lost reply the SDK looks again, and decides on another.
///
/// ```
/// use interlock::{Cx, Facts, Guarded, Name, Purpose, Remote, Removal, Result, Stamp};
///
/// /// A service with room for one note, which is just its stamp.
/// #[derive(Default)]
/// struct Slot(Guarded<Option<String>>);
///
/// impl Remote for Slot {
///     type Live = String;
///
///     fn name(&self) -> Name {
///         Name::new("Note", "todo")
///     }
///
///     fn stored_id(&self) -> Option<&str> {
///         None
///     }
///
///     fn facts(stamp: &String) -> Facts<'_> {
///         Facts { id: "1", stamp: Some(stamp), deletion: None }
///     }
///
///     fn checkpoint(&self, _cx: &Cx) {}
///
///     async fn find(&self, _cx: &Cx) -> Result<Option<String>> {
///         Ok(self.0.with(|note| note.clone()))
///     }
///
///     async fn create(&self, stamp: &Stamp, _cx: &Cx) -> Result<String> {
///         Ok(self.0.with(|note| note.insert(stamp.to_string()).clone()))
///     }
///
///     async fn update(&self, _: String, stamp: &Stamp, _: Purpose, cx: &Cx) -> Result<String> {
///         self.create(stamp, cx).await
///     }
///
///     async fn delete(&self, _: &String, _cx: &Cx) -> Result<Removal> {
///         self.0.with(Option::take);
///         Ok(Removal::Done)
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let slot = Slot::default();
/// Cx::for_test().0.create_once(&slot).await?;
/// // Another state does not take it.
/// let refusal = Cx::for_test().0.create_once(&slot).await.err().unwrap();
/// assert_eq!(refusal.summary(), "Note todo already exists");
/// # Ok(())
/// # }
/// ```
pub trait Remote: Sync {
    /// The object as the service has it.
    type Live: Send + Sync;

    /// The same name as [`Resource::name`](crate::Resource::name) gives.
    fn name(&self) -> Name;

    /// The [`Facts::id`] that the state has, if any.
    fn stored_id(&self) -> Option<&str>;

    /// Reads the id and the stamp off `live`.
    fn facts(live: &Self::Live) -> Facts<'_>;

    /// The object of this name, whoever's it is.
    fn find(&self, cx: &Cx) -> impl Future<Output = Result<Option<Self::Live>>> + Send;

    /// Makes the object, with `stamp` in the same request.
    fn create(&self, stamp: &Stamp, cx: &Cx) -> impl Future<Output = Result<Self::Live>> + Send;

    /// Brings `live` to the configuration and gives it `stamp`, on condition that it has not
    /// changed if the service takes one.
    fn update(
        &self,
        live: Self::Live,
        stamp: &Stamp,
        purpose: Purpose,
        cx: &Cx,
    ) -> impl Future<Output = Result<Self::Live>> + Send;

    /// Deletes `live`, on condition that it has not changed if the service takes one.
    fn delete(&self, live: &Self::Live, cx: &Cx) -> impl Future<Output = Result<Removal>> + Send;

    /// Calls [`Cx::checkpoint`], since a create may have made the object.
    fn checkpoint(&self, cx: &Cx);

    /// Whether `live` is the state's object although their ids differ. This is asked only when
    /// neither the state nor `live` has a stamp.
    fn resembles(&self, _live: &Self::Live) -> bool {
        false
    }

    /// The resource's `adopt` argument.
    fn adoption(&self) -> Adoption {
        Adoption::Unsupported
    }

    /// The ID by which `live` is imported.
    fn import_id(&self, _live: &Self::Live) -> String {
        self.name().id().to_owned()
    }

    /// Whether a create of a name in use always fails as a conflict, which saves a lookup.
    fn rejects_duplicates(&self) -> bool {
        false
    }

    /// Whether the service has a place for the stamp. Without one, an object that appears after a
    /// lost reply counts as ours, and one that a killed run left must be imported or adopted.
    fn carries_stamp(&self) -> bool {
        true
    }

    /// Whether this is a part of the resource's object, such as a cluster's node pool. Whoever
    /// holds the whole holds its parts.
    fn is_part(&self) -> bool {
        false
    }

    /// Waits for work that an earlier request may have left running at the service.
    fn await_pending_work(&self, _cx: &Cx) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

/// Finds the object. A reply without an id is a transient error: it lacks the stamp too, and would
/// otherwise be mistaken for someone else's object.
async fn look<R: Remote>(remote: &R, cx: &Cx) -> Result<Option<R::Live>> {
    let found = remote.find(cx).await?;
    if !remote.is_part() && found.as_ref().is_some_and(|live| R::facts(live).id.is_empty()) {
        let error = Error::new(format!("The service's reply holds no id for {}", remote.name()));
        return Err(error.with_effect(Effect::Transient));
    }
    Ok(found)
}

fn stamp_of<R: Remote>(live: &R::Live) -> Option<Stamp> {
    Stamp::parse(R::facts(live).stamp?)
}
