//! Follows the job that creates a zone, a connection or a pool, and decides what reaches state.

use std::time::Duration;

use interlock::{Cx, Effect, Error, Remote, Result, Stamp};

use crate::api::{Api, Job, JobFailed};

/// Private state: the job of a create whose end was not seen.
const UNFINISHED_JOB: &str = "unfinished_job";
/// The time limit of the read that follows a create. That read ignores Ctrl-C.
const FINAL_READ_LIMIT: Duration = Duration::from_secs(30);
/// How long a job gets to make its object, if the jobs cannot be listed.
const UNLISTED_JOB_WAIT: Duration = Duration::from_secs(10);

/// An object that a job creates. Until the job has ended, it is known only by its name.
pub trait CreatedByJob: Remote {
    fn api(&self) -> &Api;

    fn get(
        &self,
        name_or_id: &str,
        cx: &Cx,
    ) -> impl Future<Output = Result<Option<Self::Live>>> + Send;

    /// Checkpoints the resource with the id of `live`.
    fn checkpoint_with_id(&self, live: &Self::Live, cx: &Cx);
}

pub fn has_stamp<R: Remote>(live: &R::Live, stamp: &Stamp) -> bool {
    R::facts(live).stamp.and_then(Stamp::parse).as_ref() == Some(stamp)
}

/// Finds the object by its id, or else by its name.
pub async fn find<R: CreatedByJob>(remote: &R, cx: &Cx) -> Result<Option<R::Live>> {
    if let Some(id) = remote.stored_id() {
        if let Some(live) = remote.get(id, cx).await? {
            return Ok(Some(live));
        }
    } else if let Some(job) = cx.private::<Job>(UNFINISHED_JOB) {
        remote.api().await_end(cx, &job).await?;
    }
    // A killed replacement leaves an object of the same name with another id.
    remote.get(remote.name().id(), cx).await
}

/// Waits for the running jobs of `job_type`, one of which may be that of a request whose reply
/// was lost.
pub async fn await_running_jobs(api: &Api, job_type: &str, cx: &Cx) -> Result<()> {
    if let Err(error) = api.await_jobs(cx, job_type).await {
        tracing::debug!("Cannot list the jobs: {error}");
        cx.sleep(UNLISTED_JOB_WAIT).await?;
    }
    Ok(())
}

/// Finishes a create that the service has accepted. After an error the object is in state as
/// tainted, unless it is certain that it was not made.
pub async fn finish<R: CreatedByJob>(
    remote: &R,
    job: Option<Job>,
    stamp: &Stamp,
    cx: &Cx,
) -> Result<R::Live> {
    remote.checkpoint(cx);
    let mut outcome = Ok(());
    if let Some(job) = &job {
        cx.set_private(UNFINISHED_JOB, job)?;
        outcome = remote.api().finish(cx, job).await;
    }
    let found = remote.get(remote.name().id(), &cx.uninterrupted(FINAL_READ_LIMIT)).await;
    let live = match outcome {
        Ok(()) => found?.ok_or_else(|| {
            let name = remote.name();
            Error::new(format!("{name} was created, but the service does not show it yet"))
        })?,
        Err(failure) if failure.find::<JobFailed>().is_some() => {
            return Err(after_failed_job(remote, failure, found, stamp, cx));
        }
        // The end of the job was not seen, so only the object's stamp can show that it succeeded.
        Err(failure) => match found {
            Ok(Some(live)) if has_stamp::<R>(&live, stamp) => live,
            _ => return Err(failure),
        },
    };
    cx.remove_private(UNFINISHED_JOB)?;
    Ok(live)
}

/// Brings the checkpoint in line with what a failed job has left, and gives the error to report.
fn after_failed_job<R: CreatedByJob>(
    remote: &R,
    failure: Error,
    found: Result<Option<R::Live>>,
    stamp: &Stamp,
    cx: &Cx,
) -> Error {
    match found {
        // The job made the object before it failed.
        Ok(Some(live)) if has_stamp::<R>(&live, stamp) => {
            remote.checkpoint_with_id(&live, cx);
            failure
        }
        // Another job has taken the name, perhaps that of a killed run.
        Ok(Some(_)) => {
            cx.forget_checkpoint();
            failure.with_effect(Effect::Conflict)
        }
        // The job made nothing.
        Ok(None) => {
            cx.forget_checkpoint();
            failure
        }
        // The object may exist, so it stays in state by its name.
        Err(_) => failure,
    }
}

/// Says how to recover, if the failed create has left its object in state.
pub fn with_taint_hint(error: Error, cx: &Cx) -> Error {
    if !cx.has_checkpoint() {
        return error;
    }
    error.hint(
        "It is in state as tainted, and the next apply replaces it if it exists. To keep it \
         instead, run `untaint` on it.",
    )
}
