//! Creating an object once, however often the run is killed on the way.

use std::time::Duration;

use super::record::UNFINISHED;
use super::{Adoption, Intent, Name, Purpose, RETRY_LIMIT, Remote, look, stamp_of};
use crate::wait::Backoff;
use crate::{Cx, Effect, Error, Result, Stamp, Warning};

/// How long a plan waits for a service that the same run may yet set up.
const PREVIEW_LIMIT: Duration = Duration::from_secs(10);
/// How long to wait for an object of the same name to be deleted, if the call has no deadline.
const DELETION_LIMIT: Duration = Duration::from_secs(60 * 60);
pub(super) const DELETION_POLLS: Backoff =
    Backoff::new(Duration::from_millis(100), Duration::from_secs(3));
/// How often a create is retried when it conflicts although a lookup found no such object.
const MAX_UNEXPLAINED_CONFLICTS: u32 = 2;

/// The result of [`Cx::create_once`].
pub struct Created<L> {
    /// The object, which may not be ready yet.
    pub live: L,
    /// Where it came from.
    pub origin: Origin,
}

/// Where the object of a create came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This call made it.
    Made,
    /// An earlier run for this state made it.
    Resumed,
    /// It was someone else's, and `adopt` is set.
    Adopted,
}

impl Cx {
    /// Makes the object, or resumes one that has this owner's stamp. If another object has the name,
    /// this waits if that object is being deleted, adopts it if `adopt` is set, or else fails.
    pub async fn create_once<R: Remote>(&self, remote: &R) -> Result<Created<R::Live>> {
        let _turn = self.lock(&remote.name()).await?;
        let stamp = self.stamp_for_create(remote)?;
        let mut retrier = self.retrier(RETRY_LIMIT);
        let mut origin = if self.has_private(UNFINISHED) { Origin::Resumed } else { Origin::Made };
        let mut must_look = origin == Origin::Resumed || !remote.rejects_duplicates();
        let mut in_doubt = None;
        let mut unexplained_conflicts = 0;
        loop {
            let existing =
                if must_look { self.find_after_deletion(remote).await } else { Ok(None) };
            let existing = existing.map_err(|error| match &in_doubt {
                Some(lost) => error.hint(format!("The outcome of its create is unknown: {lost}")),
                None => error,
            })?;
            let found_nothing = must_look && existing.is_none();
            let written = match existing {
                // The name is free, or the service will report a conflict.
                None => {
                    origin = Origin::Made;
                    remote.create(&stamp, self).await
                }
                // The reply to an earlier attempt was lost, and the stamp shows that it succeeded.
                Some(live)
                    if in_doubt.is_some() && stamp_of::<R>(&live).as_ref() == Some(&stamp) =>
                {
                    Ok(live)
                }
                // A reply was lost and the service stores no stamp, so we assume that it is ours.
                Some(live) if in_doubt.is_some() && !remote.carries_stamp() => {
                    remote.update(live, &stamp, Purpose::TakeOver, self).await
                }
                // The object was there before this call.
                Some(live) => {
                    let taken_over = self.take_over(remote, &live, &stamp);
                    // Someone else has the name, so an earlier attempt cannot have succeeded.
                    if taken_over.is_err() && !remote.is_part() {
                        self.forget_checkpoint();
                    }
                    origin = taken_over?;
                    remote.await_pending_work(self).await?;
                    remote.update(live, &stamp, Purpose::TakeOver, self).await
                }
            };
            let failure = match written {
                Ok(live) => return Ok(self.conclude(remote, Created { live, origin })),
                Err(failure) => failure,
            };
            match failure.effect() {
                Effect::InDoubt => {
                    in_doubt = Some(failure.clone());
                    // A failed create is tainted, which must not happen to what was there before.
                    if origin == Origin::Made {
                        remote.checkpoint(self);
                    }
                }
                Effect::Conflict if !found_nothing => {}
                Effect::Conflict if unexplained_conflicts < MAX_UNEXPLAINED_CONFLICTS => {
                    unexplained_conflicts += 1
                }
                _ => return Err(failure),
            }
            retrier.after(failure).await?;
            remote.await_pending_work(self).await?;
            must_look = true;
        }
    }

    /// Whether this run has met `name` in the state.
    pub fn is_in_state(&self, name: &Name) -> bool {
        self.run().names.is_in_state(name)
    }

    /// For the plan of a resource that holds many objects: says that it will adopt `name`. This
    /// fails if another resource keeps or deletes that object in the same plan.
    pub fn plan_to_adopt(&self, name: &Name) -> Result<()> {
        self.run().names.plan(name, Intent::Create)
    }

    /// Whether this run has begun to apply changes. An apply plans each change again, and the
    /// plans before its first change cannot be told from those of a `plan`.
    pub fn is_applying(&self) -> bool {
        self.run().names.is_applying()
    }

    /// Fails the plan of a create if the name is already in use. If the service does not answer,
    /// the check is left to the apply.
    pub async fn check_name<R: Remote>(&self, remote: &R) -> Result<()> {
        if self.is_in_state(&remote.name()) || self.is_applying() {
            return Ok(());
        }
        match look(remote, &self.with_timeout(PREVIEW_LIMIT)).await {
            Ok(Some(live)) => self.check_existing(remote, &live),
            Ok(None) => Ok(()),
            Err(error) => {
                tracing::debug!("Cannot tell whether {} exists: {error}", remote.name());
                self.check()
            }
        }
    }

