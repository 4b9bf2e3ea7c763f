//! The socket on which the CLI connects.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::server::Connected;

use super::tls::Tls;

pub const NETWORK: &str = if cfg!(unix) { "unix" } else { "tcp" };

pub struct Listener {
    pub address: String,
    #[cfg(unix)]
    socket: tokio::net::UnixListener,
    /// Only this user can enter it, and dropping it removes the socket.
    #[cfg(unix)]
    _folder: tempfile::TempDir,
    #[cfg(not(unix))]
    socket: tokio::net::TcpListener,
}

impl Listener {
    #[cfg(unix)]
    pub async fn bind() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        use std::path::PathBuf;

        let bind_in = |parent: PathBuf| {
            let folder = tempfile::Builder::new()
                .prefix("plugin")
                .permissions(std::fs::Permissions::from_mode(0o700))
                .tempdir_in(parent)?;
            let path = folder.path().join("s");
            let address = path.to_str().filter(|address| !address.contains(['|', '\n']));
            let address = address.ok_or(io::ErrorKind::InvalidFilename)?.to_owned();
            Ok(Self { address, socket: tokio::net::UnixListener::bind(path)?, _folder: folder })
        };
        let wanted = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR");
        // A socket's path is limited to about 100 bytes, which a deep TMPDIR exceeds.
        bind_in(wanted.map_or_else(std::env::temp_dir, PathBuf::from))
            .or_else(|_| bind_in("/tmp".into()))
    }

    #[cfg(not(unix))]
    pub async fn bind() -> io::Result<Self> {
        let port = |name| std::env::var(name).ok().and_then(|port| port.parse().ok());
        let first: u16 = port("PLUGIN_MIN_PORT").unwrap_or(0);
        for port in first..=port("PLUGIN_MAX_PORT").unwrap_or(first) {
            if let Ok(socket) = tokio::net::TcpListener::bind(("127.0.0.1", port)).await {
                return Ok(Self { address: socket.local_addr()?.to_string(), socket });
            }
        }
        Err(io::Error::other("no port from PLUGIN_MIN_PORT to PLUGIN_MAX_PORT is free"))
    }

    /// The stream of connections, and the future that feeds it for as long as it is polled.
    pub fn accept(
        self,
        tls: Option<Tls>,
    ) -> (ReceiverStream<io::Result<Connection>>, impl Future<Output = ()>) {
        let (sender, receiver) = mpsc::channel(1);
        let acceptor = tls.map(|tls| tls.acceptor);
        let accepting = async move {
            let listener = self;
            loop {
                let Ok((stream, _)) = listener.socket.accept().await else {
                    // Out of file descriptors, most likely.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                #[cfg(not(unix))]
                let _ = stream.set_nodelay(true);
                let sender = sender.clone();
                let acceptor = acceptor.clone();
                // A task each, so that a stalled handshake holds up no other.
                tokio::spawn(async move {
                    let stream: Pin<Box<dyn Stream>> = match acceptor {
                        None => Box::pin(stream),
                        Some(acceptor) => match acceptor.accept(stream).await {
                            Ok(stream) => Box::pin(stream),
                            Err(error) => return tracing::error!(%error, "Refused a connection"),
                        },
                    };
                    _ = sender.send(Ok(Connection(stream))).await;
                });
            }
        };
        (ReceiverStream::new(receiver), accepting)
    }
}

trait Stream: AsyncRead + AsyncWrite + Send {}
impl<S: AsyncRead + AsyncWrite + Send> Stream for S {}

/// A plain or TLS stream behind one type, so that the gRPC server is compiled once.
pub struct Connection(Pin<Box<dyn Stream>>);

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_read(cx, buf)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.as_mut().poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_shutdown(cx)
    }
}
