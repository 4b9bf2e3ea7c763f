//! The store in PostgreSQL, where go-ipam can work beside it.

mod address;
mod connect;
mod libpq;
mod location;
mod released;
mod session;
mod snapshot;
mod table;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tls;

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use interlock::concurrency::Held;
use interlock::wait::Backoff;
use interlock::{Batches, Cx, Error, Guarded, Result, ResultExt, Secret};

use self::address::Address;
use self::libpq::Environment;
use self::location::{Location, SchemaChoice, locate};
use self::session::{Attempt, Fault, SILENCE, Session, ask};
use self::table::Replica;
use super::{COMMIT_TIMEOUT, InDoubt, transfer};
use crate::cidr::Cidr;
use crate::ledger::{Change, Done, Ledger, Meta, Record};

/// How long one read of the table serves the calls of a plan.
const READ_LASTS: Duration = Duration::from_secs(1);
/// How long a server that has never answered is retried. It is probably wrong, not restarting.
const FIRST_CONTACT: Duration = Duration::from_secs(3);
/// How long a failure to connect also answers the calls that were queued behind it.
const FAILURE_LASTS: Duration = Duration::from_secs(2);
const PAUSES: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
const MAX_CLASHES: usize = 20;

pub struct PostgresStore {
    address: Address,
    lock_timeout: Duration,
    changes: Batches<Change, Done>,
    /// Taken out while in use, so that a call which fails or is dropped leaves nothing half done.
    idle: Guarded<Option<Link>>,
    health: Guarded<Health>,
    own_claims: Guarded<HashSet<String>>,
}

/// A connection, and what has been read through it.
struct Link {
    session: Session,
    schema_choice: SchemaChoice,
    replica: Replica,
}

#[derive(Default)]
struct Health {
    has_connected: bool,
    down_since: Option<Instant>,
    gave_up: Option<(Instant, Error)>,
}

/// A transaction that holds the store's lock.
struct Transaction {
    link: Link,
    location: Location,
}

impl PostgresStore {
    pub fn new(url: &Secret, lock_timeout: Duration) -> Result<Self> {
        Ok(Self {
            address: Address::resolve(url, &Environment::of_process())?,
            lock_timeout,
            changes: Batches::new(COMMIT_TIMEOUT.saturating_add(lock_timeout)),
            idle: Guarded::new(None),
            health: Guarded::new(Health::default()),
            own_claims: Guarded::new(HashSet::new()),
        })
    }

    pub fn name(&self) -> &str {
        &self.address.name
    }

    pub async fn read<T>(&self, cx: &Cx, look: impl Fn(&Ledger) -> T) -> Result<T> {
        let _turn = cx.lock(self.name()).await?;
        let link = match self.idle.with(|idle| idle.take_if(|link| link.is_fresh())) {
            Some(link) => link,
            None => self.connected(cx, |link| link.caught_up(cx)).await?,
        };
        let found = look(&link.replica.ledger);
        self.idle.with(|idle| *idle = Some(link));
        Ok(found)
    }

    pub async fn was_released(&self, cx: &Cx, claim: &str) -> Result<bool> {
        let _turn = cx.lock(self.name()).await?;
        let (link, was_released) =
            self.connected(cx, |link| link.finds_released(cx, claim)).await?;
        self.idle.with(|idle| *idle = Some(link));
        Ok(was_released)
    }

    pub async fn change(&self, cx: &Cx, change: Change) -> Result<Done> {
        match &change {
            Change::Create(request) => refuse_nul(&request.meta)?,
            Change::Describe(block) | Change::Restore(block) | Change::Widen { to: block, .. } => {
                refuse_nul(&block.meta)?;
            }
            Change::Release(_) => {}
        }
        let asked = Instant::now();
        let begin = async { Ok((cx.lock(self.name()).await?, self.begin(cx, asked).await?)) };
        let commit = async |(_turn, transaction): (Held, _), changes: Vec<Change>, cx: Cx| {
            self.commit_changes(transaction, changes, &cx).await
        };
        self.changes.submit(cx, self.name(), change, begin, commit).await
    }

    /// Adds whole pools, by the rule of [`transfer::merge`], and tells how many records were new.
    pub(super) async fn receive(&self, cx: &Cx, records: &[Record]) -> Result<usize> {
        for Record { block, .. } in records {
            refuse_nul(&block.meta).context(format!("Cannot copy {}", block.cidr))?;
        }
        let _turn = cx.lock(self.name()).await?;
        let merge = |ledger: &mut Ledger, _| {
            transfer::merge(ledger, records).map(|added| (added.len(), added))
        };
        let committed = self.commit(self.begin(cx, Instant::now()).await?, cx, merge).await;
        committed.map_err(|(error, _)| error.hint("It is safe to run the command again."))
    }

