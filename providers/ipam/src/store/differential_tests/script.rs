//! Random changes, most of which make sense for what is held when they are drawn.

use fastrand::Rng;

use super::reference::{Answer, Reference, Span};
use crate::cidr::Cidr;
use crate::ledger::{Block, Change, Meta, Request, Wanted};

pub struct Script {
    pub rng: Rng,
    pub reference: Reference,
    /// Blocks as states once had them, which may since have been released, adopted or widened.
    remembered: Vec<Block>,
}

impl Script {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), reference: Reference::default(), remembered: Vec::new() }
    }

    /// A change by `process` within one address family, and the answer that it must get.
    pub fn draw(&mut self, process: usize, is_v6: bool) -> (Change, Answer) {
        let change = self.change(is_v6);
        let answer = self.reference.apply(process, change.clone());
        let is_answer = |held: &&Block| answer.as_ref().is_ok_and(|done| done.cidr == held.cidr);
        self.remembered.extend(self.reference.held.iter().find(is_answer).cloned());
        (change, answer)
    }

    fn change(&mut self, is_v6: bool) -> Change {
        let everything = Span { is_v6, start: 0, len: 256 };
        let pool = self.block(is_v6, |block| block.parent.is_none());
        let (Some(pool), Some(block)) = (pool, self.block(is_v6, |_| true)) else {
            let cidr = self.part(everything, 3..6);
            return self.create(Wanted::Pool(cidr));
        };
        let parent = if self.rng.bool() { pool.cidr } else { block.cidr };
        let within = if self.rng.u8(..12) == 0 { everything } else { Span::of(parent) };
        let size = parent.size() + self.rng.u8(..5);
        let disallowed = (0..self.rng.u8(..3)).map(|_| self.part(within, 0..6)).collect();
        let wanted = match self.rng.u8(..100) {
            0..2 => Wanted::Pool(self.part(everything, 1..6)),
            2..6 => Wanted::Pool(parent),
            6..18 => Wanted::BestFit { pool: parent, size, disallowed: vec![] },
            18..30 => Wanted::BestFit { pool: parent, size, disallowed },
            30..38 => Wanted::Pinned { pool: parent, cidr: self.part(within, 0..4) },
            38..44 => Wanted::PinnedAddress { pool: parent, cidr: self.part(within, 0..1) },
            44..56 => Wanted::LowestAddress { pool: parent, disallowed },
            56..64 => {
                return Change::Describe(Block { meta: self.meta(block.meta.claim), ..block });
            }
            64..70 => return Change::Restore(block),
            70..74 if Span::of(pool.cidr).len < everything.len => {
                let span = Span::of(pool.cidr);
                let cidr = span.aligned((span.len << self.rng.u8(1..3)).min(everything.len)).cidr();
                let to = Block { cidr, parent: None, meta: self.meta(pool.meta.claim) };
                return Change::Widen { from: pool.cidr, to };
            }
            _ => return Change::Release(block),
        };
        self.create(wanted)
    }

    fn block(&mut self, is_v6: bool, suits: fn(&Block) -> bool) -> Option<Block> {
        let blocks = if self.rng.u8(..6) == 0 { &self.remembered } else { &self.reference.held };
        let suitable =
            blocks.iter().filter(|block| Span::of(block.cidr).is_v6 == is_v6 && suits(block));
        self.rng.choice(suitable.collect::<Vec<_>>()).cloned()
    }

    /// A block with this many host bits around some address of `whole`.
    fn part(&mut self, whole: Span, bits: std::ops::Range<u8>) -> Cidr {
        let start = whole.start + self.rng.u32(..whole.len);
        Span { start, ..whole }.aligned(1 << self.rng.u8(bits)).cidr()
    }

    fn create(&mut self, wanted: Wanted) -> Change {
        let claim = format!("{:032x}", self.rng.u128(..));
        Change::Create(Request { wanted, meta: self.meta(claim), adopt: self.rng.u8(..3) == 0 })
    }

    fn meta(&mut self, claim: String) -> Meta {
        const TEXTS: [&str; 5] = ["", "", "office", "it's \"{a,b}\" \\ $1", "é\n🌐"];
        let owner = ["", "a", "b", "c"][self.rng.usize(..4)].to_owned();
        let mut text = || TEXTS[self.rng.usize(..TEXTS.len())].to_owned();
        Meta { claim, owner, name: text(), description: text() }
    }
}
