//! Opens a connection: directly, through a private socket or through a proxy, and then TLS.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use interlock::{Result, Secret};
use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Keeps a connection alive through NAT while a slow request is under way.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const SOCKS_PORT: u16 = 1080;

type BoxError = Box<dyn std::error::Error + Send + Sync>;
type Connecting<E> = Pin<Box<dyn Future<Output = Result<TokioIo<Stream>, E>> + Send>>;

/// How a client reaches its service.
#[derive(Clone)]
pub enum Route {
    Direct,
    Socket(PathBuf),
    Proxy(Proxy),
}

#[derive(Clone)]
pub struct Proxy {
    /// Its scheme, host and port alone.
    pub address: Uri,
    login: Option<(String, Secret)>,
}

impl Proxy {
    pub fn new(url: &Url) -> Result<Self> {
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default().unwrap_or(SOCKS_PORT);
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let password = Secret::new(decoded(url.password().unwrap_or_default()));
        let login = match url.username() {
            "" if url.password().is_none() => None,
            user => Some((decoded(user), password)),
        };
        Ok(Self { address: format!("{}://{host}:{port}", url.scheme()).parse()?, login })
    }

    pub fn is_socks(&self) -> bool {
        self.address.scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
    }

    pub fn authorization(&self) -> Option<HeaderValue> {
        let (user, password) = self.login.as_ref()?;
        let encoded = STANDARD.encode(format!("{user}:{}", password.expose()));
        HeaderValue::try_from(format!("Basic {encoded}")).ok()
    }
}

#[derive(Clone)]
pub struct Connector {
    pub route: Route,
    pub tls: Arc<ClientConfig>,
    /// The name to ask the service for and to check, if not its host's.
    pub server_name: Option<ServerName<'static>>,
}

impl Connector {
    async fn connect(self, service: Uri) -> Result<Stream, BoxError> {
        let is_tls = service.scheme_str() == Some("https");
        let mut dialer = Dialer(Arc::clone(&self.tls));
        let stream = match &self.route {
            Route::Direct => Stream::new(tcp(&service).await?),
            Route::Socket(path) => socket(path).await?,
            // The proxy resolves the name, as it may be the only one that can.
            Route::Proxy(proxy) if proxy.is_socks() => {
                let mut socks = SocksV5::new(proxy.address.clone(), dialer);
                if let Some((user, password)) = &proxy.login {
                    socks = socks.with_auth(user.clone(), password.expose().to_owned());
                }
                socks.call(service.clone()).await?.into_inner()
            }
            Route::Proxy(proxy) if is_tls => {
                let mut tunnel = Tunnel::new(proxy.address.clone(), dialer);
                if let Some(authorization) = proxy.authorization() {
                    tunnel = tunnel.with_auth(authorization);
                }
                tunnel.call(service.clone()).await?.into_inner()
            }
            Route::Proxy(proxy) => {
                let stream = dialer.call(proxy.address.clone()).await?.into_inner();
                Stream { is_forwarded: true, ..stream }
            }
        };
        if !is_tls {
            return Ok(stream);
        }
        let name = self.server_name.map_or_else(|| name_of(&service), Ok)?;
        Ok(Stream::new(TlsConnector::from(self.tls).connect(name, stream).await?))
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = BoxError;
    type Future = Connecting<BoxError>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, service: Uri) -> Self::Future {
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, self.clone().connect(service));
        Box::pin(async {
            let stream =
                connecting.await.map_err(|_| io::Error::from(io::ErrorKind::TimedOut))??;
            Ok(TokioIo::new(stream))
        })
    }
}

/// Connects to a proxy itself.
struct Dialer(Arc<ClientConfig>);

impl Service<Uri> for Dialer {
    type Response = TokioIo<Stream>;
    type Error = io::Error;
    type Future = Connecting<io::Error>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, proxy: Uri) -> Self::Future {
        let tls = TlsConnector::from(Arc::clone(&self.0));
        Box::pin(async move {
            let tcp = tcp(&proxy).await?;
            let stream = match proxy.scheme_str() {
                Some("https") => Stream::new(tls.connect(name_of(&proxy)?, tcp).await?),
                _ => Stream::new(tcp),
            };
            Ok(TokioIo::new(stream))
        })
    }
}

async fn tcp(address: &Uri) -> io::Result<tokio::net::TcpStream> {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_keepalive(Some(KEEP_ALIVE));
    // This is shared out among a host's addresses, so that a dead one leaves time for the next.
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    Ok(connector.call(address.clone()).await.map_err(io::Error::other)?.into_inner())
}

#[cfg(unix)]
async fn socket(path: &Path) -> io::Result<Stream> {
    tokio::net::UnixStream::connect(path).await.map(Stream::new)
}

#[cfg(windows)]
async fn socket(path: &Path) -> io::Result<Stream> {
    tokio::net::windows::named_pipe::ClientOptions::new().open(path).map(Stream::new)
}

fn name_of(address: &Uri) -> io::Result<ServerName<'static>> {
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    ServerName::try_from(host.to_owned()).map_err(io::Error::other)
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// A connection of any kind.
pub struct Stream {
    io: Box<dyn Io>,
    /// Whether it ends at a proxy, which needs the whole URL of each request.
    is_forwarded: bool,
}

impl Stream {
    fn new(io: impl Io + 'static) -> Self {
        Self { io: Box::new(io), is_forwarded: false }
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