    async fn commit_changes(
        &self,
        transaction: Transaction,
        changes: Vec<Change>,
        cx: &Cx,
    ) -> Result<Vec<Result<Done>>> {
        let changes = Guarded::new(changes);
        let apply = |ledger: &mut Ledger, is_replay| {
            let each = |change: &mut Change| {
                ledger.make_repeatable(change);
                let done = self.own_claims.with(|claims| match is_replay {
                    true => ledger.replay(change.clone(), claims),
                    false => ledger.apply(change.clone(), claims),
                });
                done.hint(format!("Store: {}", self.name()))
            };
            let results: Vec<_> = changes.with(|all| all.iter_mut().map(each).collect());
            Ok((results, ledger.take_touched()))
        };
        match self.commit(transaction, cx, apply).await {
            Ok(results) => Ok(results),
            Err((error, None)) => Err(error),
            Err((error, Some(in_doubt))) => {
                let doubt = |done: Done| {
                    let hint =
                        "Apply again once it is back: the state keeps track, so nothing is leaked.";
                    Err(Error::from(InDoubt { cidr: done.cidr }).hint(error.to_string()).hint(hint))
                };
                Ok(in_doubt.into_iter().map(|result| result.and_then(doubt)).collect())
            }
        }
    }

    /// Runs `work` on the latest ledger and stores the blocks that it names, again if need be.
    ///
    /// After a commit whose reply was lost, `work` is told that it may meet its own effect: the
    /// lock makes sure that the first transaction has ended either way. If that cannot be tried,
    /// the error comes with the result that may or may not have been stored.
    async fn commit<T>(
        &self,
        mut transaction: Transaction,
        cx: &Cx,
        work: impl Fn(&mut Ledger, bool) -> Result<(T, BTreeSet<Cidr>)>,
    ) -> std::result::Result<T, (Error, Option<T>)> {
        let mut in_doubt = None;
        let mut contested = BTreeSet::new();
        let mut last = Error::new("Other writers keep changing its rows");
        for _ in 0..MAX_CLASHES {
            let is_replay = in_doubt.is_some();
            let written = transaction.write(cx, &mut contested, |ledger| work(ledger, is_replay));
            let fault = match written.await {
                Ok(Some(result)) => match transaction.commit(cx).await {
                    Ok(()) => {
                        self.idle.with(|idle| *idle = Some(transaction.link));
                        return Ok(result);
                    }
                    Err(fault) => {
                        in_doubt = Some(result);
                        Some(fault)
                    }
                },
                other => other.err(),
            };
            match fault {
                None => {}
                Some(Fault::Lost(error)) => last = error,
                Some(Fault::Final(error)) => return Err((self.with_store_name(error), in_doubt)),
            }
            drop(transaction);
            transaction = match self.begin(cx, Instant::now()).await {
                Ok(next) => next,
                Err(error) => return Err((error, in_doubt)),
            };
        }
        Err((self.with_store_name(last), in_doubt))
    }

    /// The wait for the lock runs from `asked`, so that queued calls give up together.
    async fn begin(&self, cx: &Cx, asked: Instant) -> Result<Transaction> {
        let wait = || self.lock_timeout.saturating_sub(asked.elapsed());
        self.connected(cx, |link| link.begin(cx, wait())).await
    }

    /// Runs `step` on a connection, and on new ones for as long as the server may come back.
    async fn connected<T, F>(&self, cx: &Cx, step: impl Fn(Link) -> F) -> Result<T>
    where
        F: Future<Output = Attempt<T>>,
    {
        let recent = |(at, _): &(Instant, Error)| at.elapsed() < FAILURE_LASTS;
        if let Some((_, error)) = self.health.with(|health| health.gave_up.clone()).filter(recent) {
            return Err(error);
        }
        let mut pauses = PAUSES;
        loop {
            let (attempt, is_new) = match self.idle.with(Option::take) {
                Some(link) => (step(link).await, false),
                None => (async { step(self.connect(cx).await?).await }.await, true),
            };
            match attempt {
                Ok(done) => {
                    self.health.with(|health| health.down_since = None);
                    return Ok(done);
                }
                Err(Fault::Final(error)) => return Err(self.with_store_name(error)),
                Err(Fault::Lost(_)) if !is_new => {}
                Err(Fault::Lost(error)) => {
                    self.note_outage(error)?;
                    cx.sleep(pauses.pause()).await?;
                }
            }
        }
    }

