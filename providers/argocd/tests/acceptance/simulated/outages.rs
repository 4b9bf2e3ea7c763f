//! A server that does a write and goes down before it has answered.

use super::*;

/// Runs an apply that meets such an outage at `route`, and gives its errors.
fn apply_into_outage(sim: &Argocd, ws: &Workspace, route: &str) -> Result<String> {
    let (replies, lost) = (sim.hold_replies(route), sim.fault(route, 1, Fault::LoseReply));
    let apply = ws.spawn_apply(&["-json"])?;
    replies.wait_for(1)?;
    sim.fault(ANY, usize::MAX, Fault::Reply(Reply::status(503).header("Retry-After", "3600")));
    replies.open();
    let errors = apply.wait()?.failure()?.errors();
    sim.clear_faults();
    assert_eq!(lost.hits(), 1);
    Ok(errors)
}

#[test]
fn a_project_in_doubt_is_in_state() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, project("app", ""))?;
    mentions(&apply_into_outage(&sim, &ws, route::CREATE_PROJECT)?, &["is unknown"])?;
    assert!(sim.project("app").is_some());
    ws.destroy()?;
    assert_eq!(sim.project("app"), None);
    Ok(())
}

#[test]
fn a_token_in_doubt_is_revoked_by_the_next_apply() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, token("t", "web", ""))?;
    let errors = apply_into_outage(&sim, &ws, route::CREATE_TOKEN)?;
    mentions(&errors, &[&sim.token_ids()[0], "may be live", "the next apply revokes it"])?;
    ws.apply()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);

    ws.write("account.tf", account_token("t", r#"account = "deploy""#))?;
    apply_into_outage(&sim, &ws, route::CREATE_ACCOUNT_TOKEN)?;
    ws.destroy()?;
    assert_eq!(sim.account("deploy").context("no account")?.tokens, []);
    Ok(())
}

#[test]
fn a_successor_in_doubt_is_revoked_even_if_the_old_token_has_gone() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, token("t", "web", r#"renew_after = "1h""#))?;
    sim.clock().set_offset(-7200);
    ws.write("provider.tf", sim.provider_block())?;
    ws.apply()?;
    sim.clock().set_offset(0);
    apply_into_outage(&sim, &ws, route::CREATE_TOKEN)?;
    assert_eq!(sim.token_ids().len(), 2);

    sim.revoke_token("web", "ci", &ws.state()?.string(T, "id")?)?;
    ws.config(token("t", "web", ""))?;
    ws.apply()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 1);
    ws.expect_no_changes()
}

/// The server gives this one code to bad input and to every failure to reach Kubernetes.
#[test]
fn an_unclassified_error_is_retried_or_checked_unless_it_is_a_known_refusal() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, project("app", "") + &token("t", "web", ""))?;
    let message = "read tcp 10.0.0.2:443: connection reset by peer";
    let reset = Reply::json(500, &json!({"code": 2, "message": message}));
    let faults = [
        sim.fault(route::GET_PROJECT, 1, Fault::Reply(reset.clone())),
        sim.fault(route::CREATE_PROJECT, 1, Fault::ReplaceReply(reset.clone())),
        sim.fault(route::CREATE_TOKEN, 1, Fault::ReplaceReply(reset)),
    ];
    ws.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1; 3]);
    assert_eq!(sim.journal().count(route::CREATE_PROJECT), 1);
    assert_eq!(agreed(&sim, &ws)?.len(), 1);

    ws.write("other.tf", project("other", "").replace(r#""p""#, r#""other""#))?;
    let refusal =
        sim.fault(route::CREATE_PROJECT, 2, error(500, 2, "error validating project: no"));
    mentions(&ws.apply_error()?, &["error validating project"])?;
    assert_eq!(refusal.hits(), 1);
    Ok(())
}
