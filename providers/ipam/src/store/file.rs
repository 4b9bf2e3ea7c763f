//! The store as one JSON file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock::file::{self, LockedFile};
use interlock::{Batches, Cx, Guarded, Result, ResultExt};

use super::disk::{self, Stamp};
use super::{COMMIT_TIMEOUT, Document, parse, released, render, transfer};
use crate::ledger::{Change, Done, Ledger, Record};

pub struct FileStore {
    path: PathBuf,
    name: String,
    lock_timeout: Duration,
    changes: Batches<Change, Done>,
    memory: Arc<Guarded<Memory>>,
}

#[derive(Default)]
struct Memory {
    /// Taken out while it is being changed, so that a failed write leaves nothing stale.
    last: Option<Snapshot>,
    /// A second buffer, kept to spare each commit two allocations of the file's size.
    scratch: Vec<u8>,
    own_claims: HashSet<String>,
}

/// The file as it was last read or written.
#[derive(Default)]
struct Snapshot {
    stamp: Option<Stamp>,
    bytes: Vec<u8>,
    document: Document,
}

impl FileStore {
    pub fn new(file: &str, lock_timeout: Duration) -> Result<Self> {
        let path = disk::locate(file)?;
        Ok(Self {
            name: path.display().to_string(),
            path,
            lock_timeout,
            changes: Batches::new(COMMIT_TIMEOUT),
            memory: Arc::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Looks at the store without locking it, so that a read-only checkout can plan.
    pub async fn read<T: Send + 'static>(
        &self,
        cx: &Cx,
        look: impl Fn(&Ledger) -> T + Send + 'static,
    ) -> Result<T> {
        let stamp = Stamp::of(&self.path);
        let is_current = move |last: &Snapshot| stamp.is_some() && last.stamp == stamp;
        // Nearly every read of a plan ends here, without the cost of changing threads.
        let known = self.memory.try_with(|memory| {
            memory
                .last
                .as_ref()
                .filter(|last| is_current(last))
                .map(|last| look(&last.document.ledger))
        });
        if let Some(found) = known.flatten() {
            return Ok(found);
        }
        let (path, memory) = (self.path.clone(), Arc::clone(&self.memory));
        cx.blocking(move || {
            memory.with(|memory| {
                let snapshot = match memory.last.take_if(|last| is_current(last)) {
                    Some(snapshot) => snapshot,
                    None => memory.reread(&path)?,
                };
                Ok(look(&memory.last.insert(snapshot).document.ledger))
            })
        })
        .await
    }

    /// Makes `change` durable, in one write with all the others that are waiting.
    pub async fn change(&self, cx: &Cx, change: Change) -> Result<Done> {
        let path = file::resolve(&self.path);
        if !change.makes_pool() && path.try_exists().is_ok_and(|exists| !exists) {
            // Nothing else can succeed with a write, so it need not leave a lock file behind.
            let done = Ledger::default().apply(change, &mut HashSet::new());
            return done.hint(format!("The store {} does not exist.", self.path.display()));
        }
        let lock = disk::lock(cx, &path, self.lock_timeout, Instant::now());
        let memory = Arc::clone(&self.memory);
        let commit = async |file: LockedFile, changes, cx: Cx| {
            cx.blocking(move || memory.with(|memory| memory.commit(&file, changes))).await
        };
        self.changes.submit(cx, path.as_path(), change, lock, commit).await
    }

    pub async fn was_released(&self, cx: &Cx, claim: &str) -> Result<bool> {
        let (path, claim) = (file::resolve(&self.path), claim.to_owned());
        cx.blocking(move || released::has(&path, &claim)).await
    }

    /// Adds whole pools, by the rule of [`transfer::merge`], and tells how many records were new.
    pub(super) async fn receive(&self, cx: &Cx, records: Vec<Record>) -> Result<usize> {
        let path = file::resolve(&self.path);
        let file = disk::lock(cx, &path, self.lock_timeout, Instant::now()).await?;
        cx.blocking(move || {
            let Snapshot { mut document, mut bytes, .. } = Memory::default().reread(file.path())?;
            let added = transfer::merge(&mut document.ledger, &records)?.len();
            if added > 0 {
                render::document(&document, &mut bytes);
                disk::write(&file, &bytes)?;
            }
            Ok(added)
        })
        .await
    }
}

impl Memory {
    /// Reads the file whatever its times say, and parses it only if its bytes are new.
    fn reread(&mut self, path: &Path) -> Result<Snapshot> {
        let mut snapshot = self.last.take().unwrap_or_default();
        // Taken first: if the file changes in between, the stamp is the stale one.
        snapshot.stamp = Stamp::of(path);
        disk::read(path, &mut self.scratch)?;
        if !are_equal(&self.scratch, &snapshot.bytes) {
            drop(snapshot.document);
            snapshot.document = parse::document(&self.scratch)
                .context(format!("The store {} is damaged", path.display()))
                .hint("Nothing was written. Repair the file or restore it from version control.")?;
            std::mem::swap(&mut snapshot.bytes, &mut self.scratch);
        }
        Ok(snapshot)
    }

    fn commit(&mut self, file: &LockedFile, changes: Vec<Change>) -> Result<Vec<Result<Done>>> {
        let path = file.path();
        let mut snapshot = self.reread(path)?;
        let ledger = &mut snapshot.document.ledger;
        let results: Vec<_> = (changes.into_iter())
            .map(|change| ledger.apply(change, &mut self.own_claims))
            .map(|done| done.hint(format!("Store: {}", path.display())))
            .collect();
        let claims = ledger.take_released();
        if !claims.is_empty()
            && let Err(error) = released::record(path, &claims)
        {
            tracing::warn!("Cannot record the released claims: {error}");
        }
        if !ledger.take_touched().is_empty() {
            render::document(&snapshot.document, &mut snapshot.bytes);
            disk::write(file, &snapshot.bytes)?;
            snapshot.stamp = Stamp::of(path);
            tracing::debug!(
                changes = results.len(),
                bytes = snapshot.bytes.len(),
                "Wrote the store"
            );
        }
        self.last = Some(snapshot);
        Ok(results)
    }
}

/// `==` calls the C library, and musl compares one byte at a time.
fn are_equal(left: &[u8], right: &[u8]) -> bool {
    let (left_words, left_rest) = left.as_chunks::<16>();
    let (right_words, right_rest) = right.as_chunks::<16>();
    let mut pairs = left_words.iter().zip(right_words);
    left.len() == right.len()
        && left_rest == right_rest
        && pairs.all(|(left, right)| u128::from_ne_bytes(*left) == u128::from_ne_bytes(*right))
}

#[test]
fn a_difference_in_any_byte_or_in_length_is_seen() {
    let bytes = Vec::from_iter(0..40);
    assert!(are_equal(&bytes, &bytes.clone()));
    for index in 0..bytes.len() {
        let mut other = bytes.clone();
        other[index] += 1;
        assert!(!are_equal(&bytes, &other) && !are_equal(&bytes, &bytes[..index]));
    }
    assert!(!are_equal(&[0; 16], &[0; 32]));
}
