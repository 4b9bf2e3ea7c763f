//! Reading, changing and deleting an object only while the resource holds it.

use std::time::Duration;

use super::create::DELETION_POLLS;
use super::record::{BORROWED, IMPORTING};
use super::{Purpose, RETRY_LIMIT, Remote, Removal, look, stamp_of};
use crate::{Cx, Effect, Error, Result, Stamp, Warning};

impl Cx {
    /// The object, unless it is gone or has become someone else's.
    pub async fn read_held<R: Remote>(&self, remote: &R) -> Result<Option<R::Live>> {
        let Some(live) = look(remote, self).await? else { return Ok(None) };
        if let Some(loss) = self.loss(remote, &live) {
            let summary = format!("{} is not this resource's any more", remote.name());
            let outcome = "It is left as it is, and the resource leaves the state.";
            self.warn(Warning::new(summary).hint(format!("{} {outcome}", loss.reason())));
            return Ok(None);
        }
        if let Some(stamp) = stamp_of::<R>(&live) {
            if self.has_private(IMPORTING) && !self.is_own(&stamp) {
                self.set_private(BORROWED, &true)?;
            }
            self.record_stamp(&stamp)?;
        }
        Ok(Some(live))
    }

    /// Whether the object has become someone else's, along with whatever belongs to it.
    pub async fn is_lost<R: Remote>(&self, remote: &R) -> Result<bool> {
        Ok(look(remote, self).await?.is_some_and(|live| self.loss(remote, &live).is_some()))
    }

    /// Reads the object and writes it, again after every conflict or lost reply.
    pub async fn update_held<R: Remote>(&self, remote: &R) -> Result<R::Live> {
        let name = remote.name();
        let _turn = self.lock(&name).await?;
        let mut retrier = self.retrier(RETRY_LIMIT);
        let mut offered = None;
        loop {
            let Some(live) = look(remote, self).await? else {
                return Err(Error::new(format!("{name} no longer exists")).hint("Plan again."));
            };
            let is_written = offered.is_some() && stamp_of::<R>(&live) == offered;
            if !is_written && let Some(loss) = self.loss(remote, &live) {
                let error = Error::new(format!("{name} is not this resource's any more"));
                return Err(error.hint(format!("{} Plan again.", loss.reason())));
            }
            let stamp = offered.insert(self.stamp_for_update::<R>(&live)?);
            match remote.update(live, stamp, Purpose::Change, self).await {
                Ok(live) if !remote.is_part() && stamp_of::<R>(&live).as_ref() == Some(stamp) => {
                    self.record_stamp(stamp)?;
                    self.remove_private(BORROWED)?;
                    return Ok(live);
                }
                Err(failure) if is_retryable(&failure) => retrier.after(failure).await?,
                result => return result,
            }
        }
    }

    /// Deletes the object, and returns it if the deletion is still in progress. It is not an error
    /// if the object is gone or belongs to someone else.
    pub async fn begin_delete<R: Remote>(&self, remote: &R) -> Result<Option<R::Live>> {
        let name = remote.name();
        let _turn = self.lock(&name).await?;
        let mut retrier = self.retrier(RETRY_LIMIT);
        loop {
            let Some(live) = look(remote, self).await? else { return Ok(None) };
            if let Some(loss) = self.loss(remote, &live) {
                self.warn(Warning::new(format!("{name} was not deleted")).hint(loss.reason()));
                return Ok(None);
            }
            if R::facts(&live).deletion.is_some() {
                return Ok(Some(live));
            }
            match remote.delete(&live, self).await {
                Ok(Removal::Done) => return Ok(None),
                Ok(Removal::Begun) => return Ok(Some(live)),
                Err(failure) if is_retryable(&failure) => retrier.after(failure).await?,
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Waits until `deleted` is gone, or another object has its name.
    pub async fn await_gone<R: Remote>(&self, remote: &R, deleted: &R::Live) -> Result<()> {
        let mut waiter = self.waiter(Duration::MAX).paced(DELETION_POLLS);
        while let Some(live) = waiter.poll(|| look(remote, self)).await? {
            let facts = R::facts(&live);
            if facts.id != R::facts(deleted).id {
                break;
            }
            waiter.again(facts.deletion.unwrap_or_else(|| "it still exists".into())).await?;
        }
        Ok(())
    }

    /// [`begin_delete`](Self::begin_delete), then [`await_gone`](Self::await_gone).
    pub async fn delete_held<R: Remote>(&self, remote: &R) -> Result<()> {
        match self.begin_delete(remote).await? {
            Some(deleted) => self.await_gone(remote, &deleted).await,
            None => Ok(()),
        }
    }

    /// An update keeps the claim, so a state that misses the update still holds the object.
    fn stamp_for_update<R: Remote>(&self, live: &R::Live) -> Result<Stamp> {
        match stamp_of::<R>(live) {
            Some(stamp) if self.has_private(BORROWED) => Ok(stamp.handed_to(self.owner()?)),
            Some(stamp) => Ok(stamp),
            None => self.recorded_stamp().map_or_else(|| self.new_stamp(), Ok),
        }
    }
}

fn is_retryable(failure: &Error) -> bool {
    matches!(failure.effect(), Effect::Conflict | Effect::InDoubt)
}
