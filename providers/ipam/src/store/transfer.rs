//! Copying a file into a database, and back.

use std::collections::BTreeSet;
use std::time::Duration;

use interlock::{Cx, Error, Result, Secret, bail};

use super::{FileStore, PostgresStore};
use crate::cidr::Cidr;
use crate::ledger::{Ledger, Record};
use crate::settings::URL_VARIABLE;

const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Which way [`transfer`] copies.
#[derive(Clone, Copy)]
pub enum Direction {
    /// From the file to the database.
    Push,
    /// From the database to the file.
    Pull,
}

/// Copies every pool between `file` and the database in `IPAM_POSTGRES_URL`, and says what it did.
/// The source stays as it is.
pub async fn transfer(direction: Direction, file: &str, cx: &Cx) -> Result<String> {
    // An argument would show the password to the machine's other users.
    let Some(url) = std::env::var(URL_VARIABLE).ok().filter(|url| !url.is_empty()) else {
        bail!("Set {URL_VARIABLE} to the database's URL");
    };
    let database = PostgresStore::new(&Secret::new(url), LOCK_TIMEOUT)?;
    let file = FileStore::new(file, LOCK_TIMEOUT)?;
    let (from, to, records) = match direction {
        Direction::Push => (file.name(), database.name(), file.read(cx, records).await?),
        Direction::Pull => (database.name(), file.name(), database.read(cx, records).await?),
    };
    if records.is_empty() {
        bail!("The store {from} is missing or empty, so there is nothing to copy");
    }
    let total = records.len();
    let added = match direction {
        Direction::Push => database.receive(cx, &records).await?,
        Direction::Pull => file.receive(cx, records).await?,
    };
    Ok(format!(
        "Copied {added} of {total} blocks from {from} to {to}, which now holds them all.\n\
         Only the namespace root is copied. Point every workspace at the new store before its \
         next apply."
    ))
}

fn records(ledger: &Ledger) -> Vec<Record> {
    ledger.entries().map(|(_, entry)| entry.record.clone()).collect()
}

/// Adds the source's pools to `target`, and returns the blocks that are new there.
///
/// A pool that both have must hold the same blocks. A union would bring back what one side has
/// released, and could not tell which side is the stale one.
pub(super) fn merge(target: &mut Ledger, source: &[Record]) -> Result<BTreeSet<Cidr>> {
    let mut all = records(target);
    let mut added = BTreeSet::new();
    let sources = outermost(source);
    let targets = outermost(&all);
    let incoming: std::collections::HashMap<_, _> =
        source.iter().map(|r| (r.block.cidr, r)).collect();
    let is_within = |pools: &[Cidr], cidr: Cidr| pools.iter().any(|pool| pool.overlaps(cidr));
    let is_same = |a: &Record, b: &Record| a.block == b.block && a.ips == b.ips;
    for record in all.iter().filter(|record| is_within(&sources, record.block.cidr)) {
        if !incoming.get(&record.block.cidr).is_some_and(|other| is_same(record, other)) {
            return Err(conflict(record.block.cidr));
        }
    }
    for record in source.iter().filter(|record| target.block(record.block.cidr).is_none()) {
        if is_within(&targets, record.block.cidr) {
            return Err(conflict(record.block.cidr));
        }
        added.insert(record.block.cidr);
        all.push(record.clone());
    }
    *target = Ledger::from_records(all)?;
    Ok(added)
}

/// The pools, and any blocks whose parent has no record.
fn outermost(records: &[Record]) -> Vec<Cidr> {
    let held: BTreeSet<_> = records.iter().map(|record| record.block.cidr).collect();
    let tops =
        records.iter().filter(|r| r.block.parent.is_none_or(|parent| !held.contains(&parent)));
    tops.map(|record| record.block.cidr).collect()
}

fn conflict(cidr: Cidr) -> Error {
    Error::new(format!("The target holds conflicting records: the two stores differ about {cidr}"))
        .hint(
            "Nothing was written. Copy into a new file or an empty database, or remove that pool \
             from the stale store.",
        )
}
