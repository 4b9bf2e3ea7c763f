//! Conversions for values that the service spells in its own way.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

/// Converts a field or a whole object, for `#[tf(codec = ...)]`. Both functions get null for a
/// missing value, and should pass on what they do not recognise.
#[derive(Clone, Copy)]
pub struct Codec {
    /// From the form that the schema gives to the service's.
    pub to_api: fn(Json) -> Json,
    /// The reverse.
    pub from_api: fn(Json) -> Json,
}

/// Text that is sent as a number if it is a whole one.
pub const NUMBER: Codec = Codec {
    to_api: |json| match json.as_str().map(|text| text.trim().parse::<i64>()) {
        Some(Ok(number)) => number.into(),
        _ => json,
    },
    // A number is read as text wherever the schema asks for text.
    from_api: |json| json,
};

/// Text that is sent in base64.
pub const BASE64: Codec = Codec {
    to_api: |json| match json.as_str() {
        Some(text) => STANDARD.encode(text).into(),
        None => json,
    },
    from_api: |json| match json.as_str().map(|text| STANDARD.decode(text)) {
        Some(Ok(bytes)) => String::from_utf8_lossy(&bytes).into(),
        _ => json,
    },
};
