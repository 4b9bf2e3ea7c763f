//! Cleans up after this process if it is killed, or exits in the middle of a build.
//!
//! On Unix a shell waits for the end of a pipe, which the kernel closes however this process ends.
//! Windows ends the programs of a job when the job's last handle is closed.

#[cfg(unix)]
pub(super) use unix::Watchdog;
#[cfg(windows)]
pub(super) use windows::Watchdog;

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    /// Dropping it calls the clean-up off. An image that has no shell gets none.
    pub(in crate::external) struct Watchdog(Option<Child>);

    impl Watchdog {
        /// Kills the process group that `leader` heads.
        pub fn for_program(leader: &Child) -> io::Result<Self> {
            Self::start(r#"kill -9 "-$1""#, leader.id().to_string().as_ref())
        }

        /// Removes `directory`, once the programs that write there have been killed.
        pub fn for_directory(directory: &Path) -> io::Result<Self> {
            Self::start(r#"command -p sleep 1; command -p rm -rf -- "$1""#, directory.as_ref())
        }

        fn start(action: &str, subject: &OsStr) -> io::Result<Self> {
            let script = format!("trap '' HUP INT TERM; read -r line; {action}");
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", &script, "interlock-watchdog"]).arg(subject).env_clear();
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // In a group of its own, it outlives a signal to ours.
            match shell.process_group(0).spawn() {
                Ok(child) => Ok(Self(Some(child))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self(None)),
                Err(error) => Err(error),
            }
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            if let Some(shell) = &mut self.0 {
                let _ = shell.kill();
                let _ = shell.wait();
            }
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::os::windows::io::AsRawHandle;
    use std::path::Path;
    use std::process::Child;

    use win32job::{ExtendedLimitInfo, Job};

    pub(in crate::external) struct Watchdog {
        _job: Option<Job>,
    }

    impl Watchdog {
        /// Ends `leader` and its descendants, on drop too.
        pub fn for_program(leader: &Child) -> io::Result<Self> {
            let mut limits = ExtendedLimitInfo::new();
            limits.limit_kill_on_job_close();
            let job = Job::create_with_limit_info(&limits).map_err(io::Error::other)?;
            job.assign_process(leader.as_raw_handle() as isize).map_err(io::Error::other)?;
            Ok(Self { _job: Some(job) })
        }

        /// Windows has no way to remove a tree for a process that is gone.
        pub fn for_directory(_: &Path) -> io::Result<Self> {
            Ok(Self { _job: None })
        }
    }
}
