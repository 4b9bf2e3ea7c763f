//! Runs a program to its end or kills it. Nothing that it started outlives it.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use interlock_goyaml::MAX_INPUT;

use super::redact::redact_text;
use super::watchdog::Watchdog;
use crate::base::error::{Error, Result, fail};
use crate::base::options::Stop;

/// How often a wait looks at the [`Stop`].
pub(super) const TICK: Duration = Duration::from_millis(20);

/// How much of a program's complaint an error quotes, from its end.
const QUOTED: usize = 8 << 10;

/// What a program left behind.
pub(crate) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// Its output, or an error that quotes its complaint.
    pub(crate) fn output(self, what: &str) -> Result<Vec<u8>> {
        if self.status.success() {
            return Ok(self.stdout);
        }
        match redact_text(&String::from_utf8_lossy(&self.stderr)).trim() {
            "" => fail!("{what} failed ({})", self.status),
            complaint => {
                let start = complaint.ceil_char_boundary(complaint.len().saturating_sub(QUOTED));
                fail!("{what} failed ({}): {}", self.status, complaint.split_at(start).1)
            }
        }
    }
}

/// Runs `command` with `input` as its standard input.
pub(crate) fn run(command: &mut Command, input: Vec<u8>, stop: &Stop) -> Result<Finished> {
    run_within(command, input, Duration::MAX, stop)?.ok_or_else(|| Error::new("timed out"))
}

/// The same, but gives `None` once `limit` has passed.
pub(super) fn run_within(
    command: &mut Command,
    input: Vec<u8>,
    limit: Duration,
    stop: &Stop,
) -> Result<Option<Finished>> {
    stop.check()?;
    let started = Instant::now();
    let program = command.get_program().display().to_string();
    let broken = |error: io::Error| Error::new(format_args!("cannot run '{program}': {error}"));
    let mut family = Family::start(command).map_err(broken)?;

    // The threads are not joined: a daemon that left the process group could hold a pipe for ever.
    let (sender, streams) = mpsc::channel();
    if let Some(mut stdin) = family.leader.stdin.take().filter(|_| !input.is_empty()) {
        // A program is free not to read its input.
        thread::Builder::new().spawn(move || drop(stdin.write_all(&input))).map_err(broken)?;
    }
    drain(family.leader.stdout.take(), Stream::Out, sender.clone()).map_err(broken)?;
    drain(family.leader.stderr.take(), Stream::Err, sender).map_err(broken)?;

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let mut pause = Duration::from_micros(50);
    while started.elapsed() < limit {
        stop.check()?;
        match streams.recv_timeout(TICK) {
            Ok((_, Err(error))) => return Err(broken(error)),
            Ok((_, Ok(bytes))) if bytes.len() > MAX_INPUT => {
                fail!("'{program}' wrote more than the limit of {} MiB", MAX_INPUT >> 20)
            }
            Ok((Stream::Out, Ok(bytes))) => stdout = bytes,
            Ok((Stream::Err, Ok(bytes))) => stderr = bytes,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                if let Some(status) = family.leader.try_wait().map_err(broken)? {
                    return Ok(Some(Finished { status, stdout, stderr }));
                }
                thread::sleep(pause);
                pause = TICK.min(pause * 2);
            }
        }
    }
    Ok(None)
}

enum Stream {
    Out,
    Err,
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: Sender<(Stream, io::Result<Vec<u8>>)>,
) -> io::Result<()> {
    let Some(pipe) = pipe else { return Ok(()) };
    let read = move || {
        let mut bytes = Vec::new();
        let result = pipe.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes);
        // Nobody listens once the program was given up on.
        drop(sender.send((stream, result.map(|_| bytes))));
    };
    thread::Builder::new().spawn(read).map(drop)
}

/// A program and its descendants, killed on drop or when this process ends.
struct Family {
    leader: Child,
    watchdog: Option<Watchdog>,
}

impl Family {
    fn start(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut family = Self { leader: command.spawn()?, watchdog: None };
        family.watchdog = Some(Watchdog::for_program(&family.leader)?);
        Ok(family)
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        // The id is not given to another process while the group has a member.
        #[cfg(unix)]
        if let Ok(group) = i32::try_from(self.leader.id()) {
            use nix::sys::signal::{Signal, killpg};
            let _ = killpg(nix::unistd::Pid::from_raw(group), Signal::SIGKILL);
        }
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}
