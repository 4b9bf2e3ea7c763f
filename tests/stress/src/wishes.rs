//! What the configuration asks for, apart from any provider.

use fastrand::Rng;

/// A few resources that belong together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub number: usize,
    /// A new one replaces resources.
    pub generation: usize,
    /// A new one changes them in place.
    pub revision: usize,
}

impl Item {
    /// A name for this generation.
    pub fn name(&self, prefix: &str) -> String {
        format!("{prefix}-{}-{}", self.number, self.generation)
    }

    /// Text by which this revision is known at the service.
    pub fn stamp(&self) -> String {
        format!("rev{:04}", self.revision)
    }
}

pub struct Wishes {
    /// Each with whether the configuration has it.
    slots: Vec<(Item, bool)>,
}

impl Wishes {
    pub fn new(slots: usize, rng: &mut Rng) -> Self {
        let slot =
            |number| (Item { number, generation: 0, revision: 0 }, number == 0 || rng.u8(..4) > 0);
        Self { slots: (0..slots).map(slot).collect() }
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.slots.iter().filter(|(_, is_wanted)| *is_wanted).map(|(item, _)| item)
    }

    /// Adds, changes, replaces and removes at random.
    pub fn change(&mut self, rng: &mut Rng) {
        for (item, is_wanted) in &mut self.slots {
            match (rng.u8(..10), *is_wanted) {
                (0..6, false) => *is_wanted = true,
                (0..4, true) => item.revision += 1,
                (4..6, true) => item.generation += 1,
                (6..8, true) => *is_wanted = false,
                _ => {}
            }
        }
    }
}
