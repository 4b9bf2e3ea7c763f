//! A block of addresses.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use interlock::{Error, Result};
use ipnet::IpNet;

/// A CIDR with its host bits cleared. Blocks sort by address, then larger first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cidr(IpNet);

impl Cidr {
    /// The block of this address alone.
    pub fn host(address: IpAddr) -> Self {
        Self(address.into())
    }

    /// Reads an address that has no prefix length.
    pub fn parse_address(text: &str) -> Result<Self> {
        text.parse().map(Self::host).map_err(|_| {
            Error::new(format!("{text:?} is not an address"))
                .hint("Write one without a prefix length, such as \"10.0.1.5\" or \"2001:db8::5\".")
        })
    }

    pub fn is_host(self) -> bool {
        self.size() == self.host_size()
    }

    /// The network's own address, and in IPv4 its broadcast address.
    pub fn reserved(self) -> impl Iterator<Item = IpAddr> {
        [Some(self.first()), Some(self.last()).filter(IpAddr::is_ipv4)].into_iter().flatten()
    }

    /// The prefix length.
    pub fn size(self) -> u8 {
        self.0.prefix_len()
    }

    /// The prefix length of one address in this family.
    pub fn host_size(self) -> u8 {
        self.0.max_prefix_len()
    }

    pub fn first(self) -> IpAddr {
        self.0.network()
    }

    pub fn last(self) -> IpAddr {
        self.0.broadcast()
    }

    pub fn contains(self, other: Self) -> bool {
        self.0.contains(&other.0)
    }

    /// Whether `other` could be a child of this block.
    pub fn encloses(self, other: Self) -> bool {
        self.contains(other) && self != other
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// The block of prefix length `size` that holds this one's first address.
    pub fn resized(self, size: u8) -> Option<Self> {
        Self::around(self.first(), size)
    }

    /// The block of twice the size that this is a half of, and the other half.
    pub fn buddy(self) -> Option<(Self, Self)> {
        let whole = self.resized(self.size().checked_sub(1)?)?;
        let far_end = if whole.first() == self.first() { whole.last() } else { whole.first() };
        Some((whole, Self::around(far_end, self.size())?))
    }

    fn around(address: IpAddr, size: u8) -> Option<Self> {
        IpNet::new(address, size).ok().map(|net| Self(net.trunc()))
    }
}

impl FromStr for Cidr {
    type Err = Error;

    /// Leading zeros are refused, since some tools read them as octal.
    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(address, digits)| {
            let size = digits.parse().ok().filter(|size: &u8| size.to_string() == digits)?;
            Self::around(address.parse().ok()?, size)
        });
        parsed.ok_or_else(|| {
            Error::new(format!("{text:?} is not a CIDR")).hint(
                "Write an address and a prefix length, such as \"10.0.0.0/16\" or \
                 \"2001:db8::/48\".",
            )
        })
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub fn check(text: &str) -> Result<()> {
    text.parse::<Cidr>().map(drop)
}

/// Makes `10.0.0.5/16` and `10.0.0.0/16` one value.
pub fn canonical(text: &str) -> Option<String> {
    text.parse::<Cidr>().ok().map(|cidr| cidr.to_string())
}

pub fn parse_each<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Vec<Cidr>> {
    texts.into_iter().map(|text| text.parse()).collect()
}

pub fn check_each(texts: &BTreeSet<String>) -> Result<()> {
    parse_each(texts).map(drop)
}

pub fn check_address(text: &str) -> Result<()> {
    Cidr::parse_address(text).map(drop)
}

/// Makes `2001:DB8:0::5` and `2001:db8::5` one value.
pub fn canonical_address(text: &str) -> Option<String> {
    Cidr::parse_address(text).ok().map(|host| host.first().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_become_canonical() {
        assert_eq!(canonical("10.0.0.5/16").unwrap(), "10.0.0.0/16");
        assert_eq!(canonical("3FFF:0::/20").unwrap(), "3fff::/20");
        assert_eq!(canonical("255.255.255.255/0").unwrap(), "0.0.0.0/0");
    }

    #[test]
    fn near_misses_are_refused() {
        let texts = ["", "10.0.0.0", "10.0.0/8", "10.0.0.0/33", "010.0.0.0/8", "10.0.0.0/08"];
        for text in texts.into_iter().chain(["10.0.0.0/+8", " 10.0.0.0/8", "::/129", "fe80::%1/64"])
        {
            assert_eq!(canonical(text), None, "{text}");
        }
    }
}
