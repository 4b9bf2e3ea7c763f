//! One block's entry in the store, as go-ipam defines it, and our addition to it.

use std::collections::BTreeMap;

use interlock::Stamp;
use serde_json::value::RawValue;

use crate::cidr::Cidr;

/// Members that we do not know, kept as they were written.
pub type Extras = Vec<(String, Box<RawValue>)>;

/// Whose a block is and what it is for. An empty member is not stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meta {
    pub claim: String,
    /// The Terraform state that last wrote the block. Only the store has it.
    pub owner: String,
    pub name: String,
    pub description: String,
}

/// The suffix that a state's claim gets if the store never confirmed the create or the release.
const UNCONFIRMED: &str = "-unconfirmed";

impl Meta {
    pub fn stamp(&self) -> Option<Stamp> {
        Stamp::parse(&format!("{}-{}", self.owner, self.claim))
    }

    /// Whether the store may rightly lack the block, or have given it to another.
    pub fn is_in_doubt(&self) -> bool {
        self.claim.ends_with(UNCONFIRMED)
    }

    /// The claim as the store would have it.
    pub fn confirmed_claim(&self) -> String {
        self.claim.trim_end_matches(UNCONFIRMED).to_owned()
    }

    /// The claim, marked as in doubt.
    pub fn unconfirmed_claim(&self) -> String {
        self.confirmed_claim() + UNCONFIRMED
    }

    /// Whether a record with the claim `stored` belongs to this state.
    pub fn owns(&self, stored: &str) -> bool {
        if stored == self.claim {
            return true;
        }
        match self.claim.strip_suffix(UNCONFIRMED) {
            // We may never have held the block, so only our own claim proves that it is ours.
            Some(confirmed) => stored == confirmed,
            // We are known to have held the block. A record without a claim was made or rewritten
            // by a tool that keeps no claims, and is still ours.
            None => stored.is_empty(),
        }
    }
}

/// A block, as a state or the store has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub cidr: Cidr,
    /// `None` for a pool.
    pub parent: Option<Cidr>,
    pub meta: Meta,
}

#[derive(Clone)]
pub struct Record {
    pub block: Block,
    /// Direct children: `false` is held, and `true` was released.
    pub children: BTreeMap<String, bool>,
    /// Obsolete in go-ipam, and kept as read.
    pub child_prefix_length: i64,
    pub is_parent: bool,
    pub ips: BTreeMap<String, bool>,
    /// Counts the allocations and releases of children.
    pub version: i64,
    pub extras: Extras,
    pub meta_extras: Extras,
}

impl Record {
    pub fn new(block: Block) -> Self {
        let cidr = block.cidr;
        Self {
            block,
            children: BTreeMap::new(),
            child_prefix_length: 0,
            is_parent: false,
            ips: cidr.reserved().map(|address| (address.to_string(), true)).collect(),
            version: 0,
            extras: Vec::new(),
            meta_extras: Vec::new(),
        }
    }

    /// Whether go-ipam has leased single addresses here, beyond those that every record reserves.
    pub fn has_leases(&self) -> bool {
        self.ips.len() > if self.block.cidr.first().is_ipv4() { 2 } else { 1 }
    }

    pub(super) fn hold(&mut self, child: Cidr) {
        self.children.insert(child.to_string(), false);
        self.is_parent = true;
    }
}
