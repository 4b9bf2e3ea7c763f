//! Text as people write it and editors save it.

pub use crate::secret::random_hex;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::{Result, ResultExt, bail, file};

/// An optional argument without the space round it, unless nothing is left.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// `text` without the space round it, or the byte order mark that `file()` keeps.
pub fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// The `N` parts of an id such as `project:role:id`. The last takes any further separators.
pub fn split<const N: usize>(text: &str, separator: char) -> Option<[&str; N]> {
    text.splitn(N, separator).collect::<Vec<_>>().try_into().ok()
}

/// Reads a text file of at most `limit` bytes as [`decode`] does. Errors name the file.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let text =
        read_bytes(path, limit, &mut bytes).map_err(Into::into).and_then(|()| decode(&bytes));
    text.context(format!("Cannot read {}", path.display()))
}

/// Replaces `bytes` with a file's content. A folder, pipe or device is refused, and so is a
/// file of more than `limit` bytes, before any of it is read.
pub fn read_bytes(path: &Path, limit: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let passes = |error: &io::Error| {
        error.kind() == io::ErrorKind::StaleNetworkFileHandle || file::is_busy(error)
    };
    file::retry(passes, || read_once(path, limit, bytes))
}

fn read_once(path: &Path, limit: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    // Checked before opening, since opening a pipe blocks.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let too_large = || {
        let message = format!("it is larger than the limit of {} MiB", limit.div_ceil(1 << 20));
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    if metadata.len() > limit {
        return Err(too_large());
    }
    bytes.clear();
    bytes.reserve(metadata.len() as usize + 1);
    File::open(path)?.take(limit.saturating_add(1)).read_to_end(bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(()) }
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. The mark is dropped and CRLF becomes LF.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(error) => {
                let line = 1 + rest[..error.valid_up_to()].iter().filter(|b| **b == b'\n').count();
                bail!("line {line} is not UTF-8; save the file as UTF-8");
            }
        },
    };
    Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd_byte) = bytes.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect() {
        Ok(text) if odd_byte.is_empty() => Ok(text),
        _ => bail!("it starts as UTF-16 but is not; save the file as UTF-8"),
    }
}

/// `bytes` as lower-case hex digits.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_read_alike() {
        let marked = "\u{feff}é\r\nb";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["é\nb".as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), "é\nb");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(decode(b"a\ncaf\xe9").unwrap_err().summary().starts_with("line 2 is not UTF-8"));
    }
}
