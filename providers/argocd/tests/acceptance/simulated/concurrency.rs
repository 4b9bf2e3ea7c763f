//! What runs side by side, and what takes turns.

use super::*;

#[test]
fn projects_run_in_parallel_and_each_takes_one_write_at_a_time() -> Result<()> {
    let tokens =
        r#"count = 32; project = "p${count.index % 8}"; role = "r${floor(count.index / 8)}""#;
    let (sim, ws) = simulated(Cli::Terraform, resource("argocd_project_token", "t", tokens))?;
    let projects = Vec::from_iter((0..8).map(|index| format!("p{index}")));
    for project in &projects {
        add_project(&sim, project, &["r0", "r1", "r2", "r3"])?;
    }
    let mints = sim.hold_requests(route::CREATE_TOKEN);
    let mut apply = ws.spawn_apply(&["-parallelism=50"])?;
    mints.wait_for(8)?;
    for index in 0..32 {
        apply.wait_for_output(&format!("{T}[{index}]: Creating..."))?;
    }
    mints.open();
    apply.wait()?.success()?;
    assert_eq!(agreed(&sim, &ws)?.len(), 32);
    for project in &projects {
        assert_eq!(sim.journal().peak(&format!("POST /api/v1/projects/{project}/**")), 1);
        assert_eq!(sim.conflicts(project), 0);
    }
    // One call mints a token, and at most three more make that safe.
    assert!(sim.journal().count(ANY) <= 32 * 4, "{} calls", sim.journal().count(ANY));

    // The refresh that crashed the Go provider: every project's read is in flight at once.
    sim.journal().clear();
    let reads = sim.hold_requests(route::GET_PROJECT);
    let mut plan = ws.spawn(&["plan", "-parallelism=50", "-detailed-exitcode"])?;
    reads.wait_for(8)?;
    for index in 0..32 {
        plan.wait_for_output(&format!("{T}[{index}]: Refreshing state..."))?;
    }
    reads.open();
    plan.wait()?.success()?;
    let reads = sim.journal().count(route::GET_PROJECT);
    assert!(reads <= 16, "{reads} reads: the tokens of a project did not share");
    Ok(())
}

#[test]
fn an_update_carries_a_token_that_was_minted_during_it() -> Result<()> {
    let config =
        |text: &str| project("app", &format!(r#"description = "{text}"; {}"#, roles(&["ci"])));
    let (sim, ws) = applied(Cli::Tofu, config("before"))?;
    let other = workspace(Cli::Tofu, &sim.provider_block(), token("t", "app", ""))?;
    ws.config(config("after"))?;

    let updates = sim.hold_requests(route::UPDATE_PROJECT);
    let apply = ws.spawn_apply(&[])?;
    updates.wait_for(1)?;
    other.apply()?;
    updates.open();
    apply.wait()?.success()?;
    let updates = sim.journal().calls(route::UPDATE_PROJECT);
    assert_eq!(Vec::from_iter(updates.iter().map(|call| call.status)), [Some(409), Some(200)]);
    assert_eq!(agreed(&sim, &other)?.len(), 1);
    assert_eq!(sim.project("app").context("no project")?["spec"]["description"], "after");
    Ok(())
}
