//! Applying a build: the inventory, each wave of objects, the wait, and then the pruning.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use interlock::concurrency::concurrently;
use interlock::wait::Interruption;
use interlock::{Error, Remote, Result};
use serde_json::Value;

use super::input::{Build, Declared};
use super::inventory::{self, Contents, Inventory};
use super::prune::{self, Occasion};
use super::scope::Scope;
use super::survey::Survey;
use super::write::{WriteMode, write};
use super::{MOST_LISTED, PARALLELISM, Views, listed, order, wait};
use crate::resources::ready;
use crate::resources::target::has_status;

pub struct Rollout<'a> {
    pub scope: Scope<'a>,
    pub build: &'a Build,
    pub planned: &'a Views,
    /// The objects that the plan replaces.
    pub replaced: BTreeSet<String>,
    /// Whether the stack is in no state yet.
    pub is_new: bool,
}

type Entry<'a> = (&'a String, &'a Declared);

/// What became of the writes.
#[derive(Default)]
struct Written<'a> {
    /// A Job may be deleted as soon as it ends, so the wait follows it from here.
    jobs: BTreeMap<String, Value>,
    failures: Vec<(Entry<'a>, Error)>,
}

impl<'a> Rollout<'a> {
    /// Keeps `recorded`, which starts as the prior state, true to what has been done.
    pub async fn run(&self, recorded: &mut Views) -> Result<()> {
        let Self { scope, build, .. } = *self;
        let mut inventory = Inventory::new(scope);
        let contents = self.open(&mut inventory, recorded).await?;
        let survey = Survey::take(scope, contents.clone()).await?;
        let mut stale = Vec::new();
        for entry @ (id, declared) in &build.objects {
            if survey.is_current(scope, id, declared, recorded) {
                self.record(id, recorded);
            } else {
                stale.push(entry);
            }
        }
        let members: BTreeSet<_> = survey.members.into_keys().collect();

        let Written { jobs, failures } = self.write_all(stale, recorded).await;
        if !failures.is_empty() {
            // Drop the objects that were never created from the inventory. Otherwise every refresh
            // would read them, and that read might be refused too.
            for ((id, _), error) in &failures {
                if !members.contains(*id) && has_status(error, |status| status.code < 500) {
                    inventory.removed.insert((*id).clone());
                }
            }
            if let Err(error) = scope.cx.update_held(&inventory).await {
                tracing::debug!("Cannot drop the rejected objects from the inventory: {error}");
            }
            return Err(self.report(failures));
        }
        // Old pods still need their old ConfigMaps until the new ones are ready.
        wait::until_ready(scope, build, jobs).await.map_err(|error| self.with_next_step(error))?;

        let mut to_delete = contents;
        to_delete.retain(|id, _| !build.objects.contains_key(id));
        let pruned =
            prune::remove_all(scope, &to_delete, Occasion::Prune, &mut inventory.removed).await;
        recorded.retain(|id, _| !inventory.removed.contains(id));
        let closed = if inventory.removed.is_empty() {
            Ok(())
        } else {
            scope.cx.update_held(&inventory).await.map(drop)
        };
        pruned.and(closed).map_err(|error| self.with_next_step(error))
    }

    /// Lists the build's objects before any is written, so that a killed run leaves none unlisted.
    /// Gives the objects that the stack may have had before.
    async fn open(&self, inventory: &mut Inventory<'_>, state: &Views) -> Result<Contents> {
        let Scope { set, cx, .. } = self.scope;
        let found = inventory.find(cx).await?;
        let contents = inventory::contents(found.as_ref(), state)?;
        inventory.added = contents.clone();
        inventory
            .added
            .extend(self.build.objects.iter().map(|(id, it)| (id.clone(), it.id.clone())));
        if found.is_some() && !self.is_new {
            cx.update_held(inventory).await?;
            return Ok(contents);
        }
        let home = self.build.objects.get(&format!("_/Namespace/_/{}", set.namespace));
        if let Some(home) = home
            && found.is_none()
        {
            let written = write(
                self.scope,
                &self.scope.manifest(&home.text)?,
                WriteMode::Update,
                Instant::now(),
            )
            .await;
            written.map_err(|error| error.context(format!("Cannot apply {home}")))?;
        }
        cx.create_once(inventory).await?;
        Ok(contents)
    }

    async fn write_all(&self, stale: Vec<Entry<'a>>, recorded: &mut Views) -> Written<'a> {
        let mut written = Written::default();
        for wave in order::waves(stale, |(_, declared)| &declared.id) {
            let started = Instant::now();
            for (entry @ (id, _), result) in
                concurrently(PARALLELISM, wave, |entry| self.write_one(entry, started)).await
            {
                match result {
                    Ok(job) => {
                        if let Some(job) = job {
                            written.jobs.insert(id.clone(), job);
                        }
                        self.record(id, recorded);
                    }
                    Err(error) => written.failures.push((entry, error)),
                }
            }
        }
        written
    }

    /// Gives the live object if it is a Job.
    async fn write_one(
        &self,
        entry: Entry<'a>,
        started: Instant,
    ) -> (Entry<'a>, Result<Option<Value>>) {
        let (id, declared) = entry;
        let mode = if self.replaced.contains(id) { WriteMode::Replace } else { WriteMode::Update };
        let result =
            async { write(self.scope, &self.scope.manifest(&declared.text)?, mode, started).await };
        let job =
            result.await.map(|live| if ready::is_job(&declared.id) { Some(live) } else { None });
        (entry, job)
    }

    fn record(&self, id: &str, recorded: &mut Views) {
        if let Some(view) = self.planned.get(id) {
            recorded.insert(id.to_owned(), view.clone());
        }
    }

    /// Gives each failure an error of its own, and then the error that sums them up.
    fn report(&self, mut failures: Vec<(Entry<'_>, Error)>) -> Error {
        failures.sort_by_key(|((id, _), _)| *id);
        let summary = format!(
            "{} of the {} objects of {} are not applied",
            failures.len(),
            self.build.objects.len(),
            self.scope.set.name()
        );
        let mut error = Error::new(summary).hint(listed(failures.iter().map(|((id, _), _)| id)));
        // After Ctrl-C or a timeout, the objects that were never tried get no error of their own.
        failures.retain(|(_, error)| {
            error.find::<Interruption>().is_none() || !error.detail().is_empty()
        });
        for ((_, declared), failure) in failures.into_iter().take(MOST_LISTED) {
            self.scope.cx.error(failure.context(format!("Cannot apply {declared}")));
        }
        if let Err(interruption) = self.scope.cx.check() {
            error = error.hint(format!("{interruption}."));
        }
        self.with_next_step(error.hint("The others are applied, and nothing was pruned."))
    }

    fn with_next_step(&self, error: Error) -> Error {
        let error = error.hint("The next apply does only what is left.");
        if !self.is_new {
            return error;
        }
        error.hint(format!(
            "Until then the stack is recorded in the cluster and not in the state, where it \
             would be tainted. To destroy it instead, first import it as {}.",
            self.scope.set.name().id()
        ))
    }
}
