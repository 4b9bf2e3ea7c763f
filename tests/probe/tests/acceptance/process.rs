//! The plugin as a process: handshake, limits, shutdown and `-debug`.

use std::fs;
use std::process::Command;

use anyhow::Result;
use interlock_test::{Cli, both_clis, cargo, mentions};
#[cfg(unix)]
use {
    anyhow::Context,
    interlock_test::{DEADLINE, Running, poll_until},
};

use super::{probe, task};

#[test]
fn run_by_hand_it_says_what_it_is() -> Result<()> {
    let output = Command::new(cargo::provider("probe")?).env_clear().output()?;
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    mentions(&String::from_utf8(output.stderr)?, &["is a plugin", "-debug"])
}

fn it_exits_when_told_and_removes_its_socket(cli: Cli) -> Result<()> {
    let mut ws = probe(cli, &task("succeed", ""))?;
    let sockets = tempfile::tempdir()?;
    ws.env("PLUGIN_UNIX_SOCKET_DIR", sockets.path()).trace().apply()?;
    let log = ws.trace_log()?;
    mentions(&log, &["plugin exited"])?;
    assert!(!log.contains("failed to exit gracefully"));
    assert_eq!(fs::read_dir(sockets.path())?.count(), 0);
    Ok(())
}

fn it_serves_without_tls_and_under_a_deep_temporary_folder(cli: Cli) -> Result<()> {
    let mut ws = probe(cli, &task("succeed", ""))?;
    let deep = ws.path("d".repeat(120));
    fs::create_dir(&deep)?;
    ws.env("TF_DISABLE_PLUGIN_TLS", "1").env("TMPDIR", deep).apply()?;
    assert_eq!(ws.state()?.addresses(), ["probe_task.succeed"]);
    Ok(())
}

fn a_message_may_exceed_grpcs_usual_limit(cli: Cli) -> Result<()> {
    let ws = probe(cli, r#"resource "probe_legacy" "a" { note = sensitive(file("big")) }"#)?;
    ws.write("big", "x".repeat(5 << 20))?;
    ws.apply()?;
    assert_eq!(ws.state()?.string("probe_legacy.a", "note")?.len(), 5 << 20);
    Ok(())
}

#[cfg(unix)]
fn it_leaves_when_its_cli_is_killed(cli: Cli) -> Result<()> {
    let mut ws = probe(cli, &task("wait", ""))?;
    let sockets = tempfile::tempdir()?;
    let mut apply = ws.env("PLUGIN_UNIX_SOCKET_DIR", sockets.path()).spawn_apply(&[])?;
    apply.wait_until("the create", || Ok(ws.path("wait.running").exists()))?;
    assert_eq!(fs::read_dir(sockets.path())?.count(), 1);
    apply.kill_leader()?;
    poll_until("the plugin to clean up", || Ok(fs::read_dir(sockets.path())?.count() == 0))
}

#[cfg(unix)]
fn debug_mode_serves_run_after_run_even_after_ctrl_c(cli: Cli) -> Result<()> {
    let mut ws = probe(cli, &task("wait", ""))?;
    let mut command = Command::new(cargo::provider("probe")?);
    command.arg("-debug").current_dir(ws.dir());
    let mut plugin = Running::start(command, DEADLINE)?;
    plugin.wait_for_output("}'")?;
    ws.init()?;
    ws.env("TF_REATTACH_PROVIDERS", plugin.stdout()?.split('\'').nth(1).context("no setting")?)
        .trace();

    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("the create", || Ok(ws.path("wait.running").exists()))?;
    apply.interrupt()?;
    apply.wait()?.failure()?;
    ws.config(task("succeed", ""))?;
    ws.apply()?;
    assert_eq!(ws.state()?.addresses(), ["probe_task.succeed"]);
    assert!(!ws.trace_log()?.contains("starting plugin"));

    plugin.interrupt()?;
    plugin.wait()?.success().map(drop)
}

both_clis!(
    it_exits_when_told_and_removes_its_socket,
    it_serves_without_tls_and_under_a_deep_temporary_folder,
    a_message_may_exceed_grpcs_usual_limit
);
#[cfg(unix)]
both_clis!(it_leaves_when_its_cli_is_killed, debug_mode_serves_run_after_run_even_after_ctrl_c);
