//! Growing a pool into a supernet. No held block moves.

use super::refusal::{Refusal, Result};
use super::{Block, Ledger, Ownership, Record};
use crate::cidr::Cidr;

impl Ledger {
    /// Whether the store already shows the widening, as after a run that was killed.
    pub fn is_widened(&self, to: &Block) -> bool {
        matches!(self.ownership(to), Ownership::Ours(_))
    }

    /// Fails unless all that `to` adds to the pool `from` is free.
    pub fn expect_room(&self, from: Cidr, to: Cidr) -> Result<()> {
        if !to.encloses(from) {
            return Err(Refusal::NotASupernet { from, to });
        }
        if self.record(from).is_some_and(Record::has_leases) {
            return Err(Refusal::Leased(from));
        }
        let pools = self.children(None).filter(|pool| *pool != from);
        let strays = self.orphans.iter().filter(|(_, lost)| !from.contains(**lost));
        let Some(holder) =
            pools.chain(strays.map(|(orphan, _)| *orphan)).find(|held| held.overlaps(to))
        else {
            return Ok(());
        };
        Err(Refusal::NoRoomToWiden { from, overlap: self.overlap(to, holder) })
    }

    pub(super) fn widen(&mut self, from: Cidr, to: Block) -> Result<Cidr> {
        let cidr = to.cidr;
        if self.is_widened(&to) {
            self.set_meta(cidr, to.meta);
            return Ok(cidr);
        }
        let is_ours =
            matches!(self.ownership(&Block { cidr: from, ..to.clone() }), Ownership::Ours(_));
        if !is_ours {
            return Err(Refusal::Lost(from));
        }
        let old = self.record(from).cloned().ok_or(Refusal::Lost(from))?;
        self.expect_room(from, cidr)?;

        let mut children = self.children_of.remove(&Some(from)).unwrap_or_default();
        children.free.take();
        for child in &children.blocks {
            if let Some(record) = self.record_mut(*child) {
                record.block.parent = Some(cidr);
                // A new version stops a concurrent go-ipam writer from restoring the old parent.
                record.version = record.version.wrapping_add(1);
            }
        }
        self.children_of.insert(Some(cidr), children);
        self.remove(from);
        let Record { block, ips, .. } = Record::new(to);
        self.index(Record { block, ips, version: old.version.wrapping_add(1), ..old });
        Ok(cidr)
    }

    /// Whether `block`, if its `pool_id` becomes the supernet `to`, is following a pool that is
    /// widened. Otherwise it is leaving an allocation for a block around that one.
    pub fn follows(&self, block: &Block, to: Cidr) -> bool {
        let parent = self.block(block.cidr).and_then(|held| held.parent);
        let is_allocation = |cidr| self.block(cidr).is_some_and(|held| held.parent.is_some());
        parent == Some(to) || !parent.is_some_and(is_allocation)
    }
}
