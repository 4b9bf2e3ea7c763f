//! Work that goes on after its request. A job ends when the site is next looked at after its time.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokio::sync::oneshot::{Receiver, error::TryRecvError};

use super::error::{Error, Result};
use super::site::{Site, text};
use super::{hypervisors, pools, zones};
use crate::Reply;
use crate::gate::Gates;
use crate::uuid::uuid;

/// What a job does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Lists a resource's children.
    Lookup,
    /// Previews the deletion of a pool or a connection.
    Preview,
    /// Creates a pool.
    Create,
    /// Changes a pool.
    Update,
    /// Deletes a pool.
    Delete,
    /// Creates a connection.
    CreateHypervisor,
    /// Changes a connection.
    UpdateHypervisor,
    /// Deletes a connection.
    DeleteHypervisor,
    /// Creates a zone.
    CreateZone,
    /// Changes a zone.
    UpdateZone,
    /// Deletes a zone.
    DeleteZone,
}

impl JobKind {
    /// The job's `Type`. The specification has none for a preview.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Lookup => "GetHypervisorAllResources",
            Self::Preview => "Unknown",
            Self::Create => "CreateHypervisorResourcePool",
            Self::Update => "UpdateHypervisorResourcePool",
            Self::Delete => "DeleteResourcePool",
            Self::CreateHypervisor => "CreateHypervisor",
            Self::UpdateHypervisor => "UpdateHypervisor",
            Self::DeleteHypervisor => "DeleteHypervisor",
            Self::CreateZone => "CreateZone",
            Self::UpdateZone => "EditZone",
            Self::DeleteZone => "DeleteZone",
        }
    }
}

/// How a scripted job ends.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// As it would have. Script it first, to aim at a later job.
    Normal,
    /// `Failed`, with nothing done. The text follows `ErrorMessage :` in `ErrorDetails`.
    Failed(String),
    /// `Failed` likewise, although the work was done.
    FailedAfterWork(String),
    /// `CompleteWithWarning`, with the work done. The text is in `ErrorString` and `ErrorDetails`.
    CompleteWithWarning(String),
    /// `Canceled` by someone else, with nothing done.
    Canceled,
}

impl Outcome {
    /// [`Self::Failed`] from a `&str`.
    pub fn failed(message: &str) -> Self {
        Self::Failed(message.to_owned())
    }
}

pub enum Work {
    List { path: String, kind: Option<String>, fresh: bool },
    Preview { pool: String },
    Create { pool: Value },
    Update { pool: String, body: Value },
    Delete { pool: String },
    PreviewHypervisor,
    CreateHypervisor { details: Value },
    UpdateHypervisor { body: Value },
    DeleteHypervisor,
    CreateZone { zone: Value },
    UpdateZone { zone: String, body: Value },
    DeleteZone { zone: String },
}

impl Work {
    fn kind(&self) -> JobKind {
        match self {
            Self::List { .. } => JobKind::Lookup,
            Self::Preview { .. } | Self::PreviewHypervisor => JobKind::Preview,
            Self::Create { .. } => JobKind::Create,
            Self::Update { .. } => JobKind::Update,
            Self::Delete { .. } => JobKind::Delete,
            Self::CreateHypervisor { .. } => JobKind::CreateHypervisor,
            Self::UpdateHypervisor { .. } => JobKind::UpdateHypervisor,
            Self::DeleteHypervisor => JobKind::DeleteHypervisor,
            Self::CreateZone { .. } => JobKind::CreateZone,
            Self::UpdateZone { .. } => JobKind::UpdateZone,
            Self::DeleteZone { .. } => JobKind::DeleteZone,
        }
    }

    /// The name of the connection or zone that it creates.
    fn new_name(&self) -> Option<&str> {
        match self {
            Self::CreateHypervisor { details } => details["Name"].as_str(),
            Self::CreateZone { zone } => zone["Name"].as_str(),
            _ => None,
        }
    }

    /// A connection that is in trouble can still be repaired or deleted.
    fn needs_healthy_connection(&self) -> bool {
        matches!(
            self,
            Self::List { .. }
                | Self::Preview { .. }
                | Self::Create { .. }
                | Self::Update { .. }
                | Self::Delete { .. }
        )
    }

