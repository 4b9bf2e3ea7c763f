//! Nothing is orphaned, however a call ends.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};

use super::{probe, task};

fn a_panic_fails_one_call_and_fifty_others_finish(cli: Cli) -> Result<()> {
    let healthy = r#"resource "probe_task" "healthy" {
        count = 50
        name  = "healthy-${count.index}"
    }"#;
    let ws = probe(cli, &(task("panic", "") + healthy))?;
    let errors = ws.spawn_apply(&["-json", "-parallelism=51"])?.wait()?.failure()?.errors();
    mentions(&errors, &["The provider panicked", "told to panic", "task.rs:"])?;

    let state = ws.state()?;
    assert_eq!(state.addresses().len(), 51);
    assert_eq!(ws.plan()?.actions(), [("probe_task.panic", "replace")]);
    assert_eq!(state.string("probe_task.panic", "id")?, "id-panic");
    Ok(())
}

fn errors_and_timeouts_leave_the_checkpoint_in_state(cli: Cli) -> Result<()> {
    let limit = r#"timeout = "300ms""#;
    let ws = probe(cli, &[task("error", ""), task("wait", limit), task("hang", limit)].concat())?;
    mentions(
        &ws.apply_error()?,
        &[
            "probe_task.error: told to fail",
            "probe_task.wait: Timed out after 300ms: Last status: still starting",
            "probe_task.hang: Timed out after 300ms",
        ],
    )?;
    let state = ws.state()?;
    for address in ["probe_task.error", "probe_task.wait", "probe_task.hang"] {
        assert!(state.is_tainted(address)?);
        assert!(state.attributes(address)?["applies"].is_null());
    }
    ws.destroy()?;
    assert!(!ws.path("hang.task").exists());
    Ok(())
}

#[cfg(unix)]
fn ctrl_c_leaves_every_started_object_in_state(cli: Cli) -> Result<()> {
    let endings = ["hang", "slow_id", "wait"];
    let ws = probe(cli, &endings.map(|ending| task(ending, "")).concat())?;
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("all creates", || {
        Ok(endings.iter().all(|ending| ws.path(format!("{ending}.running")).exists()))
    })?;
    apply.interrupt()?;
    mentions(&apply.wait()?.failure()?.errors(), &["probe_task.wait: Interrupted"])?;

    let ids: Vec<String> = ws.state()?.strings("probe_task", "id")?.into_values().collect();
    assert_eq!(ids, ["id-hang", "id-slow_id", "id-wait"]);
    Ok(())
}

fn a_failed_update_keeps_the_prior_state_and_private_data(cli: Cli) -> Result<()> {
    let ws = probe(cli, &task("succeed", ""))?;
    ws.apply()?;
    ws.config(task("succeed", "").replace("ending = \"succeed\"", "ending = \"panic\""))?;
    ws.apply_error()?;
    assert_eq!(ws.state()?.string("probe_task.succeed", "ending")?, "succeed");

    ws.config(task("succeed", r#"header = "changed""#))?;
    ws.apply()?;
    assert_eq!(ws.state()?.attributes("probe_task.succeed")?["applies"], 2);

    std::fs::remove_file(ws.path("succeed.task"))?;
    assert_eq!(ws.plan()?.actions(), [("probe_task.succeed", "create")]);
    Ok(())
}

fn a_forgotten_computed_value_is_reported_and_the_object_reaches_state(cli: Cli) -> Result<()> {
    let ws = probe(cli, &task("forget", ""))?;
    mentions(&ws.apply_error()?, &["Provider bug: the apply gave `applies` no value"])?;
    let state = ws.state()?;
    assert!(state.is_tainted("probe_task.forget")?);
    assert_eq!(state.string("probe_task.forget", "id")?, "id-forget");
    Ok(())
}

both_clis!(
    a_forgotten_computed_value_is_reported_and_the_object_reaches_state,
    a_panic_fails_one_call_and_fifty_others_finish,
    errors_and_timeouts_leave_the_checkpoint_in_state,
    a_failed_update_keeps_the_prior_state_and_private_data
);
#[cfg(unix)]
both_clis!(ctrl_c_leaves_every_started_object_in_state);
