//! Renewal, on a server whose clock lets a token be born old.

use super::*;

const DENIED: &str = "permission denied: projects, update, web, sub: ci, iat: 2026-01-01T00:00:00Z";

/// A token that has been due for an hour.
fn due(cli: Cli) -> Result<(Argocd, Workspace)> {
    let (sim, ws) = simulated(cli, "")?;
    sim.clock().set_offset(-7200);
    ws.write("provider.tf", sim.provider_block())?;
    ws.config(token("t", "web", r#"renew_after = "1h""#))?;
    ws.apply()?;
    sim.clock().set_offset(0);
    Ok((sim, ws))
}

#[test]
fn the_old_token_works_until_the_new_one_exists() -> Result<()> {
    let (sim, ws) = due(Cli::Tofu)?;
    let old = jwts(&ws)?;
    sim.fault(route::CREATE_TOKEN, 1, error(403, 7, DENIED));
    mentions(&ws.apply_error()?, &["permission denied"])?;
    assert_eq!(agreed(&sim, &ws)?, old);

    let deletes = sim.hold_requests(route::DELETE_TOKEN);
    let apply = ws.spawn_apply(&[])?;
    deletes.wait_for(1)?;
    assert_eq!(sim.token_ids().len(), 2);
    deletes.open();
    apply.wait()?.success()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    assert!(!sim.accepts(&old[0]));
    ws.expect_no_changes()
}

#[test]
fn an_old_token_that_cannot_be_revoked_is_not_forgotten() -> Result<()> {
    let (sim, ws) = due(Cli::Terraform)?;
    let old = jwts(&ws)?;
    sim.fault(route::DELETE_TOKEN, 1, error(403, 7, DENIED));
    mentions(&ws.apply_error()?, &["permission denied"])?;
    assert!(sim.accepts(&jwts(&ws)?[0]), "the state holds no working token");
    ws.apply()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    assert!(!sim.accepts(&old[0]));
    Ok(())
}

interlock_test::both_clis!(a_token_may_fall_due_between_plan_and_apply);

/// The CLI plans again during an apply, and refuses a result that differs from the saved plan.
fn a_token_may_fall_due_between_plan_and_apply(cli: Cli) -> Result<()> {
    let (sim, ws) = applied(cli, token("t", "web", ""))?;
    let age = now()? - ws.state()?.string(T, "issued_at")?.parse::<i64>()?;
    ws.config(token("t", "web", &format!(r#"renew_after = "{}s""#, age + 2)))?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    wait_until_older(&ws, age + 2)?;
    ws.run(&["apply", "saved.tfplan"])?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    Ok(())
}
