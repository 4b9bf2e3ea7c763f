//! Fields that the API server stores under another name, which a patch must therefore address.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::manifest::Manifest;

const POD_SPECS: [&str; 2] = ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
/// The server fills in each of these from the other.
const ACCOUNT_FIELDS: [&str; 2] = ["serviceAccountName", "serviceAccount"];

/// The manifest as the server stores it: a Secret's `stringData` becomes part of its `data`.
pub fn stored_form(manifest: &Manifest) -> Value {
    let mut object = manifest.value.clone();
    if !manifest.is_secret() || !(object["data"].is_object() || object["data"].is_null()) {
        return object;
    }
    let Some(entries) = manifest.value["stringData"].as_object() else { return object };
    // The server explains a value that is not text.
    if entries.values().any(|value| !value.is_string() && !value.is_null()) {
        return object;
    }
    for (key, value) in entries {
        object["data"][key] = STANDARD.encode(value.as_str().unwrap_or_default()).into();
    }
    if let Some(fields) = object.as_object_mut() {
        fields.remove("stringData");
    }
    object
}

/// Keeps a patch from deleting the keys that others put into a Secret, when the last declared
/// key leaves it.
pub fn spare_undeclared_keys(original: &Value, wanted: &mut Value) {
    if original["data"].is_object() && wanted["data"].is_null() {
        wanted["data"] = json!({});
    }
}

/// Makes the removal of a pod's service account remove both of its fields.
pub fn declare_both_account_fields(original: &mut Value, wanted: &Value) {
    for pointer in POD_SPECS {
        let account_in = |object: &Value| {
            let spec = object.pointer(pointer)?;
            ACCOUNT_FIELDS.iter().map(|name| &spec[name]).find(|name| name.is_string()).cloned()
        };
        if account_in(wanted).is_none()
            && let Some(account) = account_in(original)
            && let Some(spec) = original.pointer_mut(pointer)
        {
            for name in ACCOUNT_FIELDS {
                spec[name] = account.clone();
            }
        }
    }
}
