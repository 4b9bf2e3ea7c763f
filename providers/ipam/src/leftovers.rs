//! Blocks that have a stamp, so that those of a killed run can be found.

use std::cmp::Reverse;

use interlock::ownership::Stamped;
use interlock::{Cx, Result};

use crate::Ipam;
use crate::ledger::{Block, Change, Ledger};

/// Smallest first, since a block is freed before its parent.
fn stamped(ledger: &Ledger, is_wanted: fn(&Block) -> bool) -> Vec<Stamped> {
    let blocks = ledger.entries().map(|(_, entry)| &entry.record.block);
    let mut blocks: Vec<&Block> = blocks.filter(|block| is_wanted(block)).collect();
    blocks.sort_by_key(|block| Reverse(block.cidr.size()));
    let each = |Block { cidr, parent, meta }: &Block| {
        let place = parent.map_or("a pool".to_owned(), |parent| format!("in {parent}"));
        let words = [&place, &meta.name, &meta.description].map(String::as_str);
        let description =
            words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ");
        Some(Stamped { stamp: meta.stamp()?, id: cidr.to_string(), description })
    };
    blocks.into_iter().filter_map(each).collect()
}

impl Ipam {
    /// Looks once in each apply. A failure is left to the change that follows.
    pub(crate) async fn warn_of_leftovers(&self, cx: &Cx) {
        let Some(store) = &self.store else { return };
        if self.has_looked_for_leftovers.with(|has| std::mem::replace(has, true)) {
            return;
        }
        // A create resumes the others.
        let is_nameless = |block: &Block| block.parent.is_some() && block.meta.name.is_empty();
        match store.read(cx, move |ledger| stamped(ledger, is_nameless)).await {
            Ok(blocks) => cx.warn_of_leftovers(blocks),
            Err(error) => tracing::debug!("Cannot look for leftovers: {error}"),
        }
    }

    pub(crate) async fn stamped_blocks(&self, cx: &Cx) -> Result<Vec<Stamped>> {
        self.store()?.read(cx, |ledger| stamped(ledger, |_| true)).await
    }

    pub(crate) async fn release(&self, leftover: &Stamped, cx: &Cx) -> Result<()> {
        let store = self.store()?;
        let cidr = leftover.id.parse()?;
        let held = store.read(cx, move |ledger| ledger.block(cidr).cloned()).await?;
        match held.filter(|block| block.meta.stamp().as_ref() == Some(&leftover.stamp)) {
            Some(block) => store.change(cx, Change::Release(block)).await.map(drop),
            None => Ok(()),
        }
    }
}
