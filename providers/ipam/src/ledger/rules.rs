//! What may be taken, changed and released, and by whom. A refusal changes nothing.

use std::collections::HashSet;

use interlock::{Error, Result};

use super::{Block, Ledger, Meta};
use crate::cidr::Cidr;
use crate::resources::{Allocation, Pool};

/// How many blocks an error lists.
const LISTED: usize = 8;

pub enum Change {
    Create(Request),
    /// Stores the name and description of a block that is ours.
    Describe(Block),
    /// Frees a block if it is ours. Anything else is a success that changes nothing.
    Release(Block),
    /// Holds exactly this block again.
    Restore(Block),
}

pub struct Request {
    pub wanted: Wanted,
    pub meta: Meta,
    /// Whether to take over what an earlier run made for the same request.
    pub adopt: bool,
}

#[derive(Clone, Copy)]
pub enum Wanted {
    Pool(Cidr),
    Pinned { pool: Cidr, cidr: Cidr },
    BestFit { pool: Cidr, size: u8 },
}

pub struct Done {
    pub cidr: Cidr,
    pub adopted: bool,
}

/// What the store says of a block that a state holds.
pub enum Standing {
    /// It is held with the state's claim or with none; this is its record.
    Ours(Meta),
    /// It is held under another claim; this is its record.
    Claimed(Meta),
    Missing,
}

impl Change {
    pub fn makes_pool(&self) -> bool {
        matches!(
            self,
            Self::Create(Request { wanted: Wanted::Pool(_), .. })
                | Self::Restore(Block { parent: None, .. })
        )
    }
}

impl Wanted {
    /// Refuses what no store could give.
    pub fn check(self) -> Result<()> {
        match self {
            Self::Pinned { pool, cidr } if !pool.encloses(cidr) => Err(Error::new(format!(
                "{cidr} is not inside pool {pool}"
            ))
            .hint("Pin a block that lies in the pool and is smaller than it, or remove `cidr`.")
            .at(Allocation::ATTR.cidr)),
            Self::BestFit { pool, size } if size <= pool.size() || size > pool.host_size() => {
                let (largest, smallest) = (pool.size() + 1, pool.host_size());
                let cure = if largest > smallest {
                    "A single address cannot be divided; use a larger pool.".to_owned()
                } else {
                    format!("`size` is a prefix length: in this pool, {largest} to {smallest}.")
                };
                let error = Error::new(format!("Pool {pool} cannot hold a block of size {size}"));
                Err(error.hint(cure).at(Allocation::ATTR.size))
            }
            _ => Ok(()),
        }
    }
}

impl Ledger {
    pub fn standing(&self, block: &Block) -> Standing {
        let same_kind = |held: &&Block| held.parent.is_some() == block.parent.is_some();
        match self.block(block.cidr).filter(same_kind).map(|held| held.meta.clone()) {
            Some(meta) if meta.claim.is_empty() || meta.claim == block.meta.claim => {
                Standing::Ours(meta)
            }
            Some(meta) => Standing::Claimed(meta),
            None => Standing::Missing,
        }
    }

    /// `own_claims` are those that this process made; such a block is never adopted.
    pub fn apply(&mut self, change: Change, own_claims: &mut HashSet<String>) -> Result<Done> {
        let cidr = match change {
            Change::Create(request) => {
                let claim = request.meta.claim.clone();
                return self.create(request, own_claims).inspect(|_| _ = own_claims.insert(claim));
            }
            Change::Describe(block) => self.describe(block)?,
            Change::Release(block) => self.release(&block)?,
            Change::Restore(block) if matches!(self.standing(&block), Standing::Ours(_)) => {
                block.cidr
            }
            Change::Restore(Block { cidr, parent, meta }) => self.take(
                parent.map_or(Wanted::Pool(cidr), |pool| Wanted::Pinned { pool, cidr }),
                meta,
            )?,
        };
        Ok(Done { cidr, adopted: false })
    }

    fn create(&mut self, request: Request, own_claims: &HashSet<String>) -> Result<Done> {
        let Request { wanted, meta, adopt } = request;
        let earlier = self.earlier_attempts(wanted, &meta.name);
        let Some(&cidr) = earlier.first() else {
            return self.take(wanted, meta).map(|cidr| Done { cidr, adopted: false });
        };
        let made_here = self.block(cidr).is_some_and(|held| own_claims.contains(&held.meta.claim));
        if adopt && !made_here && earlier.len() == 1 {
            self.set_meta(cidr, meta);
            return Ok(Done { cidr, adopted: true });
        }
        let error = match wanted {
            Wanted::Pool(_) => {
                Error::new(format!("Pool {cidr} already exists")).at(Pool::ATTR.cidr)
            }
            _ => Error::new(format!(
                "The name {:?} is already held by {}",
                meta.name,
                list(&earlier)
            ))
            .at(Allocation::ATTR.name),
        };
        Err(error.hint(if made_here {
            "Another resource in this run has just made it. Change one of the two.".to_owned()
        } else {
            format!(
                "If it is this resource's, left by a run that was killed, import it with the ID {cidr} \
                 or run once with adopt_existing (IPAM_ADOPT_EXISTING=true). Otherwise choose another."
            )
        }))
    }

