//! Refreshing and importing.

use interlock::ownership::STAMP_KEY;
use interlock::{Computed, Cx, Error, Result, ResultExt, Warning};
use serde_json::Value;

use super::manifest::{Manifest, text_at};
use super::remote::{Found, InCluster};
use super::target::Target;
use super::{Object, annotation, drift};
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
    provider.has_refreshed.with(|has| *has = true);
    if matches!(provider.access, Access::Unknown) {
        cx.warn(Warning::new("Not refreshed: the provider's cluster is not known until apply"));
        return Ok(Some(object));
    }
    let held = object.clone();
    let remote = InCluster { wanted: &held, manifest: &declared, prior: Some(&held), provider, cx };
    let found = cx.read_held(&remote).await.context(format!("Cannot read {declared}"))?;
    let Some(Found { target, live }) = found else { return Ok(None) };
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

pub async fn import(id: ObjectId, provider: &Kustomize, cx: &Cx) -> Result<Object> {
    let wanted = Manifest::of_id(id);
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
    Ok(Object { manifest: Some(text), id: Computed::Known(uid), ..Object::default() })
}

fn strip_server_fields(live: &mut Value) {
    for (pointer, keys) in [
        ("", &["status"][..]),
        ("/metadata", &SERVER_METADATA),
        ("/metadata/annotations", &annotation::KEYS),
        ("/metadata/annotations", &[STAMP_KEY]),
    ] {
        if let Some(Value::Object(map)) = live.pointer_mut(pointer) {
            map.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
}
