//! go-ipam's table, and this process's copy of it.
//!
//! A row's `xmin` is the transaction that wrote it. It tells which rows are new to the copy, and
//! guards each write against go-ipam, which does not take our lock.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use interlock::{Cx, Result, ResultExt, bail};
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::location::Location;
use super::session::{Attempt, SILENCE, ask};
use super::snapshot::Snapshot;
use crate::cidr::Cidr;
use crate::ledger::{Ledger, Record};
use crate::store::{parse, render};

/// The advisory lock that our writers take: "ipam" in ASCII.
const LOCK: u32 = 0x6970_616d;

// In these statements, `{table}` stands for the table's qualified name.
/// go-ipam adds a GIN index when it first connects. No query of ours would use it, and it indexes all
/// of a pool's children again at every allocation.
const CREATE: &str =
    "CREATE TABLE IF NOT EXISTS {table} (cidr text PRIMARY KEY NOT NULL, prefix JSONB)";
const NEWS: &str = "SELECT cidr, xmin::text::bigint, prefix::text FROM {table} WHERE xmin::text::bigint <> ALL ($1)
    UNION ALL SELECT NULL, count(*), NULL FROM {table}";
const HOLD: &str = "SELECT 1 FROM {table} WHERE cidr = ANY ($1) ORDER BY cidr FOR UPDATE";
const WRITE: &str = "WITH wanted AS (SELECT * FROM unnest($1, $2, $3) AS wanted (cidr, seen, body)),
    removed AS (DELETE FROM {table} p USING wanted w
        WHERE p.cidr = w.cidr AND p.xmin::text::bigint = w.seen AND w.body IS NULL RETURNING 1),
    changed AS (UPDATE {table} p SET prefix = w.body::jsonb FROM wanted w
        WHERE p.cidr = w.cidr AND p.xmin::text::bigint = w.seen AND w.body IS NOT NULL RETURNING 1),
    added AS (INSERT INTO {table} (cidr, prefix) SELECT cidr, body::jsonb FROM wanted
        WHERE seen IS NULL ON CONFLICT (cidr) DO NOTHING RETURNING 1)
    SELECT (SELECT count(*) FROM removed) + (SELECT count(*) FROM changed) + (SELECT count(*) FROM added),
        txid_current() % 4294967296";

/// The table as it was last read or written.
#[derive(Default)]
pub struct Replica {
    pub ledger: Ledger,
    pub read_at: Option<Instant>,
    /// The table that `rows` came from.
    table: String,
    rows: HashMap<Cidr, Row>,
    /// Taken before the rows were last known to be current.
    snapshot: Option<Snapshot>,
    /// The transaction of the last write through this copy.
    own_write: Option<i64>,
}

struct Row {
    key: String,
    writer: i64,
    record: Record,
}

/// Starts a transaction that no other of our writers overlaps.
pub async fn begin(client: &Client, cx: &Cx, wait: Duration) -> Attempt<()> {
    // Zero would mean no limit.
    let limit = wait.as_millis().clamp(1, i32::MAX as u128);
    // This frees the lock if the process is cut off.
    let idle = SILENCE.as_millis();
    // A login's own timeouts must not cut the wait short, and a commit that a crash could undo
    // would let its blocks be handed out again.
    let sql = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0;
         SELECT set_config('transaction_timeout', '0', true)
             WHERE current_setting('transaction_timeout', true) <> '0';
         SELECT set_config('synchronous_commit', 'on', true)
             WHERE current_setting('synchronous_commit') = 'off';
         SET LOCAL idle_in_transaction_session_timeout = {idle};
         SET LOCAL lock_timeout = {limit}; SELECT pg_advisory_xact_lock({LOCK});
         SET LOCAL lock_timeout = {}",
        limit.max(1000),
    );
    ask(cx, wait.saturating_add(SILENCE), client.batch_execute(&sql)).await
}

pub async fn create(client: &Client, cx: &Cx, table: &str) -> Attempt<()> {
    ask(cx, SILENCE, client.batch_execute(&CREATE.replace("{table}", table))).await
}

/// Keeps go-ipam off these rows until the transaction ends.
pub async fn hold(client: &Client, cx: &Cx, table: &str, blocks: &BTreeSet<Cidr>) -> Attempt<()> {
    let keys: Vec<_> = blocks.iter().map(Cidr::to_string).collect();
    let sql = HOLD.replace("{table}", table);
    ask(cx, SILENCE, client.query_typed(&sql, &[(&keys, Type::TEXT_ARRAY)])).await.map(drop)
}

