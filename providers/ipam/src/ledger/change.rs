//! What can be asked of a ledger, and what it answers.

use super::refusal::{Refusal, Result};
use super::{Block, Meta};
use crate::cidr::Cidr;

#[derive(Clone)]
pub enum Change {
    Create(Request),
    /// Stores the name and description of a block that is ours.
    Describe(Block),
    /// Frees a block if it is ours. Anything else is a success that changes nothing.
    Release(Block),
    /// Holds exactly this block again.
    Restore(Block),
    /// Turns our pool `from` into the supernet `to`, with all that it holds.
    Widen {
        from: Cidr,
        to: Block,
    },
}

#[derive(Clone)]
pub struct Request {
    pub wanted: Wanted,
    pub meta: Meta,
    /// Whether to take over what was made for the same request by another owner, or by none.
    pub adopt: bool,
}

#[derive(Clone)]
pub enum Wanted {
    Pool(Cidr),
    Pinned { pool: Cidr, cidr: Cidr },
    BestFit { pool: Cidr, size: u8, disallowed: Vec<Cidr> },
    PinnedAddress { pool: Cidr, cidr: Cidr },
    LowestAddress { pool: Cidr, disallowed: Vec<Cidr> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Done {
    pub cidr: Cidr,
    pub source: Source,
    /// The pool that was asked for is an allocation, so nothing was stored.
    pub nested: bool,
}

/// Whose a block was before a create got it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    New,
    EarlierRun,
    NoOwner,
    AnotherOwner,
}

impl Done {
    pub(super) fn of(cidr: Cidr) -> Self {
        Self { cidr, source: Source::New, nested: false }
    }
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
    /// The block to take it from; `None` for a pool.
    pub(super) fn parent(&self) -> Option<Cidr> {
        match *self {
            Self::Pool(_) => None,
            Self::Pinned { pool, .. }
            | Self::BestFit { pool, .. }
            | Self::PinnedAddress { pool, .. }
            | Self::LowestAddress { pool, .. } => Some(pool),
        }
    }

    /// Whether `held` could be the answer to this request.
    pub(super) fn is_met_by(&self, held: Cidr) -> bool {
        match *self {
            Self::Pool(cidr) | Self::Pinned { cidr, .. } | Self::PinnedAddress { cidr, .. } => {
                held == cidr
            }
            Self::BestFit { size, .. } => held.size() == size,
            Self::LowestAddress { .. } => held.is_host(),
        }
    }

    /// Refuses what no store could give.
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::Pinned { pool, cidr } if !pool.encloses(cidr) => {
                Err(Refusal::BlockOutsidePool { pool, cidr })
            }
            Self::BestFit { pool, size, .. } if size <= pool.size() || size > pool.host_size() => {
                Err(Refusal::SizeOutOfRange { pool, size })
            }
            Self::PinnedAddress { pool, .. } | Self::LowestAddress { pool, .. }
                if pool.is_host() =>
            {
                Err(Refusal::IndivisiblePool(pool))
            }
            Self::PinnedAddress { pool, cidr } if !pool.encloses(cidr) => {
                Err(Refusal::AddressOutsidePool { pool, cidr })
            }
            _ => Ok(()),
        }
    }
}
