//! The ways in which a run is cut short from outside.

use anyhow::Result;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::{Output, Running, poll_until};

/// What ends a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blow {
    /// SIGKILL of the providers alone.
    KillProvider,
    /// SIGKILL of the CLI alone.
    KillCli,
    /// SIGKILL of both, as when a runner is evicted.
    KillBoth,
    /// SIGHUP to both, as when a terminal closes.
    HangUp,
    /// SIGTERM to both, as when a CI job is cancelled.
    Terminate,
}

impl Blow {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::KillProvider, Self::KillCli, Self::KillBoth, Self::HangUp, Self::Terminate];
}

/// Each running process, with its parent.
fn processes() -> Vec<(u32, Option<u32>)> {
    let (mut system, wanted) = (System::new(), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let running = system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie);
    running.map(|it| (it.pid().as_u32(), it.parent().map(sysinfo::Pid::as_u32))).collect()
}

fn pid(id: u32) -> Result<Pid> {
    Ok(Pid::from_raw(id.try_into()?))
}

impl Running {
    /// Deals `blow` unless the run is over, and waits until the CLI and its providers have ended.
    pub fn end_with(mut self, blow: Blow) -> Result<Output> {
        if self.has_exited()? {
            return self.wait();
        }
        let cli = self.id();
        let children = processes().into_iter().filter(|(_, parent)| *parent == Some(cli));
        let children: Vec<u32> = children.map(|(id, _)| id).collect();
        match blow {
            Blow::KillProvider => {
                for child in &children {
                    // It may just have ended by itself.
                    _ = kill(pid(*child)?, Signal::SIGKILL);
                }
            }
            Blow::KillCli => kill(pid(cli)?, Signal::SIGKILL)?,
            Blow::KillBoth => killpg(pid(cli)?, Signal::SIGKILL)?,
            Blow::HangUp => killpg(pid(cli)?, Signal::SIGHUP)?,
            Blow::Terminate => killpg(pid(cli)?, Signal::SIGTERM)?,
        }
        let output = self.wait()?;
        poll_until("the providers to end", || {
            Ok(processes().iter().all(|(id, _)| !children.contains(id)))
        })?;
        Ok(output)
    }
}