impl Replica {
    fn empty(table: &str) -> Self {
        Self { table: table.to_owned(), ..Self::default() }
    }

    /// Fetches the rows that others have written since.
    pub async fn catch_up(&mut self, client: &Client, cx: &Cx, at: &Location) -> Attempt<()> {
        let began = Instant::now();
        let Location::Table(table) = at else {
            *self = Self { read_at: Some(began), ..Self::default() };
            return Ok(());
        };
        if self.table != *table {
            *self = Self::empty(table);
        }
        let snapshot = Snapshot::take(client, cx).await?;
        if let (Some(earlier), Some(now)) = (self.snapshot.take(), &snapshot)
            && !now.shows_others_since(&earlier, self.own_write)
        {
            self.snapshot = snapshot;
            self.read_at = Some(began);
            return Ok(());
        }
        let sql = NEWS.replace("{table}", table);
        loop {
            let known: HashSet<_> = self.rows.values().map(|row| row.writer).collect();
            let known = Vec::from_iter(known);
            let news =
                ask(cx, SILENCE, client.query_typed(&sql, &[(&known, Type::INT8_ARRAY)])).await?;
            let is_whole = self.take_in(&news, known.is_empty());
            let is_whole = is_whole
                .context("Its table is damaged")
                .hint("Nothing was written. Repair the row.")?;
            if is_whole {
                self.snapshot = snapshot;
                self.read_at = Some(began);
                return Ok(());
            }
            *self = Self::empty(table);
        }
    }

    /// False if rows have been deleted, which only a full read shows.
    fn take_in(&mut self, news: &[tokio_postgres::Row], is_full_read: bool) -> Result<bool> {
        let (mut count, mut has_changed) = (0, false);
        for row in news {
            let (key, number): (Option<String>, i64) = (row.try_get(0)?, row.try_get(1)?);
            let Some(key) = key else {
                count = number;
                continue;
            };
            let body: Option<&str> = row.try_get(2)?;
            let record = parse::record(body.unwrap_or("null"))
                .context(format!("The row {key:?} is not a record"))?;
            self.rows.insert(record.block.cidr, Row { key, writer: number, record });
            has_changed = true;
        }
        if usize::try_from(count) != Ok(self.rows.len()) {
            if is_full_read {
                bail!("Two rows describe one block");
            }
            return Ok(false);
        }
        if has_changed {
            self.ledger =
                Ledger::from_records(self.rows.values().map(|row| row.record.clone()).collect())?;
        }
        Ok(true)
    }

    /// Stores what the ledger has for `blocks`. False if go-ipam wrote one of their rows meanwhile.
    pub async fn write(
        &mut self,
        client: &Client,
        cx: &Cx,
        table: &str,
        blocks: &BTreeSet<Cidr>,
    ) -> Attempt<bool> {
        let (mut keys, mut seen, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for cidr in blocks {
            let (row, record) = (self.rows.get(cidr), self.ledger.record(*cidr));
            if row.is_some() || record.is_some() {
                keys.push(row.map_or_else(|| cidr.to_string(), |row| row.key.clone()));
                seen.push(row.map(|row| row.writer));
                bodies.push(record.map(render::record));
            }
        }
        let parameters: [(&(dyn tokio_postgres::types::ToSql + Sync), _); 3] =
            [(&keys, Type::TEXT_ARRAY), (&seen, Type::INT8_ARRAY), (&bodies, Type::TEXT_ARRAY)];
        let sql = WRITE.replace("{table}", table);
        let reply = ask(cx, SILENCE, client.query_typed(&sql, &parameters)).await?;
        let number = |column| reply.first().and_then(|row| row.try_get::<_, i64>(column).ok());
        let Some(writer) = number(1).filter(|_| number(0) == i64::try_from(keys.len()).ok()) else {
            return Ok(false);
        };
        self.own_write = Some(writer);
        for cidr in blocks {
            let old = self.rows.remove(cidr);
            if let Some(record) = self.ledger.record(*cidr).cloned() {
                let key = old.map_or_else(|| cidr.to_string(), |row| row.key);
                self.rows.insert(*cidr, Row { key, writer, record });
            }
        }
        Ok(true)
    }
}
