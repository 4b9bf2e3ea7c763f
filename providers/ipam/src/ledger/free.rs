//! The free space of one parent, as maximal aligned blocks.

use std::collections::BTreeSet;

use crate::cidr::Cidr;

/// A buddy allocator. Two free halves are always merged, so the set does not depend on the order
/// of the changes.
/// Taking or returning a block costs one look-up per prefix bit, whatever the parent's size.
#[derive(Clone)]
pub struct FreeSpace {
    parent: Cidr,
    /// By prefix length, then address.
    blocks: BTreeSet<(u8, Cidr)>,
}

impl FreeSpace {
    pub fn new(parent: Cidr, held: impl Iterator<Item = Cidr>) -> Self {
        let mut free = Self { parent, blocks: BTreeSet::from([(parent.size(), parent)]) };
        for block in held {
            free.remove(block);
        }
        free
    }

    /// The start of the smallest free block that is large enough; of several, the lowest.
    pub fn best_fit(&self, size: u8) -> Option<Cidr> {
        (self.parent.size()..=size).rev().find_map(|length| {
            let lowest = self.blocks.range((length, self.parent)..).next();
            lowest.filter(|(found, _)| *found == length)?.1.resized(size)
        })
    }

    pub fn lowest(&self) -> Option<Cidr> {
        self.largest_first().min()
    }

    /// Makes every address of `block` unavailable.
    pub fn remove(&mut self, block: Cidr) {
        let mut around = (self.parent.size()..=block.size()).filter_map(|size| block.resized(size));
        let Some(around) = around.find(|around| self.blocks.remove(&(around.size(), *around)))
        else {
            return self.blocks.retain(|(_, free)| !block.contains(*free));
        };
        let mut part = block;
        while let Some((whole, other_half)) = part.buddy()
            && part != around
        {
            self.blocks.insert((other_half.size(), other_half));
            part = whole;
        }
    }

    /// Returns a block that was removed.
    pub fn restore(&mut self, mut block: Cidr) {
        while let Some((whole, other_half)) = block.buddy()
            && self.blocks.remove(&(other_half.size(), other_half))
        {
            block = whole;
        }
        self.blocks.insert((block.size(), block));
    }

    pub fn largest_first(&self) -> impl Iterator<Item = Cidr> {
        self.blocks.iter().map(|(_, block)| *block)
    }
}