    /// Like [`check_name`](Self::check_name), for a plan that has already found `live`.
    pub fn check_existing<R: Remote>(&self, remote: &R, live: &R::Live) -> Result<()> {
        let name = remote.name();
        if self.is_in_state(&name) || R::facts(live).deletion.is_some() {
            return Ok(());
        }
        match self.claim_on(remote, live) {
            Ok(Origin::Adopted) => self.warn(
                Warning::new(format!("{name} already exists and will be adopted"))
                    .hint(self.whose::<R>(live))
                    .hint("The apply brings it to this configuration, and a destroy deletes it."),
            ),
            Ok(_) => self.warn(
                Warning::new("An earlier run will be resumed")
                    .hint(format!("{name} was made for this state, which lacks it.")),
            ),
            Err(taken) => return self.refuse_name(&name, taken),
        }
        Ok(())
    }

    /// Fails a plan with `taken`, unless this run's refresh has dropped `name`. A destroy first
    /// plans to create such an object again, and must get past that.
    pub fn refuse_name(&self, name: &Name, taken: Error) -> Result<()> {
        if !self.run().names.is_dropped(name) {
            return Err(taken.hint("To destroy the other resources, pass -refresh=false."));
        }
        self.warn(taken);
        Ok(())
    }

    /// The stamp is recorded first, so that it reaches state with any checkpoint.
    fn stamp_for_create(&self, remote: &impl Remote) -> Result<Stamp> {
        if remote.is_part() || !remote.carries_stamp() {
            return self.new_stamp();
        }
        let stamp = match self.recorded_stamp() {
            Some(stamp) if self.has_private(UNFINISHED) => stamp,
            _ => self.new_stamp()?,
        };
        self.record_stamp(&stamp)?;
        self.notes(|notes| notes.is_resumable = true);
        Ok(stamp)
    }

    /// Finds the object of this name. If it is being deleted, waits until it is gone.
    async fn find_after_deletion<R: Remote>(&self, remote: &R) -> Result<Option<R::Live>> {
        let limit = if self.time_left().is_some() { Duration::MAX } else { DELETION_LIMIT };
        let mut waiter = self.waiter(limit).paced(DELETION_POLLS);
        let mut found = look(remote, self).await?;
        while let Some(status) = found.as_ref().and_then(|live| R::facts(live).deletion) {
            waiter.again(format!("an object of that name is being deleted; {status}")).await?;
            found = waiter.poll(|| look(remote, self)).await?;
        }
        Ok(found)
    }

    fn take_over<R: Remote>(&self, remote: &R, live: &R::Live, ours: &Stamp) -> Result<Origin> {
        if stamp_of::<R>(live).as_ref() == Some(ours) {
            return Ok(Origin::Resumed);
        }
        self.claim_on(remote, live)
    }

    /// Whether a create resumes or adopts the existing object `live`. Fails if it may do neither.
    fn claim_on<R: Remote>(&self, remote: &R, live: &R::Live) -> Result<Origin> {
        let name = remote.name();
        match stamp_of::<R>(live) {
            Some(stamp) if remote.is_part() && self.owns_part(&stamp) => Ok(Origin::Resumed),
            Some(stamp) if self.run().ownership.has_issued(&stamp) => Err(name.declared_twice()),
            Some(stamp) if self.is_own(&stamp) => Ok(Origin::Resumed),
            _ if remote.adoption() == Adoption::On => Ok(Origin::Adopted),
            _ => Err(self.taken(remote, live)),
        }
    }

    fn taken<R: Remote>(&self, remote: &R, live: &R::Live) -> Error {
        let error = Error::new(format!("{} already exists", remote.name()));
        if remote.is_part() {
            return error.hint(
                "It was made elsewhere. Delete it there, choose another name, or import the \
                 resource again.",
            );
        }
        let adopt = match remote.adoption() {
            Adoption::Unsupported => "",
            _ => " set `adopt = true`,",
        };
        let type_name = self.notes(|notes| notes.type_name.clone());
        error.hint(self.whose::<R>(live)).hint(format!(
            "Choose another name,{adopt} or import it with this resource's address:\n\n  \
             terraform import '{type_name}.<name>' '{}'",
            remote.import_id(live)
        ))
    }

    fn whose<R: Remote>(&self, live: &R::Live) -> &'static str {
        match stamp_of::<R>(live) {
            Some(_) => "It has the stamp of another Terraform state.",
            None => "It has no owner's stamp.",
        }
    }

    fn conclude<R: Remote>(&self, remote: &R, created: Created<R::Live>) -> Created<R::Live> {
        let name = remote.name();
        // An adopted object gets no checkpoint, so that a later failure does not taint it. The
        // next apply finds it by its stamp.
        if created.origin != Origin::Adopted {
            remote.checkpoint(self);
        }
        match created.origin {
            Origin::Made => {}
            Origin::Resumed if remote.is_part() => {}
            Origin::Resumed => self.warn(
                Warning::new("Resumed an earlier run")
                    .hint(format!("{name} was there already, and is now as configured.")),
            ),
            Origin::Adopted => self.warn(
                Warning::new(format!("Adopted {name}, which existed already"))
                    .hint("Any other state has lost it. Destroying this resource deletes it."),
            ),
        }
        created
    }
}
