//! The mark that an object carries from its create request on.

use std::fmt;

use aws_lc_rs::digest::{SHA256, digest};

use crate::Result;
use crate::text::random_hex;

const OWNER_DIGITS: usize = 16;
const CLAIM_DIGITS: usize = 32;

/// One Terraform state, as a hash that tells nothing about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u64);

/// Whose an object is: its [`Owner`], and a random claim that tells one resource of that owner
/// from the others. As text it is 16 and 32 hex digits, joined by `-`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    owner: Owner,
    claim: String,
}

impl Owner {
    /// The same parts give the same owner in every release.
    pub(crate) fn of(parts: &[impl AsRef<str>]) -> Self {
        let framed = parts.iter().map(|part| format!("{}:{}", part.as_ref().len(), part.as_ref()));
        let hash = digest(&SHA256, framed.collect::<String>().as_bytes());
        Self(hash.as_ref().iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }
}

impl Stamp {
    /// The length of its text.
    pub const LENGTH: usize = OWNER_DIGITS + 1 + CLAIM_DIGITS;

    pub(crate) fn new(owner: Owner) -> Result<Self> {
        Ok(Self { owner, claim: random_hex(CLAIM_DIGITS / 2)? })
    }

    /// `None` for any text that is not a stamp.
    pub fn parse(text: &str) -> Option<Self> {
        let (owner, claim) = text.split_once('-')?;
        let is_hex = |part: &str, digits| {
            part.len() == digits && part.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        if !is_hex(owner, OWNER_DIGITS) || !is_hex(claim, CLAIM_DIGITS) {
            return None;
        }
        Some(Self { owner: Owner(u64::from_str_radix(owner, 16).ok()?), claim: claim.to_owned() })
    }

    /// The state that made the object.
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// The random part.
    pub fn claim(&self) -> &str {
        &self.claim
    }

    pub(crate) fn handed_to(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0OWNER_DIGITS$x}", self.0)
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.owner, self.claim)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_reads_back_and_nothing_else_reads_as_one() {
        let stamp = Stamp::new(Owner(7)).unwrap();
        assert_eq!(Stamp::parse(&stamp.to_string()), Some(stamp.clone()));
        let uuid = "0b9f3c52-5d0e-4c55-9a41-6f1d2f7f8a10";
        for other in [
            "",
            "-",
            stamp.claim(),
            uuid,
            &format!("{stamp}0"),
            &format!("+{}", &stamp.to_string()[1..]),
        ] {
            assert_eq!(Stamp::parse(other), None, "{other}");
        }
    }

    /// The expected value is that of `printf 4:name4:prod | sha256sum`.
    #[test]
    fn the_hash_is_fixed_and_keeps_its_parts_apart() {
        assert_eq!(Owner::of(&["name", "prod"]).to_string(), "9a07abedaca4f160");
        assert_ne!(Owner::of(&["ab", "c"]), Owner::of(&["a", "bc"]));
    }
}
