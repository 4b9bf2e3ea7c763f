//! What is particular to Flux objects and secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::Kind;
use super::error::{Error, Result};
use super::store::{Key, Store, take, text};

const REGISTRY: &str = ".dockerconfigjson";

/// A group's objects wrap their spec.
fn unwrapped<'a>(key: &Key, spec: &'a mut Value) -> Option<&'a mut Value> {
    let spec = if key.group.is_empty() { Some(spec) } else { spec.get_mut("atomicSpec") };
    spec.filter(|spec| spec.is_object())
}

fn secret_values(kind: Kind, spec: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    let data = spec.pointer_mut(if kind == Kind::Credential { "/data/data" } else { "/data" });
    data.and_then(Value::as_object_mut).into_iter().flatten()
}

pub fn accept(store: &Store, key: &Key, spec: &mut Value) -> Result<()> {
    let (name, namespace) = Default::default();
    let delivery = Key { kind: Kind::Delivery, name, namespace, ..key.clone() };
    if key.kind.is_flux() && store.find(&delivery).is_err() {
        return Err(Error::precondition("continuous delivery is not enabled"));
    }
    let spec = unwrapped(key, spec).ok_or_else(|| Error::invalid("the spec is missing"))?;
    let needed: &[&str] = match key.kind {
        Kind::GitRepository => &["url"],
        Kind::Kustomization => &["path", "source"],
        Kind::Credential => &["sourceSecretType", "data"],
        _ => &["secretType", "data"],
    };
    if let Some(field) = needed.iter().find(|field| spec[field].is_null()) {
        return Err(Error::invalid(format!("spec.{field} is missing")));
    }
    for (name, value) in secret_values(key.kind, spec) {
        let decoded = BASE64_STANDARD.decode(text(value));
        decoded.map_err(|_| Error::invalid(format!("the value of {name:?} is not base64")))?;
    }
    if let Some(interval) = spec.get_mut("interval") {
        *interval = respell(text(interval))
            .ok_or_else(|| Error::invalid("the interval is no duration"))?
            .into();
    }
    // It is the enum's zero value.
    if spec["gitImplementation"] == "GO_GIT" {
        take(spec, "gitImplementation");
    }
    Ok(())
}

/// As Go prints a duration: `90s` is `1m30s`.
fn respell(mut interval: &str) -> Option<String> {
    let mut total = SignedDuration::ZERO;
    while !interval.is_empty() {
        let unit = interval.find(char::is_alphabetic)?;
        let end = interval[unit..]
            .find(|c: char| !c.is_alphabetic())
            .map_or(interval.len(), |n| unit + n);
        total = total.checked_add(interval[..end].parse().ok()?)?;
        interval = &interval[end..];
    }
    let (hours, minutes) = (total.as_hours(), total.as_mins() % 60);
    let seconds = (total.as_millis() % 60_000) as f64 / 1000.0;
    Some(match (hours, minutes) {
        (0, 0) if total.as_secs() == 0 && !total.is_zero() => format!("{}ms", total.as_millis()),
        (0, 0) => format!("{seconds}s"),
        (0, _) => format!("{minutes}m{seconds}s"),
        _ => format!("{hours}h{minutes}m{seconds}s"),
    })
}

/// Takes out of a reply what the service never gives back.
pub fn blank(key: &Key, spec: &mut Value) {
    for (name, value) in
        unwrapped(key, spec).into_iter().flat_map(|spec| secret_values(key.kind, spec))
    {
        match (key.kind, &**name) {
            (Kind::Credential, "username" | "known_hosts") => {}
            (Kind::Secret, REGISTRY) => {
                *value = blank_registry(text(value)).unwrap_or_default().into()
            }
            _ => *value = "".into(),
        }
    }
}

fn blank_registry(encoded: &str) -> Option<String> {
    let mut config: Value = serde_json::from_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    for login in config.get_mut("auths")?.as_object_mut()?.values_mut() {
        *login = json!({"username": login["username"], "password": "", "auth": ""});
    }
    Some(BASE64_STANDARD.encode(config.to_string()))
}

pub fn status(key: &Key, now: &str) -> Value {
    match key.kind {
        _ if !key.group.is_empty() => json!({"phase": "APPLIED"}),
        Kind::Credential => json!({"status": {"phase": "VALID"}}),
        Kind::Helm => {
            json!({"conditions": {"Ready": {"type": "Ready", "status": "TRUE", "reason": "Enabled"}}})
        }
        Kind::Repository => {
            let ready =
                json!({"type": "Ready", "status": "TRUE", "message": "Reconcile succeeded"});
            json!({"conditions": {"Ready": ready}})
        }
        _ => {
            json!({"conditions": {"Ready": {"type": "Ready", "status": "TRUE", "lastTransitionTime": now}}})
        }
    }
}
