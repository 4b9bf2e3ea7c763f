//! Values that are never stored: ephemeral resources and write-only attributes.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};

use super::{probe, task};

const LEASE: &str = "ephemeral \"probe_lease\" \"a\" {}\n";
const USE_IT: &str = "key = ephemeral.probe_lease.a.token";

fn a_write_only_value_reaches_create_and_update_and_nothing_else(cli: Cli) -> Result<()> {
    let mut ws = probe(cli, &task("succeed", r#"key = "first-key""#))?;
    ws.trace().apply()?;
    assert_eq!(ws.read("succeed.running")?, "first-key");
    ws.config(task("succeed", r#"key = "second-key""#))?;
    ws.expect_no_changes()?;

    ws.config(task("succeed", &format!("{USE_IT}\nheader = \"v2\"")) + LEASE)?;
    ws.apply()?;
    assert_eq!(ws.read("succeed.running")?, "leased-token");
    ws.config(task("error", r#"key = "first-key""#))?;
    ws.apply_error()?;
    assert!(ws.state()?.attributes("probe_task.error")?["key"].is_null());
    for text in [ws.read("terraform.tfstate")?, ws.trace_log()?] {
        assert!(!text.contains("leased-token") && !text.contains("first-key"));
    }
    Ok(())
}

#[cfg(unix)]
fn it_is_renewed_while_in_use_and_closed_after_ctrl_c(cli: Cli) -> Result<()> {
    let ws = probe(cli, &(task("wait", USE_IT) + LEASE))?;
    let mut apply = ws.spawn_apply(&[])?;
    let last_event = || {
        Ok::<_, anyhow::Error>(
            ws.read("lease.events")?.lines().last().unwrap_or_default().to_owned(),
        )
    };
    apply.wait_until("a renewal", || {
        Ok(ws.path("wait.running").exists() && last_event()? == "renew leased-token")
    })?;
    apply.interrupt()?;
    apply.wait()?.failure()?;
    assert_eq!(last_event()?, "close leased-token");
    Ok(())
}

fn a_failed_open_closes_its_checkpoint(cli: Cli) -> Result<()> {
    let ws = probe(cli, &(task("succeed", USE_IT) + &LEASE.replace("{}", "{ fail = true }")))?;
    mentions(&ws.plan_error()?, &["told to fail"])?;
    assert_eq!(ws.read("lease.events")?, "open leased-token\nclose leased-token\n");
    Ok(())
}

both_clis!(
    a_write_only_value_reaches_create_and_update_and_nothing_else,
    a_failed_open_closes_its_checkpoint
);
#[cfg(unix)]
both_clis!(it_is_renewed_while_in_use_and_closed_after_ctrl_c);
