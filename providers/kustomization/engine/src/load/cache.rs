//! Resource files that earlier builds have parsed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use interlock_goyaml::Node;
use parking_lot::Mutex;

use crate::base::error::Result;
use crate::base::limits::Budget;
use crate::nodes::documents;

/// The most that one file's tree, and all the trees together, may have cost a budget.
const LARGEST_TREE: usize = 32 << 20;
const ALL_TREES: usize = 192 << 20;
/// No tree of a larger file could be kept, so its bytes are not worth hashing.
const LARGEST_FILE: usize = 4 << 20;

type Slot = Arc<Mutex<Option<Arc<Parsed>>>>;

struct Parsed {
    nodes: Vec<Node>,
    /// What parsing took from its budget. Every copy costs the same.
    cost: usize,
}

/// Trees by the bytes that they were read from, so that no edit can go unnoticed.
#[derive(Default)]
pub(crate) struct Cache {
    slots: Mutex<Slots>,
    parses: AtomicUsize,
}

#[derive(Default)]
struct Slots {
    by_content: HashMap<Box<[u8]>, Slot>,
    bytes: usize,
}

impl Cache {
    pub fn parse(&self, content: &[u8], budget: &Budget) -> Result<Vec<Node>> {
        let parse = || {
            self.parses.fetch_add(1, Ordering::Relaxed);
            documents::parse(content, budget)
        };
        if content.len() > LARGEST_FILE {
            return parse();
        }
        let slot = self.slot(content);
        // Held while parsing, so that builds which start together share the work.
        let mut kept = slot.lock();
        if let Some(parsed) = kept.clone() {
            drop(kept);
            budget.spend(parsed.cost)?;
            return Ok(parsed.nodes.clone());
        }
        let before = budget.left();
        let nodes = parse()?;
        let cost = before - budget.left();
        if cost <= LARGEST_TREE {
            *kept = Some(Arc::new(Parsed { nodes: nodes.clone(), cost }));
            self.slots.lock().add(cost);
        }
        Ok(nodes)
    }

    pub fn parses(&self) -> usize {
        self.parses.load(Ordering::Relaxed)
    }

    fn slot(&self, content: &[u8]) -> Slot {
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.by_content.get(content) {
            return Arc::clone(slot);
        }
        slots.add(content.len());
        Arc::clone(slots.by_content.entry(content.into()).or_default())
    }
}

impl Slots {
    /// A full cache starts again from nothing.
    fn add(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes > ALL_TREES {
            *self = Self::default();
        }
    }
}
