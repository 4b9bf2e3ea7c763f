//! Which block a request gets.

use super::refusal::{Overlap, Refusal, Result};
use super::{Ledger, Wanted};
use crate::cidr::Cidr;

impl Ledger {
    /// A free block that meets `wanted`.
    pub(super) fn place(&self, wanted: &Wanted) -> Result<Cidr> {
        wanted.check()?;
        let parent = wanted.parent();
        if let Some(pool) = parent {
            self.expect_parent(pool)?;
        }
        let exactly = |cidr| match self.obstacle(parent, cidr) {
            Some(holder) => Err(self.overlap(cidr, holder)),
            None => Ok(cidr),
        };
        match *wanted {
            Wanted::Pool(cidr) => exactly(cidr).map_err(Refusal::PoolOverlaps),
            Wanted::Pinned { cidr, .. } => exactly(cidr).map_err(Refusal::BlockOverlaps),
            Wanted::PinnedAddress { cidr, .. } => exactly(cidr).map_err(Refusal::AddressOverlaps),
            Wanted::BestFit { pool, size, ref disallowed } => self.best_fit(pool, size, disallowed),
            Wanted::LowestAddress { pool, ref disallowed } => self.lowest_address(pool, disallowed),
        }
    }

    fn best_fit(&self, pool: Cidr, size: u8, disallowed: &[Cidr]) -> Result<Cidr> {
        let free = self.free_space(pool, disallowed);
        free.best_fit(size).ok_or_else(|| Refusal::NoFreeBlock {
            pool,
            size,
            has_disallowed: !disallowed.is_empty(),
            largest: free.largest_first().collect(),
        })
    }

    fn lowest_address(&self, pool: Cidr, disallowed: &[Cidr]) -> Result<Cidr> {
        // Both addresses of a point-to-point link are usable (RFC 3021 and RFC 6164).
        let is_link = pool.size() + 1 == pool.host_size();
        let reserved: Vec<Cidr> =
            if is_link { Vec::new() } else { pool.reserved().map(Cidr::host).collect() };
        let lowest = self.free_space(pool, &[disallowed, &reserved].concat()).lowest();
        let lowest = lowest
            .ok_or(Refusal::NoFreeAddress { pool, has_disallowed: !disallowed.is_empty() })?;
        Ok(Cidr::host(lowest.first()))
    }

    fn expect_parent(&self, pool: Cidr) -> Result<()> {
        let reason = match self.record(pool) {
            Some(record) if !record.has_leases() => return Ok(()),
            Some(_) => Refusal::Leased(pool),
            None => self.no_such_pool(pool),
        };
        Err(Refusal::UnusablePool(Box::new(reason)))
    }

    pub fn no_such_pool(&self, pool: Cidr) -> Refusal {
        Refusal::NoSuchPool { pool, pools: self.children(None).collect() }
    }

    pub(super) fn overlap(&self, wanted: Cidr, holder: Cidr) -> Overlap {
        let name = self.block(holder).map(|held| held.meta.name.clone()).unwrap_or_default();
        Overlap { wanted, holder, name }
    }
}
