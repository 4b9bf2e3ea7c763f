//! Token entries, the cache in front of them, and seeding.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::start;

#[test]
fn a_revoked_token_works_while_one_of_the_same_second_remains() -> Result<()> {
    let (argocd, api) = start()?;
    let (second, first, sibling) = (argocd.clock().now(), api.mint("a", "1")?, api.mint("a", "2")?);
    argocd.clock().advance(1);
    let later = api.mint("a", "3")?;

    assert_eq!(api.revoke("a", 0, "1")?, 200);
    assert!(argocd.accepts(&first));
    // Repeating the call with the true second takes the sibling.
    assert_eq!(api.revoke("a", second, "1")?, 200);
    assert_eq!(argocd.token_ids(), ["3"]);
    assert_eq!([&first, &sibling, &later].map(|jwt| argocd.accepts(jwt)), [false, false, true]);
    Ok(())
}

#[test]
fn entries_of_one_second_come_in_any_order() -> Result<()> {
    let (_argocd, api) = start()?;
    api.mint("a", "1")?;
    api.mint("a", "2")?;
    let mut leaders = BTreeSet::new();
    for _ in 0..64 {
        let project = api.call("GET", "projects/a", json!({}))?.body;
        leaders.insert(project["spec"]["roles"][0]["jwtTokens"][0]["id"].to_string());
    }
    assert_eq!(leaders.len(), 2);
    Ok(())
}

#[test]
fn authentication_lags_behind_the_store() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.configure(|settings| settings.cache_lag = Duration::from_secs(2));
    let jwt = api.mint("a", "1")?;
    assert_eq!((argocd.accepts(&jwt), argocd.token_ids().len()), (false, 1));
    argocd.clock().advance(2);
    api.revoke("a", 0, "1")?;
    assert_eq!((argocd.accepts(&jwt), argocd.token_ids().len()), (true, 0));
    argocd.clock().advance(2);
    assert!(!argocd.accepts(&jwt));
    Ok(())
}

#[test]
fn a_restart_makes_an_entry_in_the_spec_alone_authenticate() -> Result<()> {
    let (argocd, api) = start()?;
    let jwt = api.mint("a", "1")?;
    argocd.edit_project("a", |project| project["status"] = json!({}))?;
    assert!(!argocd.accepts(&jwt));
    argocd.restart();
    assert!(argocd.accepts(&jwt));
    Ok(())
}

#[test]
fn seeded_objects_keep_their_identity() -> Result<()> {
    let (argocd, api) = start()?;
    let metadata = json!({"name": "old", "uid": "u", "resourceVersion": "900", "generation": 3});
    let roles = json!([{"name": "ci", "jwtTokens": [{"iat": 5, "id": "x"}]}]);
    argocd.seed(&json!({
        "projects": [{"kind": "AppProject", "metadata": metadata, "spec": {"roles": roles}}],
        "account_tokens": {"deploy": [{"id": "y", "iat": 6, "exp": 7}]},
    }))?;
    let project = api.call("GET", "projects/old", json!({}))?.body;
    assert!(project.get("kind").is_none());
    for (field, value) in metadata.as_object().unwrap() {
        assert_eq!(&project["metadata"][field], value);
    }
    let account = api.call("GET", "account/deploy", json!({}))?.body;
    assert_eq!(account["tokens"], json!([{"id": "y", "issuedAt": 6, "expiresAt": 7}]));

    api.mint("old", "z")?;
    let version = &argocd.project("old").unwrap()["metadata"]["resourceVersion"];
    assert!(version.as_str().unwrap().parse::<u64>()? > 900);
    assert_eq!(argocd.token_ids(), ["x", "z"]);
    Ok(())
}
