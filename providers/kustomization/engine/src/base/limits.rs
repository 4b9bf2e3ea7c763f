//! Bounds on one build, far above anything real, so that input which multiplies itself ends soon.

use std::cell::Cell;

use interlock_goyaml::{MAX_DEPTH, Node};

use crate::base::error::{Result, fail};

/// How deep kustomizations may include one another.
pub const MAX_NESTED_BASES: usize = 64;
/// How many kustomizations one build may load, repeats included.
pub const MAX_KUSTOMIZATIONS: usize = 50_000;
/// How many objects one build may load or generate.
pub const MAX_OBJECTS: usize = 500_000;
/// How much replacements, vars and JSON patches may copy in one build.
pub const MAX_COPIED_BYTES: usize = 256 << 20;

/// What a build has used of its limits.
#[derive(Default)]
pub(crate) struct Budget {
    kustomizations: Cell<usize>,
    objects: Cell<usize>,
    copied: Cell<usize>,
}

fn exceeds(used: &Cell<usize>, more: usize, limit: usize) -> bool {
    used.set(used.get().saturating_add(more));
    used.get() > limit
}

impl Budget {
    pub fn kustomization(&self) -> Result<()> {
        if exceeds(&self.kustomizations, 1, MAX_KUSTOMIZATIONS) {
            fail!("the build loads more than {MAX_KUSTOMIZATIONS} kustomizations; split it");
        }
        Ok(())
    }

    pub fn objects(&self, count: usize) -> Result<()> {
        if exceeds(&self.objects, count, MAX_OBJECTS) {
            fail!("the build has more than {MAX_OBJECTS} objects; split it");
        }
        Ok(())
    }

    pub fn text(&self, bytes: usize) -> Result<()> {
        if exceeds(&self.copied, bytes, MAX_COPIED_BYTES) {
            fail!("the build copies more than {} MiB between fields", MAX_COPIED_BYTES >> 20);
        }
        Ok(())
    }

    /// Pays for putting `node` at `depth` levels below an object's root.
    pub fn tree(&self, node: &Node, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            fail!("the result is nested more than {MAX_DEPTH} levels deep");
        }
        self.text(size_of::<Node>() + node.text().len())?;
        let values = node.entries().iter().map(|entry| &entry.value);
        node.items().iter().chain(values).try_for_each(|child| self.tree(child, depth + 1))
    }
}
