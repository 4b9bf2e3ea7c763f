//! A socket that only this user can send to. Any user of the machine could use a loopback port.

#[cfg(unix)]
pub use unix::{Listener, Stream};
#[cfg(windows)]
pub use windows::{Listener, Stream};

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};

    use tempfile::TempDir;
    use tokio::net::UnixListener;
    pub use tokio::net::UnixStream as Stream;

    const NAME: &str = "s";

    /// A Unix socket in a folder that only this user can enter.
    pub struct Listener {
        socket: UnixListener,
        folder: TempDir,
    }

    impl Listener {
        pub fn bind() -> io::Result<Self> {
            // A socket's path is limited to about 100 bytes, which a deep TMPDIR exceeds.
            Self::bind_in(&std::env::temp_dir()).or_else(|_| Self::bind_in(Path::new("/tmp")))
        }

        fn bind_in(parent: &Path) -> io::Result<Self> {
            let folder = tempfile::Builder::new()
                .prefix("tunnel")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?;
            Ok(Self { socket: UnixListener::bind(folder.path().join(NAME))?, folder })
        }

        pub fn path(&self) -> PathBuf {
            self.folder.path().join(NAME)
        }

        pub async fn accept(&self) -> io::Result<Stream> {
            Ok(self.socket.accept().await?.0)
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::path::PathBuf;

    pub use tokio::net::windows::named_pipe::NamedPipeServer as Stream;
    use tokio::net::windows::named_pipe::ServerOptions;
    use tokio::sync::Mutex;

    /// A named pipe. By default only its owner and administrators may write to one, or add an
    /// instance to it, and tokio refuses clients on other machines.
    pub struct Listener {
        name: String,
        /// One instance always exists, so that nobody else can take the name.
        waiting: Mutex<Stream>,
    }

    impl Listener {
        pub fn bind() -> io::Result<Self> {
            let random =
                interlock::text::random_hex(16).map_err(|e| io::Error::other(e.to_string()))?;
            let name = format!(r"\\.\pipe\interlock-tunnel-{random}");
            let first = ServerOptions::new().first_pipe_instance(true).create(&name)?;
            Ok(Self { name, waiting: Mutex::new(first) })
        }

        pub fn path(&self) -> PathBuf {
            self.name.as_str().into()
        }

        pub async fn accept(&self) -> io::Result<Stream> {
            let mut waiting = self.waiting.lock().await;
            let connected = waiting.connect().await;
            let stream = std::mem::replace(&mut *waiting, ServerOptions::new().create(&self.name)?);
            connected.map(|()| stream)
        }
    }
}
