//! The annotation in which an object keeps the manifest that was last applied to it.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use interlock::ownership::STAMP_KEY;
use interlock::{Error, Result, Stamp};
use serde_json::Value;

use super::manifest::Manifest;

const PLAIN: &str = "kubectl.kubernetes.io/last-applied-configuration";
const GZIP: &str = "kustomization.kubestack.com/last-applied-config-gzip";
pub const KEYS: [&str; 2] = [GZIP, PLAIN];

/// The server's limit on all the keys and values of an object's annotations.
const LIMIT: usize = 256 << 10;
/// A dry run has no stamp, and leaves room for one.
const STAMP_BYTES: usize = STAMP_KEY.len() + Stamp::LENGTH;
/// The server takes no object near this size.
const MAX_UNPACKED_BYTES: u64 = 16 << 20;

/// The manifest last applied to `live`. One that is damaged, or that a controller copied from
/// another object, counts as none.
pub fn last_applied(live: &Value, declared: &Manifest) -> Option<Manifest> {
    KEYS.into_iter().find_map(|key| {
        let text = live["metadata"]["annotations"][key].as_str()?;
        let text = if key == GZIP { unpack(text)? } else { text.to_owned() };
        Manifest::read(text.trim_end_matches(['\r', '\n']))
            .ok()
            .filter(|m| m.is_same_object(declared))
    })
}

/// Whether a manifest that is too long for the plain annotation may be compressed.
#[derive(Clone, Copy, PartialEq)]
pub enum Compress {
    IfTooLong,
    Never,
}

/// What to do with a manifest that fits in no annotation.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    /// A client-side patch needs the annotation to tell which fields were removed.
    Fail,
    /// Server-side apply works without it.
    Omit,
}

/// Puts `text` and `stamp` into the annotations of `body`.
pub fn record(
    body: &mut Value,
    text: &str,
    stamp: Option<&Stamp>,
    compress: Compress,
    overflow: Overflow,
) -> Result<()> {
    let Some(metadata) = body.get_mut("metadata").and_then(Value::as_object_mut) else {
        return Ok(());
    };
    let mut all = match metadata.remove("annotations") {
        Some(Value::Object(all)) => all,
        _ => serde_json::Map::new(),
    };
    all.retain(|key, _| !KEYS.contains(&key.as_str()) && key != STAMP_KEY);
    let used: usize =
        all.iter().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    let fits = |key: &str, value: &str| used + STAMP_BYTES + key.len() + value.len() <= LIMIT;
    if fits(PLAIN, text) {
        all.insert(PLAIN.into(), text.into());
    } else if compress == Compress::IfTooLong
        && let packed = pack(text)?
        && fits(GZIP, &packed)
    {
        all.insert(GZIP.into(), packed.into());
    } else if overflow == Overflow::Fail {
        let alternative = match compress {
            Compress::IfTooLong => "",
            Compress::Never => ", or `gzip_last_applied_config` in the provider",
        };
        return Err(Error::new(
            "The manifest is too long for the 262144 bytes of an object's annotations",
        )
        .hint(format!("Set `server_side_apply`{alternative}.")));
    }
    if let Some(stamp) = stamp {
        all.insert(STAMP_KEY.to_owned(), stamp.to_string().into());
    }
    metadata.insert("annotations".into(), all.into());
    Ok(())
}

pub fn pack(text: &str) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes())?;
    Ok(STANDARD.encode(encoder.finish()?))
}

pub fn unpack(packed: &str) -> Option<String> {
    let bytes = STANDARD.decode(packed).ok()?;
    let mut text = String::new();
    GzDecoder::new(&bytes[..]).take(MAX_UNPACKED_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}
