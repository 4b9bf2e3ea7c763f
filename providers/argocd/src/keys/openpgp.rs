//! The names in an armored OpenPGP public key (RFC 9580). No signature is checked: Argo CD gives
//! the key to GnuPG for that.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::{Error, Result, bail};

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const PUBLIC_KEY: u8 = 6;
const USER_ID: u8 = 13;
/// GnuPG's names for curves, by their object identifiers in hex.
const CURVES: [(&str, &str); 9] = [
    ("2b06010401da470f01", "ed25519"),
    ("2b6571", "ed448"),
    ("2a8648ce3d030107", "nistp256"),
    ("2b81040022", "nistp384"),
    ("2b81040023", "nistp521"),
    ("2b8104000a", "secp256k1"),
    ("2b2403030208010107", "brainpoolP256r1"),
    ("2b240303020801010b", "brainpoolP384r1"),
    ("2b240303020801010d", "brainpoolP512r1"),
];

#[derive(Debug, Default)]
pub struct Key {
    pub id: String,
    pub fingerprint: String,
    pub owner: String,
    pub algorithm: String,
    /// All packets in hex, which is the same however they are armored.
    pub content: String,
}

pub fn parse(armored: &str) -> Result<Key> {
    let unreadable = || {
        Error::new(format!("expected a whole OpenPGP public key, from {BEGIN}"))
            .hint("Export it with `gpg --armor --export KEY_ID`.")
    };
    let bytes = dearmor(armored).ok_or_else(unreadable)?;
    let packets = packets(&bytes).ok_or_else(unreadable)?;
    let with_tag = |tag| packets.iter().filter(move |it| it.0 == tag).map(|(_, body)| *body);
    let count = with_tag(PUBLIC_KEY).count().max(armored.matches(BEGIN).count());
    if count > 1 {
        bail!("expected one key, but found {count}; give each a resource of its own");
    }
    let key = with_tag(PUBLIC_KEY).next().and_then(public_key).ok_or_else(unreadable)?;
    let owner = String::from_utf8_lossy(with_tag(USER_ID).next().unwrap_or_default()).into_owned();
    Ok(Key { owner, content: hex::encode(&bytes), ..key })
}

fn dearmor(armored: &str) -> Option<Vec<u8>> {
    let (body, _) = armored.split_once(BEGIN)?.1.split_once("-----END PGP")?;
    // Headers have a colon, and the checksum starts with `=`.
    let is_data = |line: &&str| {
        let is_checksum = line.len() == 5 && line.starts_with('=');
        !line.contains(':') && !is_checksum
    };
    STANDARD.decode(body.lines().map(str::trim).filter(is_data).collect::<String>()).ok()
}

fn number(bytes: &mut &[u8], length: usize) -> Option<usize> {
    Some(bytes.split_off(..length)?.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

/// The tag and the body of each packet.
fn packets(mut bytes: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let mut packets = Vec::new();
    while let Some(&header) = bytes.split_off_first() {
        let (tag, length) = match header >> 6 {
            0b10 => (header >> 2 & 0x0f, number(&mut bytes, 1 << (header & 3))?),
            0b11 => match number(&mut bytes, 1)? {
                short @ ..192 => (header & 0x3f, short),
                high @ 192..224 => {
                    (header & 0x3f, ((high - 192) << 8) + number(&mut bytes, 1)? + 192)
                }
                255 => (header & 0x3f, number(&mut bytes, 4)?),
                _ => return None,
            },
            _ => return None,
        };
        packets.push((tag, bytes.split_off(..length)?));
    }
    Some(packets)
}

fn public_key(body: &[u8]) -> Option<Key> {
    let (&[version, _, _, _, _, algorithm], rest) = body.split_first_chunk()?;
    let length = u32::try_from(body.len()).ok()?.to_be_bytes();
    let (fingerprint, id, mut material) = match version {
        4 => {
            let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, &[&[0x99], &length[2..], body].concat());
            (hash, 24..40, rest)
        }
        5 | 6 => {
            let hash = digest(&SHA256, &[&[0x95 + version], &length[..], body].concat());
            (hash, 0..16, rest.get(4..)?)
        }
        _ => return None,
    };
    let algorithm = match algorithm {
        1..=3 => format!("rsa{}", number(&mut material, 2)?),
        17 => format!("dsa{}", number(&mut material, 2)?),
        19 | 22 => {
            let length = number(&mut material, 1)?;
            let curve = hex::encode(material.get(..length)?);
            CURVES.iter().find(|(oid, _)| *oid == curve).map_or("unknown", |it| it.1).to_owned()
        }
        27 => "ed25519".to_owned(),
        28 => "ed448".to_owned(),
        _ => "unknown".to_owned(),
    };
    let fingerprint = hex::encode_upper(fingerprint);
    Some(Key { id: fingerprint.get(id)?.to_owned(), fingerprint, algorithm, ..Key::default() })
}

#[cfg(test)]
mod tests;
