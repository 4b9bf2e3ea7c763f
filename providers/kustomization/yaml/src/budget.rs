//! One allowance of bytes for everything that a build reads and makes.

use std::cell::Cell;

use crate::parse::Reader;
use crate::{Dialect, Error, MAX_DEPTH, Node, Result};

/// What a new [`Budget`] holds.
pub const BUDGET_BYTES: usize = 512 << 20;

/// What a value or a key costs, besides its text. This is about what it takes in memory.
pub const NODE_BYTES: usize = 64;

/// The bytes that may still be spent. Nothing is ever given back, so it bounds time as well as
/// memory. The functions that read without one use a new budget for each input.
#[derive(Debug)]
pub struct Budget {
    left: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { left: Cell::new(BUDGET_BYTES) }
    }
}

impl Budget {
    /// The bytes that are left.
    pub fn left(&self) -> usize {
        self.left.get()
    }

    /// Takes `bytes`, or fails and leaves nothing.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.left.get().checked_sub(bytes);
        self.left.set(left.unwrap_or(0));
        match left {
            Some(_) => Ok(()),
            None => Err(exhausted(0)),
        }
    }

    /// Pays for a copy of `node` that is put `depth` levels below a root.
    pub fn spend_on_copy(&self, node: &Node, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            let message = format!("the result is nested more than {MAX_DEPTH} levels deep");
            return Err(Error::at(0, message));
        }
        self.spend(NODE_BYTES + node.text().len())?;
        for item in node.items() {
            self.spend_on_copy(item, depth + 1)?;
        }
        for entry in node.entries() {
            self.spend(NODE_BYTES + entry.key.len())?;
            self.spend_on_copy(&entry.value, depth + 1)?;
        }
        Ok(())
    }

    /// Pays for the text of `input`, and for each node that `read` makes of it.
    pub(crate) fn read<T>(
        &self,
        input: &[u8],
        dialect: Dialect,
        read: impl FnOnce(&mut Reader) -> Result<T>,
    ) -> Result<T> {
        crate::limits::check_size(input)?;
        self.spend(input.len())?;
        let mut reader = Reader::new(dialect);
        reader.allowance = self.left();
        let result = read(&mut reader);
        self.left.set(reader.allowance);
        result
    }
}

#[cold]
pub(crate) fn exhausted(line: u32) -> Error {
    let message = format!(
        "the build has grown past its limit of {} MiB; look for bases, aliases or patches that \
         multiply, or split it",
        BUDGET_BYTES >> 20
    );
    Error::at(line, message)
}
