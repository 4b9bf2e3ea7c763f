//! Account tokens, which the server keeps in one Secret and writes without a lock.

use super::*;

#[test]
fn writes_take_turns_and_are_read_back() -> Result<()> {
    let config = account_token("a", r#"count = 3; account = "deploy""#)
        + &account_token("b", r#"count = 3; account = "ops""#);
    let (sim, ws) = simulated(Cli::Terraform, config)?;
    let stored = || {
        let accounts = ["deploy", "ops"].into_iter().filter_map(|name| sim.account(name));
        BTreeSet::from_iter(accounts.flat_map(|account| account.tokens).map(|token| token.id))
    };
    let spoil = |route| {
        sim.configure(|s| (s.account_conflicts, s.lost_account_writes) = (2, 1));
        sim.fault(route, 4, Fault::Pass);
        sim.fault(route, 1, Fault::LoseReply)
    };

    let lost = spoil(route::CREATE_ACCOUNT_TOKEN);
    ws.apply()?;
    assert_eq!((lost.hits(), stored().len()), (1, 6));
    assert_eq!(stored(), ids(&ws, "argocd_")?);
    assert!(jwts(&ws)?.iter().all(|jwt| sim.accepts(jwt)));

    let lost = spoil(route::DELETE_ACCOUNT_TOKEN);
    ws.destroy()?;
    assert_eq!((lost.hits(), stored().len()), (1, 0));
    assert_eq!(sim.journal().peak("* /api/v1/account/*/token/**"), 1);
    Ok(())
}

#[test]
fn tokens_that_vanish_with_the_secret_are_planned_again() -> Result<()> {
    let config = account_token("a", r#"account = "deploy""#) + &account_token("b", "");
    let (sim, ws) = applied(Cli::Tofu, config)?;
    sim.remove_account("deploy")?;
    sim.edit_account("ops", |account| account.tokens.clear())?;
    assert_eq!(
        ws.plan()?.actions(),
        [("argocd_account_token.a", "create"), ("argocd_account_token.b", "create")]
    );
    Ok(())
}

#[test]
fn a_token_that_a_new_password_has_voided_is_renewed() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, account_token("t", r#"account = "deploy""#))?;
    sim.edit_account("deploy", |account| account.enabled = false)?;
    ws.expect_no_changes()?;

    sim.edit_account("deploy", |account| account.enabled = true)?;
    sim.change_password("deploy", "another-password")?;
    assert!(!sim.accepts(&jwts(&ws)?[0]));
    assert_eq!(ws.plan()?.actions(), [("argocd_account_token.t", "update")]);
    ws.apply()?;
    assert!(sim.accepts(&jwts(&ws)?[0]));
    assert_eq!(sim.account("deploy").context("no account")?.tokens.len(), 1);
    ws.expect_no_changes()
}
