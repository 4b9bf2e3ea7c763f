//! A CONNECT and SOCKS5 proxy that stands between a provider and services with fixed host names.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

const LARGEST_HEAD: u64 = 16 << 10;
const SOCKS5: u8 = 5;

/// A proxy on a free port of 127.0.0.1, for `HTTPS_PROXY`. Dropping it closes the port.
///
/// It only ever dials its one loopback target, and resolves no name.
pub struct Proxy {
    addr: SocketAddr,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    hosts: Vec<String>,
    target: SocketAddr,
    /// Each host asked for, and whether it was let through.
    asked: Mutex<Vec<(String, bool)>>,
    /// `user:password`, if clients must give it.
    login: Mutex<Option<String>>,
}

impl Proxy {
    /// Tunnels `hosts`, on any port, to `target`. Everything else gets a 403.
    pub fn start(hosts: &[&str], target: SocketAddr) -> Result<Self> {
        ensure!(target.ip().is_loopback(), "the proxy's target {target} is not on loopback");
        let hosts = hosts.iter().map(|host| host.to_lowercase()).collect();
        let shared =
            Arc::new(Shared { hosts, target, asked: Mutex::default(), login: Mutex::default() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            socket.listen(1024)?
        };
        let addr = listener.local_addr()?;
        runtime.spawn(accept(listener, shared.clone()));
        let (stop, stopped) = oneshot::channel();
        let owner = thread::spawn(move || drop(runtime.block_on(stopped)));
        Ok(Self { addr, shared, running: Some((stop, owner)) })
    }

    /// Refuses later clients that do not log in so.
    pub fn require_login(&self, user: &str, password: &str) {
        *self.shared.login.lock() = Some(format!("{user}:{password}"));
    }

    /// `127.0.0.1` and the port.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The value for `HTTPS_PROXY`.
    pub fn url(&self) -> String {
        format!("http://{}", self.addr)
    }

    /// The hosts asked for, refused ones included: sorted, once each and without ports.
    pub fn hosts(&self) -> Vec<String> {
        self.asked(|_| true)
    }

    /// Those of [`Self::hosts`] that were refused.
    pub fn refused(&self) -> Vec<String> {
        self.asked(|allowed| !allowed)
    }

    fn asked(&self, wanted: impl Fn(bool) -> bool) -> Vec<String> {
        let asked = self.shared.asked.lock();
        let hosts = asked.iter().filter(|(_, allowed)| wanted(*allowed));
        let mut hosts: Vec<_> = hosts.map(|(host, _)| host.clone()).collect();
        hosts.sort();
        hosts.dedup();
        hosts
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, owner)) = self.running.take() {
            drop(stop);
            let _ = owner.join();
        }
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            // A failed tunnel is the client's to report.
            Ok((stream, _)) => drop(tokio::spawn(tunnel(stream, shared.clone()))),
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
        }
    }
}

async fn tunnel(stream: TcpStream, shared: Arc<Shared>) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut client = BufReader::new(stream);
    let is_socks = client.fill_buf().await?.starts_with(&[SOCKS5]);
    let login = shared.login.lock().clone();
    let host = if is_socks {
        socks_host(&mut client, login).await?
    } else {
        connect_host(&mut client, login).await?
    };
    let allowed = shared.hosts.contains(&host);
    shared.asked.lock().push((host, allowed));
    let server = if allowed { Some(TcpStream::connect(shared.target).await?) } else { None };
    let reply: &[u8] = match (is_socks, allowed) {
        (true, true) => &[SOCKS5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        (true, false) => &[SOCKS5, 2, 0, 1, 0, 0, 0, 0, 0, 0],
        (false, true) => b"HTTP/1.1 200 OK\r\n\r\n",
        (false, false) => b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n",
    };
    client.write_all(reply).await?;
    if let Some(mut server) = server {
        server.set_nodelay(true)?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    }
    Ok(())
}

/// The host of a CONNECT. Any other request gives its whole target, which is never let through.
async fn connect_host(client: &mut BufReader<TcpStream>, login: Option<String>) -> Result<String> {
    let mut head = String::new();
    let mut limited = (&mut *client).take(LARGEST_HEAD);
    while !head.ends_with("\r\n\r\n") {
        ensure!(limited.read_line(&mut head).await? > 0, "the request's head has no end");
    }
    let header =
        |login| format!("\r\nProxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(login));
    if login.is_some_and(|login| !head.contains(&header(login))) {
        client.write_all(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n").await?;
        bail!("the client did not log in");
    }
    let target = head.split_whitespace().nth(1).unwrap_or_default();
    let host = target.rsplit_once(':').filter(|_| head.starts_with("CONNECT "));
    Ok(host.map_or(target, |(host, _)| host).to_lowercase())
}

/// The host of a SOCKS5 request (RFC 1928), after the login of RFC 1929 if one is required.
async fn socks_host(client: &mut BufReader<TcpStream>, login: Option<String>) -> Result<String> {
    client.read_u8().await?;
    let method = if login.is_some() { 2 } else { 0 };
    ensure!(counted(client).await?.contains(&method), "the client lacks the method");
    client.write_all(&[SOCKS5, method]).await?;
    if let Some(login) = login {
        client.read_u8().await?;
        let given = [counted(client).await?, counted(client).await?].join(&b':');
        client.write_all(&[1, u8::from(given != login.as_bytes())]).await?;
        ensure!(given == login.as_bytes(), "the client did not log in");
    }
    let host = match client.read_u32().await?.to_be_bytes() {
        [SOCKS5, 1, 0, 1] => Ipv4Addr::from(client.read_u32().await?).to_string(),
        [SOCKS5, 1, 0, 3] => String::from_utf8(counted(client).await?)?.to_lowercase(),
        other => bail!("an unsupported request {other:?}"),
    };
    client.read_u16().await?;
    Ok(host)
}

async fn counted(client: &mut BufReader<TcpStream>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
