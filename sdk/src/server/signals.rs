//! Signals reach the CLI's whole process group. Dying of one would orphan whatever is being
//! created, so the plugin stays until the CLI has collected every reply.

use std::io;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::calls::Calls;

/// Makes a write past the process's limit on file sizes fail, where it would kill the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    // The handler stays installed when the stream is dropped.
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into())?);
    Ok(())
}

#[cfg(unix)]
pub fn watch(calls: Arc<Calls>, shutdown: CancellationToken, debug: bool) -> io::Result<()> {
    use std::os::unix::process::parent_id;
    use std::time::Duration;

    use tokio::signal::unix::{SignalKind, signal};

    survive_file_size_limit()?;
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let stops_at_hang_up = !may_be_under_nohup();
    let mut hang_ups = signal(SignalKind::hangup())?;
    let parent = parent_id();
    tokio::spawn(async move {
        let mut terminated = false;
        loop {
            tokio::select! {
                _ = interrupts.recv() => if debug { break },
                _ = terminations.recv() => {
                    calls.stop();
                    if debug || std::mem::replace(&mut terminated, true) {
                        break;
                    }
                }
                // Closing a terminal can send it twice.
                _ = hang_ups.recv() => if stops_at_hang_up { calls.stop() },
                // A killed CLI sends no Shutdown.
                () = tokio::time::sleep(Duration::from_millis(500)) => {
                    if !debug && parent_id() != parent {
                        break;
                    }
                }
            }
        }
        shutdown.cancel();
    });
    Ok(())
}

/// Under `nohup` the CLI goes on after SIGHUP, and so must the plugin. Where that cannot be told,
/// the plugin follows the CLI, whose death it notices.
#[cfg(unix)]
fn may_be_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    // SIGHUP is the first signal.
    ignored.is_none_or(|mask| mask & 1 == 1)
}

#[cfg(windows)]
pub fn watch(_calls: Arc<Calls>, shutdown: CancellationToken, debug: bool) -> io::Result<()> {
    let mut interrupts = tokio::signal::windows::ctrl_c()?;
    let mut breaks = tokio::signal::windows::ctrl_break()?;
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupts.recv() => {}
                _ = breaks.recv() => {}
            }
            if debug {
                shutdown.cancel();
            }
        }
    });
    Ok(())
}
