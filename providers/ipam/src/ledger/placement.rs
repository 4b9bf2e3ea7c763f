//! Which block a request gets.

use interlock::{Error, Result};

use super::rules::{leases_error, list};
use super::{Ledger, Wanted};
use crate::cidr::Cidr;
use crate::resources::{Address, Allocation, Pool};

impl Ledger {
    /// A free block that meets `wanted`.
    pub(super) fn place(&self, wanted: &Wanted) -> Result<Cidr> {
        wanted.check()?;
        let parent = wanted.parent();
        parent.map_or(Ok(()), |pool| self.expect_parent(pool))?;
        let exactly = |cidr| match self.obstacle(parent, cidr) {
            Some(holder) => Err(self.overlap_error(cidr, holder)),
            None => Ok(cidr),
        };
        let pinned = |cidr| {
            exactly(cidr).map_err(|error| {
                error.hint(
                    "Pin a free block, or import this one by its CIDR if it is this resource's. If an \
                     automatic allocation took it, make that one wait for this with depends_on, or \
                     list the block in its disallowed_cidrs.",
                )
            })
        };
        match *wanted {
            Wanted::Pool(cidr) => exactly(cidr).map_err(|error| {
                let cure = "Pools cannot overlap. To divide a block, give its `id` as the `pool_id` of allocations.";
                error.hint(cure).at(Pool::ATTR.cidr)
            }),
            Wanted::Pinned { cidr, .. } => pinned(cidr).map_err(|error| error.at(Allocation::ATTR.cidr)),
            Wanted::PinnedAddress { cidr, .. } => pinned(cidr).map_err(|error| error.at(Address::ATTR.address)),
            Wanted::BestFit { pool, size, ref disallowed } => self.best_fit(pool, size, disallowed),
            Wanted::LowestAddress { pool, ref disallowed } => self.lowest_address(pool, disallowed),
        }
    }

    fn best_fit(&self, pool: Cidr, size: u8, disallowed: &[Cidr]) -> Result<Cidr> {
        let free = self.free_space(pool, disallowed);
        free.best_fit(size).ok_or_else(|| {
            let largest: Vec<Cidr> = free.largest_first().collect();
            let room = match largest.as_slice() {
                [] if disallowed.is_empty() => "The pool is full.".to_owned(),
                [] => "All of it is held or disallowed.".to_owned(),
                blocks => format!("Its largest free blocks are {}.", list(blocks)),
            };
            Error::new(format!("Pool {pool} has no free /{size}{}", outside(disallowed)))
                .hint(format!("{room} Ask for a smaller block, release some, or widen the pool."))
                .at(Allocation::ATTR.size)
        })
    }

    fn lowest_address(&self, pool: Cidr, disallowed: &[Cidr]) -> Result<Cidr> {
        // Both addresses of a point-to-point link are usable (RFC 3021 and RFC 6164).
        let is_link = pool.size() + 1 == pool.host_size();
        let reserved: Vec<Cidr> = pool.reserved().filter(|_| !is_link).map(Cidr::host).collect();
        let lowest = self.free_space(pool, &[disallowed, &reserved].concat()).lowest();
        lowest.map(|block| Cidr::host(block.first())).ok_or_else(|| {
            Error::new(format!("Pool {pool} has no free address{}", outside(disallowed)))
                .hint("Release one, or widen the pool. Its first address, and in IPv4 its last, must be pinned to be used.")
                .at(Address::ATTR.pool_id)
        })
    }

    fn expect_parent(&self, pool: Cidr) -> Result<()> {
        let error = match self.record(pool) {
            Some(record) if !record.has_leases() => return Ok(()),
            Some(_) => leases_error(pool),
            None => self.no_pool_error(pool),
        };
        Err(error.at(Allocation::ATTR.pool_id))
    }

    pub fn no_pool_error(&self, pool: Cidr) -> Error {
        let pools: Vec<Cidr> = self.children(None).collect();
        Error::new(format!("Pool {pool} is not in the store")).hint(format!(
            "Create it with an ipam_pool and refer to its `id`, or check the provider's `file` or \
             `postgres_url`. A pool that was widened goes by its new CIDR. The store's pools: {}.",
            list(&pools)
        ))
    }

    pub(super) fn overlap_error(&self, cidr: Cidr, holder: Cidr) -> Error {
        let name = self.block(holder).map(|held| &held.meta.name).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" by {name:?}")).unwrap_or_default();
        Error::new(format!("{cidr} overlaps {holder}, which is already held{name}"))
    }
}

fn outside(disallowed: &[Cidr]) -> &'static str {
    if disallowed.is_empty() { "" } else { " outside `disallowed_cidrs`" }
}