    fn run(self, site: &mut Site, connection: &str) -> Result<Value> {
        if self.needs_healthy_connection() {
            site.connection(connection)?.check_health()?;
        }
        match self {
            Self::List { path, kind, fresh } => {
                site.connection(connection)?.list(&path, kind.as_deref(), fresh)
            }
            Self::Preview { pool } => pools::preview(site, &pool),
            Self::Create { pool } => pools::insert(site, pool),
            Self::Update { pool, body } => {
                let changed = pools::patched(site, &pool, &body)?;
                *site.pool(&pool)? = changed;
                Ok(Value::Null)
            }
            Self::Delete { pool } => pools::delete(site, &pool).map(|()| Value::Null),
            Self::PreviewHypervisor => Ok(hypervisors::preview(site, connection)),
            Self::CreateHypervisor { details } => hypervisors::create(site, &details),
            Self::UpdateHypervisor { body } => {
                hypervisors::update(site, connection, &body).map(|()| Value::Null)
            }
            Self::DeleteHypervisor => hypervisors::delete(site, connection).map(|()| Value::Null),
            Self::CreateZone { zone } => zones::insert(site, zone),
            Self::UpdateZone { zone, body } => {
                let changed = zones::patched(site, &zone, &body)?;
                *site.zone(&zone)? = changed;
                Ok(Value::Null)
            }
            Self::DeleteZone { zone } => zones::delete(site, &zone).map(|()| Value::Null),
        }
    }
}

#[derive(Default)]
pub struct Jobs {
    all: Vec<Job>,
    /// Positions in `all`, so that a request does not walk every job there has been.
    running: Vec<usize>,
    pub script: Vec<(JobKind, usize, Outcome)>,
    pub script_by_name: HashMap<String, (usize, Outcome)>,
    pub gates: Gates,
}

struct Job {
    id: String,
    kind: JobKind,
    customer: String,
    connection: String,
    /// The routes' prefix in the request that started it.
    base: String,
    due: i64,
    holds: Vec<Receiver<()>>,
    cancellable: bool,
    outcome: Outcome,
    work: Option<Work>,
    result: Result<Value>,
    status: &'static str,
    message: Option<String>,
}

const RUNNING: &str = "InProgress";

impl Job {
    fn served(&self) -> Value {
        let running = self.status == RUNNING;
        let mut job = json!({
            "Id": self.id,
        "Type": self.kind.name(),
            "Status": self.status,
            "OverallProgressPercent": if running { 50 } else { 100 },
            "IsCancellable": running && self.cancellable,
            "Parameters": [],
            "SubJobs": [],
        });
        if let Some(message) = &self.message {
            let failed = self.status == "Failed";
            let details = format!("Operation : {}\nErrorMessage : {message}\n", self.kind.name());
            job["ErrorString"] = json!(if failed { "The operation failed." } else { message });
            job["ErrorParameters"] = json!([{"Name": "ErrorDetails", "Value": details}]);
        }
        job
    }
}

impl Jobs {
    pub fn of_kind(&self, kind: JobKind) -> Vec<Value> {
        self.all.iter().filter(|job| job.kind == kind).map(Job::served).collect()
    }

    pub fn of_customer(&self, customer: &str) -> impl Iterator<Item = Value> {
        self.all.iter().filter(move |job| job.customer == customer).map(Job::served)
    }

    /// Whether a running job is about to make a pool of this name.
    pub fn reserves(&self, name: &str) -> bool {
        self.running.iter().any(|&at| match &self.all[at].work {
            Some(Work::Create { pool }) => text(&pool["Name"]).eq_ignore_ascii_case(name),
            _ => false,
        })
    }

    /// Uses up the script's next outcome for `work`.
    fn next_outcome(&mut self, work: &Work) -> Outcome {
        if let Some(name) = work.new_name()
            && let Some((left, outcome)) = self.script_by_name.get_mut(name)
            && *left > 0
        {
            *left -= 1;
            return outcome.clone();
        }
        for (kind, left, outcome) in &mut self.script {
            if *kind == work.kind() && *left > 0 {
                *left -= 1;
                return outcome.clone();
            }
        }
        Outcome::Normal
    }

    fn position(&self, customer: &str, id: &str) -> Result<usize> {
        let theirs = |job: &Job| job.id == id && job.customer == customer;
        self.all.iter().rposition(theirs).ok_or_else(Error::missing)
    }

    pub fn get(&self, customer: &str, id: &str) -> Result<Reply> {
        Ok(Reply::json(200, &self.all[self.position(customer, id)?].served()))
    }

