use serde_json::json;

use super::*;

fn source(revision: &str) -> Value {
    json!({ "repoURL": "r", "path": "p", "targetRevision": revision })
}

/// An application at `v2`, which the controller last compared at `compared`.
fn application(compared: &str, sync: &str, operation: Value) -> Value {
    let destination = json!({ "server": "s" });
    json!({
        "spec": { "destination": destination, "source": source("v2") },
        "status": {
            "health": { "status": "Healthy" },
            "reconciledAt": "2026-01-01T00:00:05Z",
            "sync": {
                "status": sync,
                "revision": compared,
                "comparedTo": { "destination": destination, "source": source(compared) },
            },
            "operationState": operation,
        },
    })
}

fn operation(phase: &str, revision: &str) -> Value {
    let result = json!({ "revision": revision, "source": source(revision) });
    json!({ "phase": phase, "message": "why", "finishedAt": "2026-01-01T00:00:09Z", "syncResult": result })
}

fn is_pending(progress: Progress) -> bool {
    matches!(progress, Progress::Pending(_))
}

#[test]
fn only_a_status_of_the_present_spec_counts() {
    assert!(is_pending(progress(&application("v1", "Synced", Value::Null), &Value::Null)));
    let mut current = application("v2", "Synced", Value::Null);
    current["spec"]["source"]["helm"] = json!({ "skipCrds": false });
    assert_eq!(progress(&current, &Value::Null), Progress::Ready);
    current["operation"] = json!({ "sync": {} });
    assert!(is_pending(progress(&current, &Value::Null)));
}

#[test]
fn a_comparison_from_before_the_end_of_a_sync_does_not_count() {
    let mut synced = application("v2", "Synced", operation("Succeeded", "v2"));
    synced["status"]["operationState"]["syncResult"]["revision"] = "newer".into();
    assert!(is_pending(progress(&synced, &Value::Null)));
    synced["status"]["reconciledAt"] = "2026-01-01T00:00:09Z".into();
    assert_eq!(progress(&synced, &Value::Null), Progress::Ready);
}

#[test]
fn a_failure_counts_if_it_is_of_this_spec_and_nothing_will_follow_it() {
    let failed = Progress::Failed("why".into());
    let old = operation("Failed", "v1");
    let new = operation("Failed", "v2");
    assert_eq!(progress(&application("v2", "OutOfSync", new.clone()), &Value::Null), failed);
    assert_eq!(progress(&application("v2", "OutOfSync", new.clone()), &new), failed);
    assert_eq!(progress(&application("v2", "Synced", new.clone()), &new), Progress::Ready);
    assert!(is_pending(progress(&application("v2", "OutOfSync", old.clone()), &Value::Null)));
    assert!(is_pending(progress(&application("v2", "OutOfSync", old.clone()), &old)));
    let retrying = operation("Running", "v2");
    assert!(is_pending(progress(&application("v2", "OutOfSync", retrying), &Value::Null)));
}