    async fn connect(&self, cx: &Cx) -> Attempt<Link> {
        let session = Box::pin(connect::open(&self.address, cx)).await?;
        self.health.with(|health| health.has_connected = true);
        Box::pin(location::refuse_second_database(&session.client, cx, &self.address)).await?;
        Ok(Link { session, schema_choice: self.address.schema_choice, replica: Replica::default() })
    }

    /// Fails once the outage has gone on too long.
    fn note_outage(&self, error: Error) -> Result<()> {
        self.health.with(|health| {
            let limit = if health.has_connected { Duration::MAX } else { FIRST_CONTACT };
            let down_for = health.down_since.get_or_insert_with(Instant::now).elapsed();
            if down_for < limit.min(self.lock_timeout) {
                tracing::debug!("Will connect again: {error}");
                return Ok(());
            }
            let error = error.context(format!("Cannot reach the store {}", self.name())).hint(
                "Check that the server is up, and the host and port in `postgres_url`. A lost \
                 connection is retried for `lock_timeout`.",
            );
            Err(health.gave_up.insert((Instant::now(), error)).1.clone())
        })
    }

    fn with_store_name(&self, error: Error) -> Error {
        error.context(format!("Cannot use the store {}", self.name()))
    }
}

/// The server would refuse the whole batch for it.
fn refuse_nul(meta: &Meta) -> Result<()> {
    if meta.name.contains('\0') || meta.description.contains('\0') {
        return Err(Error::new("PostgreSQL cannot store a NUL character")
            .hint("Remove it from `name` and `description`."));
    }
    Ok(())
}

impl Link {
    fn is_fresh(&self) -> bool {
        self.replica.read_at.is_some_and(|at| at.elapsed() < READ_LASTS)
    }

    async fn caught_up(mut self, cx: &Cx) -> Attempt<Self> {
        let location = locate(&self.session.client, cx, self.schema_choice).await?;
        self.replica.catch_up(&self.session.client, cx, &location).await.map(|()| self)
    }

    async fn finds_released(self, cx: &Cx, claim: &str) -> Attempt<(Self, bool)> {
        let client = &self.session.client;
        let was_released = match locate(client, cx, self.schema_choice).await? {
            Location::Table(table) => released::has(client, cx, &table, claim).await?,
            Location::Vacant(_) | Location::NoSchema => false,
        };
        Ok((self, was_released))
    }

    async fn begin(self, cx: &Cx, wait: Duration) -> Attempt<Transaction> {
        table::begin(&self.session.client, cx, wait).await?;
        // The lock is the whole database's, so two first writers cannot each make a table.
        let location = locate(&self.session.client, cx, self.schema_choice).await?;
        Ok(Transaction { link: self, location })
    }
}

impl Transaction {
    /// All but the commit. `None` if go-ipam got to a row first; it is then added to `contested`,
    /// whose rows are locked before they are read.
    async fn write<T>(
        &mut self,
        cx: &Cx,
        contested: &mut BTreeSet<Cidr>,
        work: impl FnOnce(&mut Ledger) -> Result<(T, BTreeSet<Cidr>)>,
    ) -> Attempt<Option<T>> {
        let client = &self.link.session.client;
        let replica = &mut self.link.replica;
        if let Location::Table(table) = &self.location
            && !contested.is_empty()
        {
            table::hold(client, cx, table, contested).await?;
        }
        replica.catch_up(client, cx, &self.location).await?;
        let (result, mut touched) = work(&mut replica.ledger)?;
        if touched.is_empty() {
            return Ok(Some(result));
        }
        let table = match &self.location {
            Location::Table(table) => table,
            Location::Vacant(table) => table::create(client, cx, table).await.map(|()| table)?,
            Location::NoSchema => {
                let error = Error::new("search_path names no schema that this login can use").hint(
                    "Create the schema and grant USAGE and CREATE on it, or correct the name.",
                );
                return Err(error.into());
            }
        };
        let is_written = replica.write(client, cx, table, &touched).await?;
        let claims = replica.ledger.take_released();
        if is_written && !claims.is_empty() {
            released::record(client, cx, table, &claims).await?;
        }
        tracing::debug!(rows = touched.len(), is_written, "Wrote the store");
        contested.append(&mut touched);
        Ok(is_written.then_some(result))
    }

    async fn commit(&mut self, cx: &Cx) -> Attempt<()> {
        ask(cx, SILENCE, self.link.session.client.batch_execute("COMMIT")).await
    }
}
