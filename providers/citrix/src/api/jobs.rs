//! Work that the service does in the background.

use std::fmt;
use std::time::Duration;

use interlock::{Cx, Error, Result, Warning};
use interlock_http::{Failure, Method, Reply, Request};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Api, parameter};

/// The time for a job that only reads.
const READ_LIMIT: Duration = Duration::from_secs(300);
const CANCEL_LIMIT: Duration = Duration::from_secs(10);
const RUNNING: [&str; 3] = ["Unknown", "NotStarted", "InProgress"];
const CONNECTORS_DOWN: [&str; 2] =
    ["No Citrix Workspace Cloud Connector was found", "connector is in outage mode"];

#[derive(Clone, Deserialize, Serialize)]
pub struct Job {
    id: String,
    /// That of the request that started it.
    transaction: String,
}

/// The cause inside the error of a job that has ended badly, as opposed to one that was lost sight of.
#[derive(Debug)]
pub struct JobFailed(String);

impl JobFailed {
    /// Whether the service's reasons hold `words`.
    pub(super) fn mentions(&self, words: &str) -> bool {
        self.0.contains(words)
    }
}

impl fmt::Display for JobFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for JobFailed {}

impl Job {
    /// `None` if the service did the work at once.
    pub fn started_by(reply: &Reply) -> Option<Self> {
        if reply.status() != 202 {
            return None;
        }
        let location = reply.header("location")?;
        let id = location.split('?').next()?.trim_end_matches('/').rsplit('/').next()?;
        let transaction = reply.header("Citrix-TransactionId").unwrap_or("unknown");
        Some(Self { id: id.to_owned(), transaction: transaction.to_owned() })
    }

    fn ids(&self) -> String {
        format!("Job id: {}. Transaction id: {}.", self.id, self.transaction)
    }

    fn failure(&self, status: &str, job: &Value) -> Error {
        let details = parameter(&job["ErrorParameters"], "ErrorDetails").unwrap_or_default();
        let message = details
            .lines()
            .find_map(|line| line.trim().strip_prefix("ErrorMessage")?.trim().strip_prefix(':'));
        let reasons = [job["ErrorString"].as_str(), message].into_iter().flatten().map(str::trim);
        let reasons: String =
            reasons.filter(|text| !text.is_empty()).map(|text| format!(": {text}")).collect();
        let error = Error::from(JobFailed(format!("The job ended as {status}{reasons}")));
        if CONNECTORS_DOWN.iter().any(|sign| details.contains(sign)) {
            return error
                .hint("The Cloud Connectors of the connection's zone are down or unreachable.");
        }
        error
    }
}

impl Api {
    /// Polls until the job ends or `cx` does. Polls that fail in passing do not end the wait.
    pub async fn wait_for(&self, cx: &Cx, job: &Job) -> Result<()> {
        let mut wait = cx.waiter(Duration::MAX);
        let polling = async {
            loop {
                let poll = async || {
                    self.request(cx, Method::GET, &["Jobs", &job.id]).await?.send(cx).await
                };
                let state: Value = wait.poll(poll).await.map_err(Failure::detach)?.json()?;
                match state["Status"].as_str().unwrap_or("Unknown") {
                    "Complete" => return Ok(()),
                    status @ "CompleteWithWarning" => {
                        let warning: Warning = job.failure(status, &state).hint(job.ids());
                        cx.warn(warning);
                        return Ok(());
                    }
                    status @ ("Failed" | "Canceled" | "NonTerminatingError") => {
                        return Err(job.failure(status, &state));
                    }
                    status => wait.again(format!("the job is {status}")).await?,
                }
            }
        };
        polling.await.map_err(|error: Error| error.hint(job.ids()))
    }

    /// Waits for this login's running jobs of one type. Which object a job is about is not
    /// published, so this is how a create whose reply was lost finds its own.
    pub async fn await_jobs(&self, cx: &Cx, job_type: &str) -> Result<()> {
        let jobs: Vec<Value> = self.items(cx, &["Jobs"]).await?;
        let is_running = |job: &&Value| {
            job["Type"] == job_type && RUNNING.iter().any(|status| job["Status"] == *status)
        };
        for id in jobs.iter().filter(is_running).filter_map(|job| job["Id"].as_str()) {
            self.await_end(cx, &Job { id: id.to_owned(), transaction: "unknown".to_owned() })
                .await?;
        }
        Ok(())
    }

    /// Waits for a job whose outcome does not matter, only what it leaves.
    pub async fn await_end(&self, cx: &Cx, job: &Job) -> Result<()> {
        if let Err(error) = self.wait_for(cx, job).await {
            cx.check()?;
            tracing::debug!("An earlier job did not complete: {error}");
        }
        Ok(())
    }

    /// Like [`wait_for`](Self::wait_for), and asks the service to drop a job that outlasts the timeout.
    pub async fn finish(&self, cx: &Cx, job: &Job) -> Result<()> {
        let finished = self.wait_for(cx, job).await;
        if finished.is_err() && cx.time_left() == Some(Duration::ZERO) {
            let cx = cx.uninterrupted(CANCEL_LIMIT);
            let cancel = async {
                self.request(&cx, Method::POST, &["Jobs", &job.id, "$cancel"])
                    .await?
                    .send(&cx)
                    .await
            };
            if let Err(error) = cancel.await {
                tracing::warn!("Cannot cancel job {}: {error}", job.id);
            }
            return finished.map_err(|error| error.hint("If it needs longer, raise `timeout`."));
        }
        finished
    }

    /// Sends a read as a job, since a slow one would be cut off, and returns its result.
    pub(super) async fn read_as_job<T: DeserializeOwned>(
        &self,
        cx: &Cx,
        request: Request<'_>,
    ) -> Result<T> {
        let cx = cx.with_timeout(READ_LIMIT);
        let mut reply = request.query("async", "true").send(&cx).await?;
        if let Some(job) = Job::started_by(&reply) {
            self.wait_for(&cx, &job).await?;
            let results = self.request(&cx, Method::GET, &["Jobs", &job.id, "Results"]).await?;
            reply = results.send(&cx).await.map_err(Failure::detach)?;
        }
        reply.json_without_nulls()
    }
}
