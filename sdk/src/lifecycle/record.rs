//! What a resource's private state says of its object, and whether it still holds that object.

use super::{Remote, stamp_of};
use crate::{Cx, Result, Stamp};

/// The stamp that the object was last seen with.
pub const STAMP: &str = "stamp";
/// Set from an import until the read that follows it.
pub const IMPORTING: &str = "importing";
/// Set while an imported object has another owner's stamp.
pub const BORROWED: &str = "borrowed";
/// Set while a create that was interrupted is yet to be finished.
pub const UNFINISHED: &str = "unfinished";

/// Why a resource does not hold the object of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Unstamped,
    AnotherOwner,
    AnotherResource,
}

impl Loss {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unstamped => "It is another object, made elsewhere under the same name.",
            Self::AnotherOwner => "It has the stamp of another Terraform state.",
            Self::AnotherResource => "Another resource of this state has taken it over.",
        }
    }
}

impl Cx {
    pub(super) fn recorded_stamp(&self) -> Option<Stamp> {
        Stamp::parse(&self.private::<String>(STAMP)?)
    }

    pub(super) fn record_stamp(&self, stamp: &Stamp) -> Result<()> {
        self.set_private(STAMP, &stamp.to_string())
    }

    /// Whether this resource made the part of its object that has `stamp`.
    pub fn owns_part(&self, stamp: &Stamp) -> bool {
        self.is_own(stamp) || self.recorded_stamp().is_some_and(|it| it.owner() == stamp.owner())
    }

    /// `None` if the resource holds `live`.
    pub(super) fn loss<R: Remote>(&self, remote: &R, live: &R::Live) -> Option<Loss> {
        if remote.is_part() || self.has_private(IMPORTING) {
            return None;
        }
        let recorded = self.recorded_stamp();
        let has_same_id = remote.stored_id() == Some(R::facts(live).id);
        let Some(stamp) = stamp_of::<R>(live) else {
            let is_known = has_same_id || (recorded.is_none() && remote.resembles(live));
            return if is_known { None } else { Some(Loss::Unstamped) };
        };
        // The claim outlasts a change of the default owner, as when the state moves.
        if recorded.as_ref() == Some(&stamp) {
            return None;
        }
        if !self.is_own(&stamp) {
            return Some(Loss::AnotherOwner);
        }
        if recorded.as_ref().is_some_and(|recorded| recorded.claim() == stamp.claim()) {
            return None;
        }
        // The stamp has our owner but another claim. With the same id, another resource took the
        // object over. With a new id, it is a replacement whose state was never saved.
        let is_taken_over = recorded.is_some() && has_same_id;
        if is_taken_over || self.run().ownership.has_issued(&stamp) {
            Some(Loss::AnotherResource)
        } else {
            None
        }
    }
}
