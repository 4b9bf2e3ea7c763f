//! SSH host keys, as the third column of `known_hosts` has them.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

/// A comment may follow the key.
fn decode(key: &str) -> Option<Vec<u8>> {
    STANDARD.decode(key.split_whitespace().next()?).ok()
}

/// The type that the key itself names, such as `ssh-ed25519`.
pub fn key_type(key: &str) -> Option<String> {
    let bytes = decode(key)?;
    let (length, rest) = bytes.split_first_chunk()?;
    String::from_utf8(rest.get(..u32::from_be_bytes(*length) as usize)?.to_vec()).ok()
}

/// The fingerprint as `ssh-keygen -l` and Argo CD give it.
pub fn fingerprint(key: &str) -> Option<String> {
    Some(format!("SHA256:{}", STANDARD_NO_PAD.encode(digest(&SHA256, &decode(key)?))))
}
