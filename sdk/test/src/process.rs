//! A child process that has a deadline and never outlives its handle.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::Output;
use crate::poll::poll_within;

/// A command running in its own process group. Dropping it kills the group.
#[derive(Debug)]
pub struct Running {
    label: String,
    child: Child,
    deadline: Duration,
    // Files, not pipes: they never fill, and can be read while the command runs.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Starts `command`. Each later wait on it fails after `deadline`.
    pub fn start(mut command: Command, deadline: Duration) -> Result<Self> {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let label = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        command.stdin(Stdio::null()).stdout(stdout.reopen()?).stderr(stderr.reopen()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.spawn().with_context(|| format!("cannot start `{label}`"))?;
        Ok(Self { label, child, deadline, stdout, stderr })
    }

    #[cfg(unix)]
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Whether the command has exited.
    pub fn has_exited(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    /// Standard output so far.
    pub fn stdout(&self) -> Result<String> {
        read(&self.stdout)
    }

    /// Waits until `ready` gives true. It is an error for the command to exit before that.
    pub fn wait_until(
        &mut self,
        what: &str,
        mut ready: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        let waited = poll_within(self.deadline, what, || {
            let exited = self.child.try_wait()?;
            match (ready()?, exited) {
                (false, Some(status)) => bail!("ended ({status}) while we waited for {what}"),
                (ready, _) => Ok(ready),
            }
        });
        waited.with_context(|| self.transcript())
    }

    /// Waits until standard output holds `text`.
    pub fn wait_for_output(&mut self, text: &str) -> Result<()> {
        let stdout = self.stdout.path().to_owned();
        self.wait_until(&format!("the output {text:?}"), || {
            Ok(String::from_utf8_lossy(&fs::read(&stdout)?).contains(text))
        })
    }

    /// Sends SIGINT to the whole group, as a terminal does on Ctrl-C.
    #[cfg(unix)]
    pub fn interrupt(&mut self) -> Result<()> {
        anyhow::ensure!(!self.has_exited()?, "too late to interrupt {}", self.transcript());
        self.signal(nix::sys::signal::Signal::SIGINT)
    }

    /// Kills the whole group without warning, and gives what the command had printed.
    pub fn kill(mut self) -> Result<Output> {
        let status = self.kill_group()?;
        self.output(status)
    }

    /// Kills the command alone, and leaves its children to notice.
    pub fn kill_leader(&mut self) -> Result<()> {
        Ok(self.child.kill()?)
    }

    /// Waits for the command to exit, successfully or not.
    pub fn wait(mut self) -> Result<Output> {
        poll_within(self.deadline, "the command to exit", || self.has_exited())
            .with_context(|| self.transcript())?;
        let status = self.child.wait()?;
        self.output(status)
    }

    fn kill_group(&mut self) -> Result<ExitStatus> {
        // Once the child is reaped, its id may belong to a stranger.
        if !self.has_exited()? {
            #[cfg(unix)]
            self.signal(nix::sys::signal::Signal::SIGKILL)?;
            #[cfg(not(unix))]
            self.child.kill()?;
        }
        Ok(self.child.wait()?)
    }

    #[cfg(unix)]
    fn signal(&self, signal: nix::sys::signal::Signal) -> Result<()> {
        let group = nix::unistd::Pid::from_raw(self.child.id().try_into()?);
        Ok(nix::sys::signal::killpg(group, signal)?)
    }

    fn output(&self, status: ExitStatus) -> Result<Output> {
        let (stdout, stderr) = (read(&self.stdout)?, read(&self.stderr)?);
        Ok(Output { command: self.label.clone(), status, stdout, stderr })
    }

    fn transcript(&self) -> String {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|f| read(f).unwrap_or_default());
        format!("`{}`, which printed:\n{stdout}{stderr}", self.label)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Err(error) = self.kill_group() {
            eprintln!("cannot stop `{}`: {error:#}", self.label);
        }
    }
}

/// Keeps the user's credentials, proxies and CLI settings away from `command`.
pub fn clear_environment(command: &mut Command) {
    // Windows cannot open a socket without SYSTEMROOT.
    let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|k| Some((k, env::var_os(k)?)));
    command.env_clear().envs(kept).env("CHECKPOINT_DISABLE", "1");
}

fn read(file: &NamedTempFile) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn shell(script: &str, deadline: Duration) -> Running {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Running::start(command, deadline).unwrap()
    }

    #[test]
    fn a_hang_is_an_error() {
        let error = shell("sleep 600", Duration::from_millis(20)).wait().unwrap_err();
        assert!(format!("{error:#}").contains("gave up"), "{error:#}");
    }

    #[test]
    fn an_early_exit_ends_a_wait_and_shows_the_output() {
        let error = shell("expr 6 \\* 7000", crate::DEADLINE).wait_for_output("never").unwrap_err();
        assert!(format!("{error:#}").contains("42000"), "{error:#}");
    }
}
