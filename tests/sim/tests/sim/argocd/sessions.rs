//! What ends a session, and what refuses a login.

use anyhow::Result;
use interlock_sim::argocd::{PASSWORD, USERNAME};
use serde_json::json;

use super::{Api, start, token};
use crate::client::Answer;

fn login(api: &Api, password: &str) -> Result<Answer> {
    api.call("POST", "session", json!({"username": USERNAME, "password": password}))
}

#[test]
fn a_session_ends_with_its_lifetime_or_when_revoked() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.configure(|settings| settings.session_lifetime = 600);
    let session = token(&login(&api, PASSWORD)?)?;
    argocd.clock().advance(599);
    assert!(argocd.accepts(&session));
    argocd.clock().advance(1);
    assert!(!argocd.accepts(&session));

    let session = token(&login(&api, PASSWORD)?)?;
    argocd.revoke_sessions();
    assert!(!argocd.accepts(&session));
    assert!(argocd.accepts(&token(&login(&api, PASSWORD)?)?));
    assert_eq!(argocd.logins(), 3);
    Ok(())
}

#[test]
fn five_failures_lock_a_name_for_five_minutes() -> Result<()> {
    let (argocd, api) = start()?;
    for (failures, status) in [(4, 200), (5, 401)] {
        for _ in 0..failures {
            assert_eq!(login(&api, "wrong")?.status, 401);
        }
        assert_eq!(login(&api, PASSWORD)?.status, status);
    }
    argocd.clock().advance(299);
    assert_eq!(login(&api, PASSWORD)?.status, 401);
    argocd.clock().advance(1);
    assert_eq!(login(&api, PASSWORD)?.status, 200);
    Ok(())
}

#[test]
fn a_new_password_voids_tokens_that_stay_listed() -> Result<()> {
    let (argocd, api) = start()?;
    let key = token(&api.call("POST", "account/ops/token", json!({}))?)?;
    assert!(argocd.accepts(&key));
    argocd.change_password(USERNAME, "another")?;
    assert!(!argocd.accepts(&key));
    assert_eq!(api.call("GET", "projects/a", json!({}))?.status, 401);
    assert_eq!(argocd.account(USERNAME).unwrap().tokens.len(), 1);
    assert_eq!([login(&api, PASSWORD)?.status, login(&api, "another")?.status], [401, 200]);
    Ok(())
}
