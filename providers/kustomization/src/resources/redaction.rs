//! The placeholders that stand for a Secret's values in plans.
//!
//! A placeholder counts how often its value has changed. Unlike a hash, it shows which keys change
//! and gives nothing to test a guess against.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use interlock::redaction::{Redacted, Redaction};
use interlock::{Error, Result};
use serde_json::Value;

use super::annotation;
use super::manifest::Manifest;

pub const REDACTION: Redaction =
    Redaction { shown: "manifest", stored: "sensitive_manifest", redact };

const PLACEHOLDER: &str = "(hidden secret value, version ";
/// Every other top-level field is hidden, so that a misspelled `stringData` is too.
const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "immutable", "kind", "metadata", "type"];
/// A shorter value turns up in annotations by chance.
const SHORTEST_COPY: usize = 6;

/// One place in the manifest that was last shown, and in its full form.
#[derive(Clone, Copy)]
struct Prior<'a> {
    shown: &'a Value,
    full: &'a Value,
}

impl Prior<'_> {
    fn field(self, name: &str) -> Self {
        Self { shown: &self.shown[name], full: &self.full[name] }
    }

    fn hide(self, value: &mut Value) {
        let version = self.shown.as_str().and_then(version_in).unwrap_or(0);
        let version =
            if version > 0 && value == self.full { version } else { version.saturating_add(1) };
        *value = format!("{PLACEHOLDER}{version})").into();
    }
}

fn version_in(placeholder: &str) -> Option<u64> {
    placeholder.strip_prefix(PLACEHOLDER)?.strip_suffix(')')?.parse().ok()
}

pub fn redact(text: &str, prior: Option<Redacted<'_>>) -> Option<String> {
    let manifest = Manifest::read(text).ok().filter(Manifest::is_secret)?;
    let read = |text| Manifest::read(text).map(|manifest| manifest.value).unwrap_or_default();
    let shown = prior.map(|prior| read(prior.shown)).unwrap_or_default();
    let full = prior.map(|prior| read(prior.full)).unwrap_or_default();
    let prior = Prior { shown: &shown, full: &full };

    let mut redacted = manifest.value.clone();
    for (name, field) in redacted.as_object_mut()? {
        match field {
            _ if PUBLIC_FIELDS.contains(&name.as_str()) => {}
            Value::Null => {}
            Value::Object(entries) => {
                for (key, value) in entries {
                    prior.field(name).field(key).hide(value);
                }
            }
            _ => prior.field(name).hide(field),
        }
    }
    // A Secret that was exported from a cluster has its values in annotations too.
    let values = manifest.secret_values();
    if let Some(Value::Object(annotations)) = redacted.pointer_mut("/metadata/annotations") {
        for (key, annotation) in annotations {
            let text = annotation.as_str().unwrap_or_default();
            let is_copied =
                |(_, value): &(&str, String)| value.len() >= SHORTEST_COPY && text.contains(value);
            let prior = prior.field("metadata").field("annotations").field(key);
            let was_hidden = prior.shown.as_str().and_then(version_in).is_some();
            if was_hidden
                || annotation::KEYS.contains(&key.as_str())
                || values.iter().any(is_copied)
            {
                prior.hide(annotation);
            }
        }
    }
    if redacted == manifest.value { None } else { Some(redacted.to_string()) }
}

/// Fails if `manifest`, of whatever kind, was made from the redacted form of a Secret.
pub fn refuse_placeholders(manifest: &Manifest) -> Result<()> {
    // The prefix is cut to whole groups of three bytes, whose encoding does not depend on the rest.
    let encoded = STANDARD.encode(&PLACEHOLDER[..PLACEHOLDER.len() / 3 * 3]);
    if !manifest.text.contains(PLACEHOLDER) && !manifest.text.contains(&encoded) {
        return Ok(());
    }
    Err(Error::new("The manifest holds a placeholder instead of a Secret's value").hint(format!(
        "Replace each \"{PLACEHOLDER}N)\" with the real value. To use the values of another \
         kustomization_resource, refer to its `sensitive_manifest`."
    )))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secret(mut fields: Value) -> String {
        fields["apiVersion"] = "v1".into();
        fields["kind"] = "Secret".into();
        fields["metadata"]["name"] = "login".into();
        fields.to_string()
    }

    #[test]
    fn placeholders_change_exactly_when_their_values_do() {
        let mut random = fastrand::Rng::with_seed(13);
        let mut values = json!({});
        let mut prior: Option<(String, String)> = None;
        for _ in 0..200 {
            let before = values.clone();
            values[format!("key{}", random.u8(..4))] = format!("hunter{}", random.u8(..3)).into();
            let full = secret(json!({"stringData": values}));
            let last = prior.as_ref().map(|(shown, full)| Redacted { shown, full });
            let shown = redact(&full, last).unwrap();
            assert!(!shown.contains("hunter"), "{shown}");
            let read = |text| serde_json::from_str::<Value>(text).unwrap()["stringData"].take();
            let old = last.map(|last| read(last.shown)).unwrap_or_default();
            for (key, placeholder) in read(&shown).as_object().unwrap() {
                assert_eq!(*placeholder == old[key], values[key] == before[key], "{key}");
            }
            prior = Some((shown, full));
        }
    }

    #[test]
    fn placeholders_say_nothing_of_the_value() {
        let shown = |value| redact(&secret(json!({"data": {"pin": value}})), None).unwrap();
        assert_eq!(shown("MTIzNA=="), shown(""));
    }

    #[test]
    fn values_are_hidden_wherever_users_put_them() {
        let copies = json!({annotation::KEYS[1]: "hunter1", "kapp": "{hunter2}", "team": "shop"});
        for fields in [
            json!({"stringdata": {"password": "hunter2"}}),
            json!({"data": "hunter2"}),
            json!({"stringData": {"password": ["hunter2"]}}),
            json!({"data": {"password": "aHVudGVyMg=="}, "metadata": {"annotations": copies}}),
        ] {
            let shown = redact(&secret(fields.clone()), None).unwrap();
            assert!(!shown.contains("hunter") && !shown.contains("aHVudGVy"), "{shown}");
            assert_eq!(shown.contains("shop"), fields["metadata"].is_object());
            assert!(refuse_placeholders(&Manifest::read(&shown).unwrap()).is_err());
        }
        assert_eq!(redact(&secret(json!({"data": {}})), None), None);
    }

    #[test]
    fn an_encoded_placeholder_is_refused_too() {
        let encoded = STANDARD.encode(format!("{PLACEHOLDER}2)"));
        let manifest = Manifest::read(&secret(json!({"data": {"a": encoded}}))).unwrap();
        assert!(refuse_placeholders(&manifest).is_err());
    }
}
