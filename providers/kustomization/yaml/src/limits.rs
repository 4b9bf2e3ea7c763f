//! Bounds on what is read, so that a hostile file costs little time, memory or stack.

use crate::{Error, Result};

/// The most bytes in one input.
pub const MAX_INPUT: usize = 256 << 20;

/// The most bytes that a writer lets its output grow to.
pub const MAX_OUTPUT: usize = 256 << 20;

/// The most levels of lists and maps in a tree, with aliases expanded. Writers enforce it too.
pub const MAX_DEPTH: usize = 256;

/// The most items in a list, or keys in a map, that is read. In YAML, the earlier ones of the lists
/// or maps around it count too. They lie in one block of memory, which is copied as it grows.
pub const MAX_MEMBERS: usize = 1_000_000;

/// The most that anchors and aliases may copy in one input: the text, plus 64 bytes for each
/// value and key.
pub const MAX_ALIAS_BYTES: usize = 64 << 20;

pub(crate) fn check_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_INPUT {
        let message = format!("the input is larger than {} MiB; split it", MAX_INPUT >> 20);
        return Err(Error::at(0, message));
    }
    Ok(())
}

pub(crate) fn check_depth(depth: usize, line: u32) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::at(line, format!("lists and maps nest more than {MAX_DEPTH} deep")));
    }
    Ok(())
}

#[inline]
pub(crate) fn check_members(count: usize, line: u32) -> Result<()> {
    if count > MAX_MEMBERS {
        return Err(too_many_members(line));
    }
    Ok(())
}

#[cold]
fn too_many_members(line: u32) -> Error {
    Error::at(line, format!("a list or map has more than {MAX_MEMBERS} members; split it"))
}

/// Indentation and escapes can multiply a text, so writers stop adding them once this is true.
pub(crate) fn is_full(out: &str) -> bool {
    out.len() > MAX_OUTPUT
}

pub(crate) fn check_output(out: &str, line: u32) -> Result<()> {
    if is_full(out) {
        let message =
            format!("the output is larger than {} MiB; split the build", MAX_OUTPUT >> 20);
        return Err(Error::at(line, message));
    }
    Ok(())
}
