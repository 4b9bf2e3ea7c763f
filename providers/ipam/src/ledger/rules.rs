//! What may be taken, changed and released, and by whom. A refusal changes nothing.

use std::collections::HashSet;

use super::refusal::{Refusal, Result};
use super::{Block, Change, Done, Ledger, Meta, Request, Source, Wanted};
use crate::cidr::Cidr;

/// How many blocks an error lists.
const LISTED: usize = 8;

/// What the store says of a block that a state holds.
pub enum Ownership {
    /// It is held with the state's claim or with none; this is its record.
    Ours(Meta),
    /// It is held under another claim; this is its record.
    Claimed(Meta),
    Missing,
}

impl Ledger {
    pub fn ownership(&self, block: &Block) -> Ownership {
        let same_kind = |held: &&Block| held.parent.is_some() == block.parent.is_some();
        match self.block(block.cidr).filter(same_kind).map(|held| held.meta.clone()) {
            Some(meta) if block.meta.owns(&meta.claim) => Ownership::Ours(meta),
            Some(meta) => Ownership::Claimed(meta),
            None => Ownership::Missing,
        }
    }

    /// Whether `cidr` touches any stored block. If not, this may be the wrong store altogether.
    pub fn knows_range(&self, cidr: Cidr) -> bool {
        self.entries.values().any(|held| held.record.block.cidr.overlaps(cidr))
    }

    /// `own_claims` are those that this process made; such a block is never adopted.
    pub fn apply(&mut self, change: Change, own_claims: &mut HashSet<String>) -> Result<Done> {
        let cidr = match change {
            Change::Create(request) => {
                let claim = request.meta.claim.clone();
                let done = self.create(request, own_claims)?;
                own_claims.insert(claim);
                return Ok(done);
            }
            Change::Describe(block) => self.describe(block)?,
            Change::Release(block) => self.release(&block)?,
            Change::Restore(block) => self.restore(block)?,
            Change::Widen { from, to } => self.widen(from, to)?,
        };
        Ok(Done::of(cidr))
    }

    /// Makes the release of a claimed block safe to repeat. By the second time, go-ipam may have
    /// taken the freed block, and its record without a claim would pass for ours.
    pub fn make_repeatable(&self, change: &mut Change) {
        if let Change::Release(block) = change
            && matches!(self.ownership(block), Ownership::Ours(stored) if !stored.claim.is_empty())
        {
            block.meta.claim = block.meta.unconfirmed_claim();
        }
    }

    /// Like [`apply`](Self::apply), for a change that may have been committed already. A create
    /// is found by its claim; a [repeatable](Self::make_repeatable) change does nothing twice.
    pub fn replay(&mut self, change: Change, own_claims: &mut HashSet<String>) -> Result<Done> {
        if let Change::Create(Request { meta: Meta { claim, .. }, .. }) = &change
            && !claim.is_empty()
            && let Some(held) =
                self.entries.values().find(|held| held.record.block.meta.claim == *claim)
        {
            own_claims.insert(claim.clone());
            return Ok(Done::of(held.record.block.cidr));
        }
        self.apply(change, own_claims)
    }

    fn create(&mut self, request: Request, own_claims: &HashSet<String>) -> Result<Done> {
        if let Wanted::Pool(cidr) = request.wanted
            && self.block(cidr).is_some_and(|held| held.parent.is_some())
        {
            return Ok(Done { nested: true, ..Done::of(cidr) });
        }
        match self.existing_block(&request, own_claims)? {
            Some(done) => {
                self.set_meta(done.cidr, request.meta);
                Ok(done)
            }
            None => self.take(&request.wanted, request.meta).map(Done::of),
        }
    }

    /// The block that `request` would take over. It fails if there is one that it may not.
    pub fn existing_block(
        &self,
        request: &Request,
        own_claims: &HashSet<String>,
    ) -> Result<Option<Done>> {
        let Request { wanted, meta, adopt } = request;
        let earlier = self.earlier_attempts(wanted, &meta.name);
        let Some(Block { cidr, meta: held, .. }) = earlier.first().and_then(|it| self.block(*it))
        else {
            return Ok(None);
        };
        let source = match held.owner.as_str() {
            "" => Source::NoOwner,
            owner if owner == meta.owner => Source::EarlierRun,
            _ => Source::AnotherOwner,
        };
        let made_here = own_claims.contains(&held.claim);
        if (*adopt || source == Source::EarlierRun) && !made_here && earlier.len() == 1 {
            return Ok(Some(Done { source, ..Done::of(*cidr) }));
        }
        Err(match wanted {
            Wanted::Pool(_) => Refusal::PoolExists { cidr: *cidr, made_here },
            _ => Refusal::NameHeld {
                name: meta.name.clone(),
                first: *cidr,
                holders: earlier,
                made_here,
            },
        })
    }

    /// Only a pool's CIDR or an allocation's name can tell that a request was served before.
    fn earlier_attempts(&self, wanted: &Wanted, name: &str) -> Vec<Cidr> {
        let is_met = |held: &Cidr| wanted.is_met_by(*held);
        match wanted.parent() {
            Some(pool) => self.named(pool, name).filter(is_met).collect(),
            None => self.children(None).filter(is_met).collect(),
        }
    }

    fn take(&mut self, wanted: &Wanted, meta: Meta) -> Result<Cidr> {
        let cidr = self.place(wanted)?;
        self.insert(Block { cidr, parent: wanted.parent(), meta });
        Ok(cidr)
    }

    fn restore(&mut self, block: Block) -> Result<Cidr> {
        if matches!(self.ownership(&block), Ownership::Ours(_)) {
            return Ok(block.cidr);
        }
        let wanted = match block.parent {
            Some(pool) => Wanted::Pinned { pool, cidr: block.cidr },
            None => Wanted::Pool(block.cidr),
        };
        self.take(&wanted, block.meta)
    }

    fn describe(&mut self, block: Block) -> Result<Cidr> {
        if !matches!(self.ownership(&block), Ownership::Ours(_)) {
            return Err(Refusal::Lost(block.cidr));
        }
        self.set_meta(block.cidr, block.meta);
        Ok(block.cidr)
    }

    fn release(&mut self, block: &Block) -> Result<Cidr> {
        let cidr = block.cidr;
        if matches!(self.ownership(block), Ownership::Ours(_)) {
            let children: Vec<Cidr> = self.children(Some(cidr)).collect();
            if !children.is_empty() {
                return Err(Refusal::NotEmpty { cidr, children });
            }
            if self.record(cidr).is_some_and(super::Record::has_leases) {
                return Err(Refusal::Leased(cidr));
            }
            self.remove(cidr);
            let claim = block.meta.confirmed_claim();
            // Anything else was not made by this provider, and could break a line of the record.
            if !claim.is_empty() && claim.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                self.released.push(claim);
            }
        }
        Ok(cidr)
    }
}

/// The first few blocks, for a message.
pub fn list(blocks: &[Cidr]) -> String {
    let shown = blocks.iter().take(LISTED).map(Cidr::to_string).collect::<Vec<_>>().join(", ");
    match blocks.len() {
        0 => "none".to_owned(),
        1..=LISTED => shown,
        count => format!("{shown} and {} more", count - LISTED),
    }
}
