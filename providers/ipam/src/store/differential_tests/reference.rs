//! The allocation rules at their most naive: one list, searched by brute force.
//!
//! It shares the ledger's requests and answers, and none of its arithmetic. Every block lies in
//! 10.0.0.0/24 or 2001:db8::/120, so an address is its last byte.

use std::net::IpAddr;

use crate::cidr::Cidr;
use crate::ledger::{Block, Change, Done, Meta, Request, Source, Wanted};

/// A refusal is a phrase that the real error must contain.
pub type Answer<T = Done> = Result<T, &'static str>;

pub const REFUSALS: [&str; 12] = [
    "already exists",
    "is already held by",
    "overlaps",
    "is not inside pool",
    "cannot hold a block",
    "cannot hold an address",
    "is not in the store",
    "has no free /",
    "has no free address",
    "no longer holds",
    "still holds allocations",
    "Cannot widen",
];

#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub is_v6: bool,
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn of(cidr: Cidr) -> Self {
        let (is_v6, start, bits) = match cidr.first() {
            IpAddr::V4(address) => (false, address.octets()[3], 32),
            IpAddr::V6(address) => (true, address.octets()[15], 128),
        };
        Self { is_v6, start: start.into(), len: 1 << (bits - cidr.size()) }
    }

    pub fn cidr(self) -> Cidr {
        let text = match self.is_v6 {
            true => format!("2001:db8::{:x}/{}", self.start, 128 - self.len.ilog2()),
            false => format!("10.0.0.{}/{}", self.start, 32 - self.len.ilog2()),
        };
        text.parse().unwrap()
    }

    /// The aligned span of `len` addresses that has this one's first.
    pub fn aligned(self, len: u32) -> Self {
        Self { start: self.start / len * len, len, ..self }
    }

    fn addresses(self) -> std::ops::Range<u32> {
        self.start..self.start + self.len
    }

    fn meets(self, other: Self) -> bool {
        self.is_v6 == other.is_v6 && self.addresses().any(|at| other.addresses().contains(&at))
    }

    fn is_inside(self, other: Self) -> bool {
        self.len < other.len && self.meets(other)
    }
}

#[derive(Default)]
pub struct Reference {
    pub held: Vec<Block>,
    /// The claims that each process has made.
    claims: [Vec<String>; 2],
}

fn require(condition: bool, refusal: &'static str) -> Answer<()> {
    if condition { Ok(()) } else { Err(refusal) }
}

fn done(cidr: Cidr) -> Done {
    Done { cidr, source: Source::New, nested: false }
}

impl Reference {
    pub fn apply(&mut self, process: usize, change: Change) -> Answer {
        match change {
            Change::Create(request) => {
                let claim = request.meta.claim.clone();
                self.create(process, request).inspect(|_| self.claims[process].push(claim))
            }
            Change::Describe(block) => {
                let at = self.own(&block).ok_or("no longer holds")?;
                self.held[at].meta = block.meta;
                Ok(done(block.cidr))
            }
            Change::Release(block) => {
                if let Some(at) = self.own(&block) {
                    require(self.under(Some(block.cidr)).is_empty(), "still holds allocations")?;
                    self.held.remove(at);
                }
                Ok(done(block.cidr))
            }
            Change::Restore(block) if self.own(&block).is_some() => Ok(done(block.cidr)),
            Change::Restore(Block { cidr, parent, meta }) => self.take(
                &parent.map_or(Wanted::Pool(cidr), |pool| Wanted::Pinned { pool, cidr }),
                meta,
            ),
            Change::Widen { from, to } => self.widen(from, to),
        }
    }

    fn own(&self, block: &Block) -> Option<usize> {
        self.held.iter().position(|held| {
            (held.cidr, held.parent.is_some(), &held.meta.claim)
                == (block.cidr, block.parent.is_some(), &block.meta.claim)
        })
    }

    fn under(&self, parent: Option<Cidr>) -> Vec<Span> {
        let children = self.held.iter().filter(|held| held.parent == parent);
        children.map(|held| Span::of(held.cidr)).collect()
    }

