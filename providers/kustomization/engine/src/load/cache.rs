//! Resource files that earlier builds have parsed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use interlock_goyaml::Node;
use parking_lot::Mutex;

use crate::base::error::Result;
use crate::nodes::documents;

/// A tree takes several times the memory of its text, so large files are parsed each time.
const LARGEST_FILE: usize = 4 << 20;
const TOTAL: usize = 32 << 20;

type Slot = Arc<Mutex<Option<Arc<Vec<Node>>>>>;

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
    pub fn parse(&self, content: &[u8]) -> Result<Vec<Node>> {
        let parse = || {
            self.parses.fetch_add(1, Ordering::Relaxed);
            documents::parse(content)
        };
        if content.len() > LARGEST_FILE {
            return parse();
        }
        let slot = self.slot(content);
        // Held while parsing, so that builds which start together share the work.
        let mut parsed = slot.lock();
        let nodes = match &*parsed {
            Some(nodes) => Arc::clone(nodes),
            None => Arc::clone(parsed.insert(Arc::new(parse()?))),
        };
        drop(parsed);
        Ok(nodes.to_vec())
    }

    pub fn parses(&self) -> usize {
        self.parses.load(Ordering::Relaxed)
    }

    fn slot(&self, content: &[u8]) -> Slot {
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.by_content.get(content) {
            return Arc::clone(slot);
        }
        if slots.bytes + content.len() > TOTAL {
            *slots = Slots::default();
        }
        slots.bytes += content.len();
        Arc::clone(slots.by_content.entry(content.into()).or_default())
    }
}