    /// Only a pool's CIDR or an allocation's name can tell that a request was served before.
    fn earlier_attempts(&self, wanted: Wanted, name: &str) -> Vec<Cidr> {
        match wanted {
            Wanted::Pool(cidr) => self
                .block(cidr)
                .filter(|b| b.parent.is_none())
                .map(|b| b.cidr)
                .into_iter()
                .collect(),
            Wanted::Pinned { pool, cidr } => {
                self.named(pool, name).filter(|held| *held == cidr).collect()
            }
            Wanted::BestFit { pool, size } => {
                self.named(pool, name).filter(|held| held.size() == size).collect()
            }
        }
    }

    fn take(&mut self, wanted: Wanted, meta: Meta) -> Result<Cidr> {
        wanted.check()?;
        let (cidr, parent) = match wanted {
            Wanted::Pool(cidr) => {
                let cure = "Pools cannot overlap. To divide a block, give its `id` as the `pool_id` of allocations.";
                self.expect_free(None, cidr)
                    .map_err(|error| error.hint(cure).at(Pool::ATTR.cidr))?;
                (cidr, None)
            }
            Wanted::Pinned { pool, cidr } => {
                self.expect_parent(pool)?;
                let cure = "Pin a free block, or import this one by its CIDR if it is this resource's. If an \
                            automatic allocation took it, make that one wait for this with depends_on.";
                let refuse = |error: Error| error.hint(cure).at(Allocation::ATTR.cidr);
                self.expect_free(Some(pool), cidr).map_err(refuse)?;
                (cidr, Some(pool))
            }
            Wanted::BestFit { pool, size } => {
                self.expect_parent(pool)?;
                (self.best_fit(pool, size)?, Some(pool))
            }
        };
        self.insert(Block { cidr, parent, meta });
        Ok(cidr)
    }

    fn best_fit(&mut self, pool: Cidr, size: u8) -> Result<Cidr> {
        self.with_free_space(pool, |free| {
            free.best_fit(size).ok_or_else(|| {
                let largest: Vec<Cidr> = free.largest_first().collect();
                let room = match largest.as_slice() {
                    [] => "The pool is full.".to_owned(),
                    blocks => format!("Its largest free blocks are {}.", list(blocks)),
                };
                Error::new(format!("Pool {pool} has no free /{size}"))
                    .hint(format!(
                        "{room} Ask for a smaller block, release some, or use another pool."
                    ))
                    .at(Allocation::ATTR.size)
            })
        })
    }

    fn expect_parent(&self, pool: Cidr) -> Result<()> {
        let error = match self.record(pool) {
            Some(record) if !record.has_leases() => return Ok(()),
            Some(_) => leases_error(pool),
            None => {
                let pools: Vec<Cidr> = self.children(None).collect();
                Error::new(format!("Pool {pool} is not in the store")).hint(format!(
                    "Create it with an ipam_pool and refer to its `id`, or check the provider's `file`. \
                     The store's pools: {}.",
                    list(&pools)
                ))
            }
        };
        Err(error.at(Allocation::ATTR.pool_id))
    }

    fn expect_free(&self, parent: Option<Cidr>, cidr: Cidr) -> Result<()> {
        let Some(holder) = self.obstacle(parent, cidr) else { return Ok(()) };
        let name = self.block(holder).map(|held| &held.meta.name).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" by {name:?}")).unwrap_or_default();
        Err(Error::new(format!("{cidr} overlaps {holder}, which is already held{name}")))
    }

    fn describe(&mut self, block: Block) -> Result<Cidr> {
        if !matches!(self.standing(&block), Standing::Ours(_)) {
            let error =
                Error::new(format!("The store no longer holds {} for this resource", block.cidr));
            return Err(error.hint("It changed after the plan was made. Plan again."));
        }
        self.set_meta(block.cidr, block.meta);
        Ok(block.cidr)
    }

    fn release(&mut self, block: &Block) -> Result<Cidr> {
        let cidr = block.cidr;
        if matches!(self.standing(block), Standing::Ours(_)) {
            let children: Vec<Cidr> = self.children(Some(cidr)).collect();
            if !children.is_empty() {
                return Err(Error::new(format!("{cidr} still holds allocations: {}", list(&children))).hint(
                    "Destroy them first, in whichever workspace has them. One that no state holds can be \
                     imported by its CIDR and then destroyed.",
                ));
            }
            if self.record(cidr).is_some_and(super::Record::has_leases) {
                return Err(leases_error(cidr));
            }
            self.remove(cidr);
        }
        Ok(cidr)
    }
}

fn leases_error(cidr: Cidr) -> Error {
    Error::new(format!("{cidr} has single addresses leased by go-ipam"))
        .hint("It can be neither divided nor released until they are released with go-ipam.")
}

fn list(blocks: &[Cidr]) -> String {
    let shown = blocks.iter().take(LISTED).map(Cidr::to_string).collect::<Vec<_>>().join(", ");
    match blocks.len() {
        0 => "none".to_owned(),
        1..=LISTED => shown,
        count => format!("{shown} and {} more", count - LISTED),
    }
}
