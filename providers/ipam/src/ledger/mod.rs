//! Who holds which block: the records and their indexes, with no I/O.

mod change;
mod free;
mod placement;
mod record;
mod refusal;
mod rules;
#[cfg(test)]
mod tests;
mod widening;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use interlock::{Result, bail};

use crate::cidr::Cidr;
pub use change::{Change, Done, Request, Source, Wanted};
use free::FreeSpace;
pub use record::{Block, Extras, Meta, Record};
pub use refusal::{Overlap, Refusal};
pub use rules::{Ownership, list};

/// Every held block has a record, its parent's record lists it, and no siblings overlap.
#[derive(Default)]
pub struct Ledger {
    /// By CIDR as text, which is the order of the file.
    entries: BTreeMap<String, Entry>,
    /// The children of each parent; the pools are under `None`.
    children_of: HashMap<Option<Cidr>, Children>,
    /// Blocks whose parent has no record, with that parent. They are still in use.
    orphans: BTreeMap<Cidr, Cidr>,
    touched: BTreeSet<Cidr>,
    released: Vec<String>,
}

pub struct Entry {
    pub record: Record,
    /// The record as the store writes it, kept until the record changes.
    pub encoded: OnceCell<Box<[u8]>>,
}

#[derive(Default)]
struct Children {
    blocks: BTreeSet<Cidr>,
    named: HashMap<String, BTreeSet<Cidr>>,
    /// Built at the first allocation, so that a plan never pays for it.
    free: OnceCell<FreeSpace>,
}

impl Ledger {
    /// go-ipam writes parent and child separately, so either alone may say that a block is
    /// held. The missing half is filled in; a contradiction is an error.
    pub fn from_records(records: Vec<Record>) -> Result<Self> {
        let mut ledger = Self::default();
        let mut listed = Vec::new();
        for mut record in records {
            let parent = record.block.cidr;
            for (child, _) in record.children.extract_if(.., |_, released| !*released) {
                let Ok(cidr) = child.parse() else {
                    bail!("the record of {parent} lists {child:?}, which is not a CIDR");
                };
                listed.push(Block { cidr, parent: Some(parent), meta: Meta::default() });
            }
            ledger.load(record)?;
        }
        for block in listed {
            match (ledger.block(block.cidr), block.parent) {
                (None, _) => ledger.load(Record::new(block))?,
                (Some(found), Some(parent)) if found.parent != block.parent => {
                    bail!(
                        "the record of {parent} lists {}, whose own record names another parent",
                        block.cidr
                    );
                }
                _ => {}
            }
        }
        let parents: Vec<Cidr> = ledger.children_of.keys().flatten().copied().collect();
        for parent in parents {
            ledger.link_children(parent);
        }
        ledger.touched.clear();
        Ok(ledger)
    }

