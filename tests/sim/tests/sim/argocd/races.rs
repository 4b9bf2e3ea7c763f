//! Concurrent token calls conflict as they do on the real server.

use std::thread;

use anyhow::Result;
use interlock_sim::argocd::Options;
use serde_json::json;

use super::{Api, start};

#[test]
fn parallel_mints_conflict_on_one_replica_and_give_up_after_four_attempts() -> Result<()> {
    let (argocd, api) = &start()?;
    let answers: Vec<_> = thread::scope(|scope| {
        let gate = argocd.hold_writes("a");
        let mint = |n: usize| scope.spawn(move || (n, api.try_mint("a", &n.to_string()).unwrap()));
        let calls: Vec<_> = (0..6).map(mint).collect();
        // All have read the same version in each round, so exactly one of them gets through.
        for left in [6, 5, 4, 3] {
            gate.wait_for(left).unwrap();
            gate.release();
        }
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });

    let (won, lost): (Vec<_>, Vec<_>) =
        answers.iter().partition(|(_, answer)| answer.status == 200);
    assert_eq!(won.iter().map(|(n, _)| n.to_string()).collect::<Vec<_>>(), argocd.token_ids());
    assert_eq!((won.len(), lost.len()), (4, 2));
    assert!(lost.iter().all(|(_, answer)| answer.status == 409 && answer.body["code"] == 10));
    assert_eq!((argocd.conflicts("a"), argocd.peak_parallel("a")), (5 + 4 + 3 + 2, 6));
    Ok(())
}

#[test]
fn a_held_project_does_not_hold_another() -> Result<()> {
    let (argocd, api) = start()?;
    thread::scope(|scope| {
        let gate = argocd.hold_writes("a");
        scope.spawn(|| api.mint("a", "held").unwrap());
        gate.wait_for(1)?;
        api.mint("b", "free")?;
        assert_eq!(argocd.token_ids(), ["free"]);
        anyhow::Ok(())
    })?;
    assert_eq!(argocd.token_ids(), ["free", "held"]);
    assert_eq!(argocd.conflicts("a") + argocd.conflicts("b"), 0);
    Ok(())
}

#[test]
fn only_the_version_keeps_two_replicas_from_losing_a_write() -> Result<()> {
    let (argocd, first) = start()?;
    let other = argocd.replica(Options::default())?;
    let second = Api::new(&other)?;
    thread::scope(|scope| {
        let gate = argocd.hold_writes("a");
        scope.spawn(|| first.mint("a", "one").unwrap());
        scope.spawn(|| second.mint("a", "two").unwrap());
        gate.wait_for(2)
    })?;
    assert_eq!(other.token_ids(), ["one", "two"]);
    assert_eq!((argocd.conflicts("a"), argocd.peak_parallel("a")), (1, 1));
    Ok(())
}

#[test]
fn an_outside_writer_fails_an_update_at_once_and_a_token_call_at_the_fourth_try() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.contend("a", 3);
    api.mint("a", "kept")?;
    argocd.contend("a", 4);
    assert_eq!(api.revoke("a", 0, "kept")?, 409);

    let project = api.call("GET", "projects/a", json!({}))?.body;
    argocd.contend("a", 1);
    assert_eq!(api.call("PUT", "projects/a", json!({"project": project}))?.status, 409);
    assert_eq!((argocd.conflicts("a"), argocd.token_ids()), (8, vec!["kept".to_owned()]));
    Ok(())
}

#[test]
fn account_writes_can_be_refused_or_lost() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.configure(|s| (s.account_conflicts, s.lost_account_writes) = (1, 1));
    let mint = || api.call("POST", "account/deploy/token", json!({}));
    let refused = mint()?;
    assert_eq!((refused.status, &refused.body["code"]), (409, &json!(10)));
    assert!(!argocd.accepts(&super::token(&mint()?)?));
    assert!(argocd.accepts(&super::token(&mint()?)?));
    assert_eq!(argocd.account("deploy").unwrap().tokens.len(), 1);
    Ok(())
}
