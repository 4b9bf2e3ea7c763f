//! Where TMC spells a value in its own way.

use interlock::mapping::{BASE64, Codec};
use serde_json::Value;

use crate::free_form::{is_empty, members};

/// `false` and an empty object are left out.
pub const OMIT_ZERO: Codec = Codec { to_api: omit_zero, from_api: omit_zero };

/// A secret in base64. Whatever a reply has in its place is not the secret.
pub const SECRET: Codec = Codec { to_api: BASE64.to_api, from_api: |_| Value::Null };

/// A map of [`SECRET`]s.
pub const SECRETS: Codec = Codec {
    to_api: |map| members(&map).map(|(key, it)| (key, (SECRET.to_api)(it.clone()))).collect(),
    ..SECRET
};

fn omit_zero(value: Value) -> Value {
    if value == false || is_empty(&value) { Value::Null } else { value }
}