    fn create(&mut self, process: usize, Request { wanted, meta, adopt }: Request) -> Answer {
        let is_named = |held: &Block, pool| {
            held.parent == Some(pool) && !meta.name.is_empty() && held.meta.name == meta.name
        };
        let is_earlier = |held: &&mut Block| match wanted {
            Wanted::Pool(cidr) => held.cidr == cidr,
            Wanted::Pinned { pool, cidr } | Wanted::PinnedAddress { pool, cidr } => {
                is_named(held, pool) && held.cidr == cidr
            }
            Wanted::BestFit { pool, size, .. } => is_named(held, pool) && held.cidr.size() == size,
            Wanted::LowestAddress { pool, .. } => {
                is_named(held, pool) && Span::of(held.cidr).len == 1
            }
        };
        let is_pool = matches!(wanted, Wanted::Pool(_));
        let is_own = |held: &Block| !meta.owner.is_empty() && held.meta.owner == meta.owner;
        let may_take = |held: &Block| adopt || is_own(held);
        match self.held.iter_mut().filter(is_earlier).collect::<Vec<_>>().as_mut_slice() {
            [] => self.take(&wanted, meta),
            [held] if is_pool && held.parent.is_some() => {
                Ok(Done { nested: true, ..done(held.cidr) })
            }
            [held] if may_take(held) && !self.claims[process].contains(&held.meta.claim) => {
                let source = match &*held.meta.owner {
                    "" => Source::NoOwner,
                    _ if is_own(held) => Source::EarlierRun,
                    _ => Source::AnotherOwner,
                };
                held.meta = meta;
                Ok(Done { source, ..done(held.cidr) })
            }
            _ => Err(if is_pool { "already exists" } else { "is already held by" }),
        }
    }

    fn take(&mut self, wanted: &Wanted, meta: Meta) -> Answer {
        let (parent, span) = match *wanted {
            Wanted::Pool(cidr) => (None, unobstructed(cidr, &self.under(None))?),
            Wanted::Pinned { pool, cidr } => (Some(pool), self.pin(pool, cidr)?),
            Wanted::PinnedAddress { pool, cidr } => {
                require(Span::of(pool).len > 1, "cannot hold an address")?;
                (Some(pool), self.pin(pool, cidr)?)
            }
            Wanted::BestFit { pool, size, ref disallowed } => {
                (Some(pool), self.best_fit(pool, size, disallowed)?)
            }
            Wanted::LowestAddress { pool, ref disallowed } => {
                (Some(pool), self.lowest(pool, disallowed)?)
            }
        };
        self.held.push(Block { cidr: span.cidr(), parent, meta });
        Ok(done(span.cidr()))
    }

    fn unavailable(&self, pool: Cidr, disallowed: &[Cidr]) -> Answer<Vec<Span>> {
        require(self.held.iter().any(|held| held.cidr == pool), "is not in the store")?;
        Ok(disallowed.iter().copied().map(Span::of).chain(self.under(Some(pool))).collect())
    }

    fn pin(&self, pool: Cidr, cidr: Cidr) -> Answer<Span> {
        require(Span::of(cidr).is_inside(Span::of(pool)), "is not inside pool")?;
        unobstructed(cidr, &self.unavailable(pool, &[])?)
    }

    fn best_fit(&self, pool: Cidr, size: u8, disallowed: &[Cidr]) -> Answer<Span> {
        let whole = Span::of(pool);
        let halvings = u32::from(size.saturating_sub(pool.size()));
        require((1..=whole.len.ilog2()).contains(&halvings), "cannot hold a block")?;
        let len = whole.len >> halvings;
        let taken = self.unavailable(pool, disallowed)?;
        let is_free = |span: &Span| !taken.iter().any(|other| other.meets(*span));
        // The largest free aligned range around a candidate.
        let room = |span: &Span| {
            let around = (0..=whole.len.ilog2()).map(|bits| span.aligned(1 << bits));
            around.filter(is_free).map(|range| range.len).max()
        };
        let candidates =
            whole.addresses().step_by(len as usize).map(|start| Span { start, len, ..whole });
        candidates.filter(is_free).min_by_key(room).ok_or("has no free /")
    }

    fn lowest(&self, pool: Cidr, disallowed: &[Cidr]) -> Answer<Span> {
        let whole = Span::of(pool);
        require(whole.len > 1, "cannot hold an address")?;
        let taken = self.unavailable(pool, disallowed)?;
        let mut usable = whole.addresses();
        if whole.len > 2 {
            usable.start += 1;
            usable.end -= u32::from(!whole.is_v6);
        }
        let mut hosts = usable.map(|start| Span { start, len: 1, ..whole });
        hosts
            .find(|host| !taken.iter().any(|other| other.meets(*host)))
            .ok_or("has no free address")
    }

    fn widen(&mut self, from: Cidr, to: Block) -> Answer {
        let cidr = to.cidr;
        if let Some(at) = self.own(&to) {
            self.held[at] = to;
            return Ok(done(cidr));
        }
        let at = self.own(&Block { cidr: from, ..to.clone() }).ok_or("no longer holds")?;
        let covered = self.under(None).into_iter().filter(|pool| pool.meets(Span::of(cidr)));
        require(covered.count() == 1, "Cannot widen")?;
        self.held[at] = to;
        for child in self.held.iter_mut().filter(|held| held.parent == Some(from)) {
            child.parent = Some(cidr);
        }
        Ok(done(cidr))
    }
}

fn unobstructed(cidr: Cidr, taken: &[Span]) -> Answer<Span> {
    let span = Span::of(cidr);
    require(!taken.iter().any(|other| other.meets(span)), "overlaps").map(|()| span)
}