    pub fn results(&self, customer: &str, id: &str) -> Result<Reply> {
        let job = &self.all[self.position(customer, id)?];
        if !job.status.starts_with("Complete") {
            return Err(Error::new(400, format!("The job is {} and has no results.", job.status)));
        }
        let result = job.result.as_ref().map_err(Clone::clone)?;
        Ok(match job.kind {
            JobKind::Lookup | JobKind::Preview => Reply::json(200, result),
            JobKind::Create => {
                let Job { base, connection, .. } = job;
                let pool = text(&result["Id"]);
                let location = format!("{base}/hypervisors/{connection}/resourcePools/{pool}");
                Reply::status(303).header("Location", &location)
            }
            JobKind::CreateHypervisor => see_other(&job.base, "hypervisors", result),
            JobKind::CreateZone => see_other(&job.base, "Zones", result),
            _ => Reply::status(204),
        })
    }

    pub fn cancel(&mut self, customer: &str, id: &str) -> Result<Reply> {
        let at = self.position(customer, id)?;
        let job = &mut self.all[at];
        if job.status != RUNNING || !job.cancellable {
            return Err(Error::new(409, "The job cannot be cancelled."));
        }
        (job.status, job.work) = ("Canceled", None);
        self.running.retain(|running| *running != at);
        Ok(Reply::json(200, &job.served()))
    }
}

fn see_other(base: &str, collection: &str, object: &Value) -> Reply {
    Reply::status(303).header("Location", &format!("{base}/{collection}/{}", text(&object["Id"])))
}

/// Does `work` within its request.
pub fn run_now(site: &mut Site, connection: &str, work: Work) -> Result<Reply> {
    let kind = work.kind();
    let result = work.run(site, connection)?;
    Ok(match kind {
        JobKind::Lookup | JobKind::Preview => Reply::json(200, &result),
        JobKind::Create | JobKind::CreateHypervisor | JobKind::CreateZone => {
            Reply::json(201, &result)
        }
        _ => Reply::status(204),
    })
}

pub fn start(site: &mut Site, customer: &str, base: &str, connection: &str, work: Work) -> Reply {
    let kind = work.kind();
    let writes = !matches!(kind, JobKind::Lookup | JobKind::Preview);
    let time = if writes { site.settings.write_job_time } else { site.settings.lookup_job_time };
    let outcome = site.jobs.next_outcome(&work);
    let (work, result) = if writes && site.settings.write_at_start {
        (None, work.run(site, connection))
    } else {
        (Some(work), Ok(Value::Null))
    };
    let job = Job {
        id: uuid(),
        kind,
        customer: customer.to_owned(),
        connection: connection.to_owned(),
        base: base.to_owned(),
        due: site.clock.millis().saturating_add(time.as_millis().try_into().unwrap_or(i64::MAX)),
        holds: site.jobs.gates.enter(|key| key == kind.name()),
        cancellable: site.settings.cancellable,
        outcome,
        work,
        result,
        status: RUNNING,
        message: None,
    };
    let reply = Reply::status(202).header("Location", &format!("{base}/Jobs/{}", job.id));
    site.jobs.running.push(site.jobs.all.len());
    site.jobs.all.push(job);
    reply
}

/// Ends every job whose time has come and that no gate holds.
pub fn settle(site: &mut Site) {
    let now = site.clock.millis();
    for at in site.jobs.running.clone() {
        let job = &mut site.jobs.all[at];
        job.holds.retain_mut(|hold| hold.try_recv() == Err(TryRecvError::Empty));
        if job.due <= now && job.holds.is_empty() {
            site.jobs.running.retain(|running| *running != at);
            finish(site, at);
        }
    }
}

fn finish(site: &mut Site, at: usize) {
    let job = &mut site.jobs.all[at];
    let (outcome, connection) = (job.outcome.clone(), job.connection.clone());
    let skipped = matches!(outcome, Outcome::Failed(_) | Outcome::Canceled);
    if let Some(work) = job.work.take().filter(|_| !skipped) {
        site.jobs.all[at].result = work.run(site, &connection);
    }
    let job = &mut site.jobs.all[at];
    (job.status, job.message) = match (outcome, &job.result) {
        (Outcome::Failed(text) | Outcome::FailedAfterWork(text), _) => ("Failed", Some(text)),
        (Outcome::Canceled, _) => ("Canceled", None),
        (_, Err(error)) => ("Failed", Some(error.detail.clone())),
        (Outcome::CompleteWithWarning(text), _) => ("CompleteWithWarning", Some(text)),
        (Outcome::Normal, _) => ("Complete", None),
    };
}
