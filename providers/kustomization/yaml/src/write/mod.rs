//! From a tree to text.

mod json;
mod scalar;
mod shape;
mod v2;
mod v3;

pub(crate) use json::json_string;
pub use json::{write_json, write_json_indented};
pub(crate) use scalar::ESCAPES;
pub(crate) use shape::Shape;
pub use v2::write_yaml;
pub(crate) use v3::tag_name;
pub use v3::write_v3;

use crate::{Result, limits};

/// A longer key, in bytes, is written after a `?`.
const MAX_SIMPLE_KEY: usize = 128;

fn pad(out: &mut String, mut width: usize) {
    const SPACES: &str = "                                                                ";
    if limits::is_full(out) {
        return;
    }
    while width > SPACES.len() {
        out.push_str(SPACES);
        width -= SPACES.len();
    }
    out.push_str(SPACES.get(..width).unwrap_or_default());
}

/// Starts a new line, unless a block scalar or comment has just done so.
fn end_line(out: &mut String) {
    if !out.ends_with(shape::is_break) {
        out.push('\n');
    }
}

/// Appends all of something or, on an error, none of it.
fn atomically(out: &mut String, write: impl FnOnce(&mut String) -> Result<()>) -> Result<()> {
    let length = out.len();
    let written = write(out).and_then(|()| limits::check_output(out, 0));
    written.inspect_err(|_| out.truncate(length))
}