    fn load(&mut self, record: Record) -> Result<()> {
        let Block { cidr, parent, .. } = record.block;
        if self.block(cidr).is_some() {
            bail!("{cidr} has two records");
        }
        if let Some(parent) = parent.filter(|parent| !parent.encloses(cidr)) {
            bail!("{cidr} is not inside its parent {parent}");
        }
        if let Some(other) = self.sibling_overlapping(parent, cidr) {
            bail!("{other} and {cidr} overlap, and both are held");
        }
        self.index(record);
        Ok(())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(key, entry)| (key.as_str(), entry))
    }

    /// Every block whose record was added, changed or removed since the last call.
    pub fn take_touched(&mut self) -> BTreeSet<Cidr> {
        std::mem::take(&mut self.touched)
    }

    /// The claims of the blocks that were released since the last call.
    pub fn take_released(&mut self) -> Vec<String> {
        std::mem::take(&mut self.released)
    }

    fn touch(&mut self, cidr: Cidr) {
        self.touched.insert(cidr);
    }

    pub fn block(&self, cidr: Cidr) -> Option<&Block> {
        self.record(cidr).map(|record| &record.block)
    }

    pub fn record(&self, cidr: Cidr) -> Option<&Record> {
        self.entries.get(&cidr.to_string()).map(|entry| &entry.record)
    }

    fn record_mut(&mut self, cidr: Cidr) -> Option<&mut Record> {
        let entry = self.entries.get_mut(&cidr.to_string())?;
        entry.encoded.take();
        self.touched.insert(cidr);
        Some(&mut entry.record)
    }

    pub fn children(&self, parent: Option<Cidr>) -> impl Iterator<Item = Cidr> {
        self.children_of
            .get(&parent)
            .into_iter()
            .flat_map(|children| children.blocks.iter().copied())
    }

    pub fn named(&self, parent: Cidr, name: &str) -> impl Iterator<Item = Cidr> {
        let named =
            self.children_of.get(&Some(parent)).and_then(|children| children.named.get(name));
        named.into_iter().flatten().copied()
    }

    fn sibling_overlapping(&self, parent: Option<Cidr>, cidr: Cidr) -> Option<Cidr> {
        let siblings = &self.children_of.get(&parent)?.blocks;
        let neighbours = [siblings.range(..cidr).next_back(), siblings.range(cidr..).next()];
        neighbours.into_iter().flatten().copied().find(|other| other.overlaps(cidr))
    }

    /// The held block that conflicts with `cidr`, if any. An orphan does not conflict with a block
    /// that covers its missing parent, since restoring the parent takes nothing from the orphan.
    fn obstacle(&self, parent: Option<Cidr>, cidr: Cidr) -> Option<Cidr> {
        let is_in_the_way = |(orphan, lost): &(&Cidr, &Cidr)| {
            let is_ancestor = parent.is_some_and(|parent| orphan.contains(parent));
            orphan.overlaps(cidr) && !cidr.contains(**lost) && !is_ancestor
        };
        let orphan = || self.orphans.iter().find(is_in_the_way).map(|(orphan, _)| *orphan);
        self.sibling_overlapping(parent, cidr).or_else(orphan)
    }

    /// What is free in `parent`, lowest first.
    pub fn free_blocks(&self, parent: Cidr) -> Vec<Cidr> {
        let mut blocks: Vec<Cidr> = self.free_space(parent, &[]).largest_first().collect();
        blocks.sort();
        blocks
    }

    fn free_space(&self, parent: Cidr, excluded: &[Cidr]) -> Cow<'_, FreeSpace> {
        let build = || FreeSpace::new(parent, self.children(Some(parent)));
        let mut free = match self.children_of.get(&Some(parent)) {
            Some(children) => Cow::Borrowed(children.free.get_or_init(build)),
            None => Cow::Owned(build()),
        };
        let orphans = self.orphans.keys().filter(|orphan| parent.encloses(**orphan));
        for block in orphans.chain(excluded) {
            free.to_mut().remove(*block);
        }
        free
    }

    /// Holds `block`, which must be free.
    fn insert(&mut self, block: Block) {
        let cidr = block.cidr;
        if let Some(parent) = block.parent.and_then(|parent| self.record_mut(parent)) {
            parent.hold(cidr);
            parent.version = parent.version.wrapping_add(1);
        }
        self.index(Record::new(block));
        self.link_children(cidr);
    }

    fn remove(&mut self, cidr: Cidr) {
        let Some(Entry { record, .. }) = self.entries.remove(&cidr.to_string()) else { return };
        self.touch(cidr);
        self.orphans.remove(&cidr);
        self.children_of.remove(&Some(cidr));
        let children = self.children_of.entry(record.block.parent).or_default();
        children.blocks.remove(&cidr);
        children.rename(cidr, &record.block.meta.name, "");
        if let Some(free) = children.free.get_mut() {
            free.restore(cidr);
        }
        if let Some(parent) = record.block.parent.and_then(|parent| self.record_mut(parent)) {
            parent.children.insert(cidr.to_string(), true);
            parent.version = parent.version.wrapping_add(1);
        }
    }

    fn set_meta(&mut self, cidr: Cidr, meta: Meta) {
        let Some(old) = self.block(cidr).filter(|old| old.meta != meta).cloned() else { return };
        self.children_of.entry(old.parent).or_default().rename(cidr, &old.meta.name, &meta.name);
        if let Some(record) = self.record_mut(cidr) {
            record.block.meta = meta;
        }
    }

    fn index(&mut self, record: Record) {
        let cidr = record.block.cidr;
        let children = self.children_of.entry(record.block.parent).or_default();
        children.blocks.insert(cidr);
        children.rename(cidr, "", &record.block.meta.name);
        if let Some(free) = children.free.get_mut() {
            free.remove(cidr);
        }
        self.entries.insert(cidr.to_string(), Entry { record, encoded: OnceCell::new() });
        self.touch(cidr);
    }

    /// Lists the children of `parent` in its record, or as orphans if it has none.
    fn link_children(&mut self, parent: Cidr) {
        for child in self.children(Some(parent)).collect::<Vec<_>>() {
            if let Some(record) = self.record_mut(parent) {
                record.hold(child);
                self.orphans.remove(&child);
            } else {
                self.orphans.insert(child, parent);
            }
        }
    }
}

impl Children {
    fn rename(&mut self, cidr: Cidr, old: &str, new: &str) {
        if let Some(holders) = self.named.get_mut(old) {
            holders.remove(&cidr);
        }
        if !new.is_empty() {
            self.named.entry(new.to_owned()).or_default().insert(cidr);
        }
    }
}
