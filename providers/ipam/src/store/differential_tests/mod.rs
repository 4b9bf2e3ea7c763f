//! A file, a real PostgreSQL and a naive reference get the same random changes, and must agree.

mod reference;
mod script;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Secret};
use interlock_services::postgres::Postgres;

use self::reference::{Answer, REFUSALS};
use self::script::Script;
use super::{FileStore, PostgresStore, Store, render};
use crate::ledger::{Block, Change, Done, Ledger, Record};

const SEEDS: u64 = 3;
const STEPS: usize = 120;
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// A store as one provider process has it, with its own cache and its own in-process locks.
struct Process {
    store: Store,
    cx: Cx,
}

/// Which process asks, for what, and the reference's answer.
type Call = (usize, Change, Answer);

fn file(path: &Path) -> FileStore {
    FileStore::new(path.to_str().unwrap(), LOCK_TIMEOUT).unwrap()
}

fn database(url: &str) -> PostgresStore {
    PostgresStore::new(&Secret::new(format!("{url}?sslmode=disable")), LOCK_TIMEOUT).unwrap()
}

/// Only transactions that write take a number.
fn next_transaction(postgres: &Postgres, url: &str) -> usize {
    postgres.sql(url, "SELECT txid_current()").unwrap().parse().unwrap()
}

fn records(ledger: &Ledger) -> Vec<Record> {
    ledger.entries().map(|(_, entry)| entry.record.clone()).collect()
}

fn rendered(records: &[Record]) -> Vec<String> {
    records.iter().map(render::record).collect()
}

fn sorted(blocks: impl Iterator<Item = Block>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(blocks);
    blocks.sort_by_key(|block| block.cidr);
    blocks
}

/// One change, a burst from one process, or a race of both. Racers keep to an address family
/// each, so that the answers do not depend on who wins.
fn step(script: &mut Script) -> Vec<Call> {
    let first = script.rng.usize(..2);
    let kind = script.rng.u8(..4);
    let count = if kind < 2 { 1 } else { script.rng.usize(2..12) };
    let call = |_| {
        let is_v6 = script.rng.bool();
        let process = if kind == 3 { first ^ usize::from(is_v6) } else { first };
        let (change, answer) = script.draw(process, is_v6);
        (process, change, answer)
    };
    (0..count).map(call).collect()
}

/// Submits all calls at once. The test's one thread starts them in order, and so they queue.
async fn check_answers(processes: &[Arc<Process>; 2], calls: &[Call], place: &str) {
    let submit = |(process, change, _): &Call| {
        let process = Arc::clone(&processes[*process]);
        let change = change.clone();
        tokio::spawn(async move {
            process.store.change(&process.cx.for_another_test_call(), change).await
        })
    };
    let tasks: Vec<_> = calls.iter().map(submit).collect();
    for (task, (process, _, expected)) in tasks.into_iter().zip(calls) {
        let got =
            task.await.unwrap().map_err(|error| format!("{}: {}", error.summary(), error.detail()));
        let agrees = match (&got, expected) {
            (Err(error), Err(phrase)) => error.contains(phrase),
            _ => got.as_ref().ok() == expected.as_ref().ok(),
        };
        assert!(agrees, "{place}, {}: {got:?}, not {expected:?}", processes[*process].store.name());
    }
}

/// Both stores hold the reference's blocks, in records that are equal to the last member.
fn check_contents(in_file: &[Record], in_database: &[Record], script: &Script, place: &str) {
    let blocks = sorted(in_file.iter().map(|record| record.block.clone()));
    assert_eq!(blocks, sorted(script.reference.held.iter().cloned()), "{place}");
    assert_eq!(rendered(in_file), rendered(in_database), "{place}");
}

fn outcome((_, change, answer): &Call) -> &'static str {
    match (change, answer) {
        (_, Err(refusal)) => refusal,
        (_, Ok(Done { source, .. })) if *source != crate::ledger::Source::New => "adopted",
        (_, Ok(Done { nested: true, .. })) => "nested",
        (Change::Widen { .. }, _) => "widened",
        _ => "done",
    }
}

#[tokio::test]
async fn a_file_a_database_and_the_reference_agree() {
    let postgres = Postgres::start().unwrap();
    let cx = Cx::for_test().0;
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        let folder = tempfile::tempdir().unwrap();
        let url = postgres.create_database().unwrap();
        let path = folder.path().join("store.json");
        let copy = folder.path().join("copy.json");
        // Without a file, a change that needs a pool is refused ahead of the queue.
        std::fs::write(&path, "").unwrap();
        let process = |store| Arc::new(Process { store, cx: Cx::for_test().0 });
        let on_file = [(); 2].map(|()| process(Store::File(file(&path))));
        let on_database = [(); 2].map(|()| process(Store::Postgres(Box::new(database(&url)))));

        let mut script = Script::new(seed);
        let mut batches = 0;
        let first = next_transaction(&postgres, &url);
        for number in 0..STEPS {
            let calls = step(&mut script);
            let place = format!("seed {seed}, step {number}");
            check_answers(&on_file, &calls, &place).await;
            check_answers(&on_database, &calls, &place).await;
            seen.extend(calls.iter().map(outcome));
            batches += BTreeSet::from_iter(calls.iter().map(|call| call.0)).len();
            // A read of the database may be a moment behind the other process's writes.
            let writer = calls[0].0;
            if calls.iter().all(|call| call.0 == writer) {
                let in_file = on_file[writer].store.read(&cx, records).await.unwrap();
                let in_database = on_database[writer].store.read(&cx, records).await.unwrap();
                check_contents(&in_file, &in_database, &script, &place);
            }
        }

        let commits = next_transaction(&postgres, &url) - first;
        assert!(commits <= batches, "seed {seed}: {commits} commits for {batches} batches");

        let in_file = file(&path).read(&cx, records).await.unwrap();
        let in_database = database(&url).read(&cx, records).await.unwrap();
        check_contents(&in_file, &in_database, &script, &format!("seed {seed}, reopened"));

        let empty = postgres.create_database().unwrap();
        let target = database(&empty);
        assert_eq!(target.receive(&cx, &in_file).await.unwrap(), in_file.len());
        assert_eq!(target.receive(&cx, &in_file).await.unwrap(), 0);
        let pulled = database(&empty).read(&cx, records).await.unwrap();
        assert_eq!(file(&copy).receive(&cx, pulled).await.unwrap(), in_file.len());
        let [before, after] = [path, copy].map(|path| std::fs::read_to_string(path).unwrap());
        assert_eq!(before, after, "seed {seed}, pushed and pulled");
    }
    let all = REFUSALS.into_iter().chain(["adopted", "nested", "widened", "done"]);
    assert_eq!(seen, all.collect(), "the scripts must reach every outcome");
}
