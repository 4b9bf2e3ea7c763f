//! Why the ledger refuses a change. `resources/` words it, and blames an attribute.

use crate::cidr::Cidr;

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Debug)]
pub enum Refusal {
    BlockOutsidePool {
        pool: Cidr,
        cidr: Cidr,
    },
    AddressOutsidePool {
        pool: Cidr,
        cidr: Cidr,
    },
    SizeOutOfRange {
        pool: Cidr,
        size: u8,
    },
    /// An address was asked of a pool that is one address itself.
    IndivisiblePool(Cidr),
    PoolOverlaps(Overlap),
    BlockOverlaps(Overlap),
    AddressOverlaps(Overlap),
    /// `largest` has the pool's free blocks, largest first.
    NoFreeBlock {
        pool: Cidr,
        size: u8,
        has_disallowed: bool,
        largest: Vec<Cidr>,
    },
    NoFreeAddress {
        pool: Cidr,
        has_disallowed: bool,
    },
    /// `pools` are those that the store has.
    NoSuchPool {
        pool: Cidr,
        pools: Vec<Cidr>,
    },
    /// go-ipam has leased single addresses of this block.
    Leased(Cidr),
    /// The pool of a request cannot give blocks, for the reason inside.
    UnusablePool(Box<Refusal>),
    /// `made_here` says that this process made it.
    PoolExists {
        cidr: Cidr,
        made_here: bool,
    },
    /// `holders` all have the name. `first` is the first of them, and `made_here` says that this
    /// process made it.
    NameHeld {
        name: String,
        first: Cidr,
        holders: Vec<Cidr>,
        made_here: bool,
    },
    /// The block is gone, or is held under another claim.
    Lost(Cidr),
    NotEmpty {
        cidr: Cidr,
        children: Vec<Cidr>,
    },
    NotASupernet {
        from: Cidr,
        to: Cidr,
    },
    NoRoomToWiden {
        from: Cidr,
        overlap: Overlap,
    },
}

/// A wanted block, and the held one in its way.
#[derive(Debug)]
pub struct Overlap {
    pub wanted: Cidr,
    pub holder: Cidr,
    /// The holder's name, which may be empty.
    pub name: String,
}
