//! Signing in with a password.

use super::*;

const WIDE: &str = "-parallelism=50";

fn twenty_projects() -> String {
    resource("argocd_project", "p", r#"count = 20; metadata { name = "p${count.index}" }; spec {}"#)
}

#[test]
fn all_calls_share_one_login_and_one_more_when_it_is_revoked() -> Result<()> {
    let sim = Argocd::start()?;
    let ws = workspace(Cli::Terraform, &sim.provider_block(), twenty_projects())?;
    ws.apply_with(&[WIDE])?;

    let before = sim.logins();
    let reads = sim.hold_requests(route::GET_PROJECT);
    let plan = ws.spawn(&["plan", WIDE, "-detailed-exitcode"])?;
    reads.wait_for(8)?;
    assert_eq!(sim.logins() - before, 1);
    sim.revoke_sessions();
    reads.open();
    plan.wait()?.success()?;
    assert_eq!(sim.logins() - before, 2);
    Ok(())
}

/// Five failures would lock the account.
#[test]
fn a_wrong_password_is_tried_once() -> Result<()> {
    let sim = Argocd::start()?;
    let wrong = sim.provider_block_with("username = \"ops\"\npassword = \"mistyped\"");
    let errors = workspace(Cli::Tofu, &wrong, twenty_projects())?.apply_error()?;
    mentions(&errors, &["Invalid username or password"])?;
    assert!(!errors.contains("mistyped"), "{errors}");
    assert_eq!(sim.logins(), 1);
    assert_eq!(sim.project_names(), ["default"]);
    Ok(())
}

#[test]
fn a_session_that_the_server_renews_is_not_logged() -> Result<()> {
    let (sim, mut ws) = simulated(Cli::Terraform, token("t", "web", ""))?;
    // So short that every reply carries a new session in its headers.
    sim.configure(|settings| settings.session_lifetime = 240);
    ws.write("provider.tf", sim.provider_block())?;
    ws.trace().apply()?;
    let (tokens, log) = (agreed(&sim, &ws)?, ws.trace_log()?);
    mentions(&log, &["web/roles/ci/token"])?;
    let header = tokens[0].split('.').next().context("not a JWT")?;
    assert_eq!(log.lines().find(|line| line.contains(header)), None);
    Ok(())
}

#[test]
fn a_session_that_a_slow_replica_refuses_is_tried_again() -> Result<()> {
    let sim = Argocd::start()?;
    let ws = workspace(Cli::Tofu, &sim.provider_block(), project("app", ""))?;
    ws.apply()?;
    let before = sim.logins();
    let early = "invalid session: token has invalid claims: token is not valid yet";
    let refusals = sim.fault(route::GET_PROJECT, 3, error(401, 16, early));
    ws.expect_no_changes()?;
    assert_eq!((refusals.hits(), sim.logins() - before), (3, 1));

    // With anonymous access on, a revoked session is refused as nobody's.
    sim.configure(|settings| settings.anonymous = true);
    let reads = sim.hold_requests(route::GET_PROJECT);
    let plan = ws.spawn(&["plan", "-detailed-exitcode"])?;
    reads.wait_for(1)?;
    sim.revoke_sessions();
    reads.open();
    plan.wait()?.success()?;
    assert_eq!(sim.logins() - before, 3);
    Ok(())
}

#[test]
fn a_line_end_after_the_password_is_dropped() -> Result<()> {
    let sim = Argocd::start()?;
    let login =
        format!(r#"username = "ops"; password = "{}\r\n""#, interlock_sim::argocd::PASSWORD);
    workspace(Cli::Tofu, &sim.provider_block_with(&login.replace("; ", "\n")), project("app", ""))?
        .apply()?;
    assert!(sim.project("app").is_some());
    Ok(())
}
