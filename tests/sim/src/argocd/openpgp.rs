//! What `gpg` tells the server about version 4 public keys. No signature is checked.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const END: &str = "-----END PGP PUBLIC KEY BLOCK-----";
const PUBLIC_KEY: u8 = 6;
const USER_ID: u8 = 13;

pub struct PublicKey {
    pub fingerprint: String,
    pub owner: String,
    pub algorithm: String,
    packets: Vec<u8>,
}

impl PublicKey {
    pub fn id(&self) -> &str {
        &self.fingerprint[24..]
    }

    /// The key alone, without the headers and line lengths that it came with.
    pub fn export(&self) -> String {
        let encoded = BASE64_STANDARD.encode(&self.packets);
        let lines = Vec::from_iter(encoded.as_bytes().chunks(64).map(String::from_utf8_lossy));
        let checksum = BASE64_STANDARD.encode(&crc24(&self.packets).to_be_bytes()[1..]);
        format!("{BEGIN}\n\n{}\n={checksum}\n{END}", lines.join("\n"))
    }
}

/// Every key in armoured text, unless there is none or the text is damaged.
pub fn import(text: &str) -> Option<Vec<PublicKey>> {
    let mut keys = Vec::new();
    for block in text.split(BEGIN).skip(1) {
        let lines = block.split_once(END)?.0.lines().map(str::trim);
        let data: String =
            lines.filter(|line| !line.contains(':') && !line.starts_with('=')).collect();
        let bytes = BASE64_STANDARD.decode(data).ok()?;
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let (tag, body, after) = packet(rest)?;
            if tag == PUBLIC_KEY {
                keys.push(primary(body)?);
            }
            let key = keys.last_mut()?;
            if tag == USER_ID && key.owner.is_empty() {
                key.owner = String::from_utf8_lossy(body).into_owned();
            }
            key.packets.extend(&rest[..rest.len() - after.len()]);
            rest = after;
        }
    }
    (!keys.is_empty()).then_some(keys)
}

/// The first packet's tag and body, and what follows it.
fn packet(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (&header, rest) = bytes.split_first()?;
    let (tag, (length, rest)) = if header & 0x40 == 0 {
        ((header >> 2) & 0x0f, number(rest, 1 << (header & 3))?)
    } else {
        let length = match rest.first()? {
            ..192 => number(rest, 1)?,
            192..224 => number(rest, 2).map(|(raw, rest)| (raw - (192 << 8) + 192, rest))?,
            _ => number(&rest[1..], 4)?,
        };
        (header & 0x3f, length)
    };
    let (body, after) = rest.split_at_checked(length)?;
    Some((tag, body, after))
}

fn number(bytes: &[u8], width: usize) -> Option<(usize, &[u8])> {
    let (digits, rest) = bytes.split_at_checked(width)?;
    Some((digits.iter().fold(0, |sum, &digit| (sum << 8) | usize::from(digit)), rest))
}

fn primary(body: &[u8]) -> Option<PublicKey> {
    let [4, _, _, _, _, algorithm, material @ ..] = body else { return None };
    let algorithm = match (algorithm, material) {
        (1..=3, _) => format!("rsa{}", number(material, 2)?.0),
        (17, _) => format!("dsa{}", number(material, 2)?.0),
        (19, [8, ..]) => "nistp256".to_owned(),
        (19, [5, _, _, _, _, 0x22, ..]) => "nistp384".to_owned(),
        (19, [5, _, _, _, _, 0x23, ..]) => "nistp521".to_owned(),
        (22, _) => "ed25519".to_owned(),
        _ => return None,
    };
    let hashed = [&[0x99][..], &u16::try_from(body.len()).ok()?.to_be_bytes(), body].concat();
    let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, &hashed);
    let fingerprint = hash.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
    Some(PublicKey { fingerprint, owner: String::new(), algorithm, packets: Vec::new() })
}

fn crc24(bytes: &[u8]) -> u32 {
    let mut crc = 0x00b7_04ce;
    for &byte in bytes {
        crc ^= u32::from(byte) << 16;
        for _ in 0..8 {
            crc <<= 1;
            if crc & 0x0100_0000 != 0 {
                crc ^= 0x0186_4cfb;
            }
        }
    }
    crc
}
