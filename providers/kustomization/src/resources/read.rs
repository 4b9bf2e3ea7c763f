//! Refreshing and importing.

use interlock::{Computed, Cx, Error, Result, ResultExt, Warning};
use serde_json::{Value, json};

use super::manifest::{Manifest, text_at};
use super::target::Target;
use super::{Object, annotation, create, drift};
use crate::Kustomize;
use crate::id::ObjectId;
use crate::settings::Access;

/// Private state: the manifest was made from the live object, and nobody declared its fields.
pub const IMPORTED: &str = "imported_without_annotation";

const SERVER_METADATA: [&str; 9] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub async fn refresh(mut object: Object, provider: &Kustomize, cx: &Cx) -> Result<Option<Object>> {
    // kbst/kustomization stores an empty manifest when the annotation is lost.
    let Ok(declared) = object.declared(cx) else {
        cx.warn(Warning::new(
            "Not refreshed: the state holds no manifest; the next apply stores one",
        ));
        return Ok(Some(object));
    };
    let keep = || provider.refreshed.with(|ids| ids.insert(declared.to_string()));
    if matches!(provider.access, Access::Unknown) {
        cx.warn(Warning::new("Not refreshed: the provider's cluster is not known until apply"));
        keep();
        return Ok(Some(object));
    }
    let found =
        Target::find(&declared, provider, cx).await.context(format!("Cannot read {declared}"))?;
    let Some((target, live)) = found.filter(|(_, live)| is_own(&object, &declared, live)) else {
        return Ok(None);
    };
    keep();
    object.id.set(text_at(&live, "/metadata/uid"));
    match annotation::last_applied(&live, &declared)
        .filter(|applied| !declared.means(&applied.text))
    {
        // Somebody ran `kubectl apply`, and the plan shows that as a change of manifest.
        Some(applied) if object.manifest.is_some() => object.manifest = Some(applied.text),
        Some(applied) => object.sensitive_manifest = Some(applied.text),
        None if target.is_at_declared_version() => {
            drift::report(&mut object, &target, &live).await?
        }
        None => {}
    }
    Ok(Some(object))
}

/// A create that lost its reply leaves no id, and may have met somebody else's object.
pub fn is_own(object: &Object, declared: &Manifest, live: &Value) -> bool {
    object.id.known().is_some() || create::is_from(live, declared)
}

pub async fn import(id: ObjectId, provider: &Kustomize, cx: &Cx) -> Result<Object> {
    let wanted = Manifest { text: String::new(), value: json!({}), id, is_confidential: false };
    let found =
        Target::find(&wanted, provider, cx).await.context(format!("Cannot import {wanted}"))?;
    let Some((_, mut live)) = found else {
        return Err(Error::new(format!("Cannot import {wanted}: the cluster has no such object"))
            .hint("The id is group/Kind/namespace/name, with _ for no group or namespace."));
    };
    let uid = text_at(&live, "/metadata/uid").to_owned();
    let text = match annotation::last_applied(&live, &wanted) {
        Some(applied) => applied.text,
        None => {
            cx.set_private(IMPORTED, &true)?;
            strip_server_fields(&mut live);
            live.to_string()
        }
    };
    Ok(Object {
        manifest: Some(text),
        sensitive_manifest: None,
        wait: false,
        wait_for: None,
        adopt: None,
        server_side_apply: None,
        force_conflicts: None,
        on_drift: None,
        ignore_fields: None,
        allow_data_loss: None,
        drift: Computed::Null,
        id: Computed::Known(uid),
        timeouts: None,
    })
}

fn strip_server_fields(live: &mut Value) {
    for (pointer, keys) in [
        ("", &["status"][..]),
        ("/metadata", &SERVER_METADATA),
        ("/metadata/annotations", &annotation::KEYS),
    ] {
        if let Some(Value::Object(map)) = live.pointer_mut(pointer) {
            map.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
}
