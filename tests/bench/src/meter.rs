//! Reads CPU time and peak memory from the kernel's accounts of finished children.
//!
//! A provider is the CLI's child, not ours. To tell its share from the CLI's, the mirror holds a
//! script that starts it under `interlock-bench meter`, which logs one line for each process.

use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use interlock_test::Workspace;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

const LOG: &str = "meter.log";

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Usage {
    /// User and system time, in seconds.
    pub cpu: f64,
    /// The largest resident set of any one process.
    pub peak_mb: f64,
}

/// In seconds.
pub struct Times {
    /// That of the processes which ended during the work, with their descendants.
    pub cpu: f64,
    pub wall: f64,
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Times)> {
    let cpu_before = children()?.cpu;
    let start = Instant::now();
    let outcome = work()?;
    let wall = start.elapsed().as_secs_f64();
    let cpu = children()?.cpu - cpu_before;
    Ok((outcome, Times { cpu, wall }))
}

/// What all of this process's finished descendants have used.
fn children() -> Result<Usage> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Ok(Usage {
        cpu: (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6,
        peak_mb: usage.max_rss() as f64 * unit / 1e6,
    })
}

/// `interlock-bench meter`: runs `program` on our own streams, then appends its usage to `log`.
pub fn run(log: &Path, program: &Path, args: &[String]) -> Result<()> {
    // Naming a group makes `Command` fork. A child that shares our memory until its `exec`, as it
    // otherwise does, starts out with our peak, which is above that of a small provider.
    let status = Command::new(program).args(args).gid(nix::unistd::getegid().as_raw()).status()?;
    let line = serde_json::to_string(&children()?)? + "\n";
    OpenOptions::new().append(true).create(true).open(log)?.write_all(line.as_bytes())?;
    ensure!(status.success(), "{} ended with {status}", program.display());
    Ok(())
}

/// An executable to mirror in the place of `provider`.
pub fn wrap(ws: &mut Workspace, provider: &Path) -> Result<PathBuf> {
    let (script, log) = (ws.path("meter.sh"), ws.path(LOG));
    ws.env("METER", std::env::current_exe()?).env("METER_LOG", log).env("METERED", provider);
    fs::write(&script, "#!/bin/sh\nexec \"$METER\" meter \"$METER_LOG\" \"$METERED\"\n")?;
    fs::set_permissions(&script, Permissions::from_mode(0o755))?;
    Ok(script)
}

pub fn reset(ws: &Workspace) -> Result<()> {
    ws.write(LOG, "")
}

/// The usage of every provider process since [`reset`].
pub fn total(ws: &Workspace) -> Result<Usage> {
    read_log(&ws.path(LOG))
}

/// The usage of every process that [`run`] has written to `log`.
pub fn read_log(log: &Path) -> Result<Usage> {
    let processes: Vec<Usage> =
        fs::read_to_string(log)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    processes
        .into_iter()
        .reduce(|a, b| Usage { cpu: a.cpu + b.cpu, peak_mb: a.peak_mb.max(b.peak_mb) })
        .context("no process was metered")
}
