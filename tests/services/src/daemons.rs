//! Servers that run in the background of a test, and never outlive its process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use interlock_test::poll_until;
#[cfg(unix)]
use nix::sys::signal::Signal;
use tempfile::TempDir;

/// A value in a static is never dropped, and a killed test drops nothing. This script collects
/// process ids until our end of its pipe closes, which the kernel does however we end.
const WATCHDOG: &str = r#"
while read -r pid; do pids="$pid $pids"; done
for pid in $pids; do kill -s "$2" "$pid"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
"#;

/// Servers that share a throwaway folder. They are killed last first, since each may depend on
/// those before it.
#[derive(Debug)]
pub(crate) struct Daemons {
    servers: Vec<(String, Child)>,
    watchdog: Child,
    dir: TempDir,
    #[cfg(unix)]
    signal: Option<Signal>,
}

impl Daemons {
    pub(crate) fn new() -> Result<Self> {
        Self::watched("KILL")
    }

    /// Servers that end at once on `signal`, but tidy up first.
    #[cfg(unix)]
    pub(crate) fn stopped_by(signal: Signal) -> Result<Self> {
        let mut daemons = Self::watched(signal.as_str().trim_start_matches("SIG"))?;
        daemons.signal = Some(signal);
        Ok(daemons)
    }

    fn watched(signal: &str) -> Result<Self> {
        let dir = tempfile::Builder::new().prefix("il-servers").tempdir()?;
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", WATCHDOG, "watchdog"]).arg(dir.path()).arg(signal);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = detached(&mut watchdog).spawn().context("cannot start sh")?;
        Ok(Self {
            servers: Vec::new(),
            watchdog,
            dir,
            #[cfg(unix)]
            signal: None,
        })
    }

    pub(crate) fn dir(&self) -> &Path {
        self.dir.path()
    }

    fn log(&self, name: &str) -> PathBuf {
        self.dir().join(format!("{name}.log"))
    }

    pub(crate) fn pids(&self) -> Vec<u32> {
        self.servers.iter().map(|(_, child)| child.id()).collect()
    }

    /// A command for `program` that sees none of the user's settings, proxies or credentials.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        interlock_test::clear_environment(&mut command);
        command.current_dir(self.dir()).env("HOME", self.dir()).env("TMPDIR", self.dir());
        command
    }

    pub(crate) fn start(&mut self, name: &str, mut command: Command) -> Result<()> {
        let log = File::create(self.log(name))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child = detached(&mut command).spawn().with_context(|| format!("cannot run {name}"))?;
        let pid = child.id();
        self.servers.push((name.to_owned(), child));
        Ok(writeln!(self.watchdog.stdin.as_ref().context("the watchdog has no pipe")?, "{pid}")?)
    }

    /// Waits until `ready` succeeds. It is an error for any server to exit before that.
    pub(crate) fn wait_for<T>(
        &mut self,
        what: &str,
        mut ready: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let mut last = None;
        let waited = poll_until(what, || {
            for (name, child) in &mut self.servers {
                if let Some(status) = child.try_wait()? {
                    bail!("{name} ended ({status}) while we waited for {what}");
                }
            }
            let is_ready = last.insert(ready()).is_ok();
            if !is_ready {
                // A starting server needs the CPU more than we need the news.
                thread::sleep(Duration::from_millis(100));
            }
            Ok(is_ready)
        });
        match (waited, last) {
            (Ok(()), Some(result)) => result,
            (waited, last) => {
                let causes = [waited.err(), last.and_then(Result::err)].into_iter().flatten();
                let causes: String = causes.map(|cause| format!("{cause:#}\n")).collect();
                bail!("{causes}{}", self.log_tails())
            }
        }
    }

    /// Waits until the server called `name` has printed `text`.
    pub(crate) fn wait_for_log(&mut self, name: &str, text: &str) -> Result<()> {
        let log = self.log(name);
        self.wait_for(name, || {
            anyhow::ensure!(fs::read_to_string(&log)?.contains(text), "it has not said {text:?}");
            Ok(())
        })
    }

    fn log_tails(&self) -> String {
        let tail = |(name, _): &(String, Child)| {
            let log = fs::read_to_string(self.log(name)).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            format!("--- {name}\n{}\n", lines[lines.len().saturating_sub(8)..].join("\n"))
        };
        self.servers.iter().map(tail).collect()
    }
}

impl Drop for Daemons {
    fn drop(&mut self) {
        // The watchdog goes first: once a server is reaped, its id may belong to a stranger.
        stop(&mut self.watchdog, Child::kill);
        for (_, server) in self.servers.iter_mut().rev() {
            stop(server, |server| {
                #[cfg(unix)]
                if let (Some(signal), None) = (self.signal, server.try_wait()?) {
                    let pid = nix::unistd::Pid::from_raw(server.id().cast_signed());
                    return Ok(nix::sys::signal::kill(pid, signal)?);
                }
                server.kill()
            });
        }
    }
}

fn stop(child: &mut Child, signal: impl FnOnce(&mut Child) -> io::Result<()>) {
    if let Err(error) = signal(child).and_then(|()| child.wait()) {
        eprintln!("cannot stop process {}: {error}", child.id());
    }
}

/// Out of reach of the terminal's Ctrl-C, which would stop them in no order.
fn detached(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}
