//! A CONNECT proxy that stands between a provider and services with fixed host names.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

const LARGEST_HEAD: u64 = 16 << 10;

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
}

impl Proxy {
    /// Tunnels `hosts`, on any port, to `target`. Everything else gets a 403.
    pub fn start(hosts: &[&str], target: SocketAddr) -> Result<Self> {
        ensure!(target.ip().is_loopback(), "the proxy's target {target} is not on loopback");
        let hosts = hosts.iter().map(|host| host.to_lowercase()).collect();
        let shared = Arc::new(Shared { hosts, target, asked: Mutex::default() });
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
    let (mut head, mut limited) = (String::new(), (&mut client).take(LARGEST_HEAD));
    while !head.ends_with("\r\n\r\n") {
        ensure!(limited.read_line(&mut head).await? > 0, "the request's head has no end");
    }
    let mut words = head.split_whitespace();
    let (method, authority) = (words.next(), words.next().unwrap_or_default());
    let host = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = host.map_or(authority, |(host, _)| host).to_lowercase();
    let allowed = method == Some("CONNECT") && shared.hosts.contains(&host);
    shared.asked.lock().push((host, allowed));
    if !allowed {
        return Ok(client
            .write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            .await?);
    }
    let mut server = TcpStream::connect(shared.target).await?;
    server.set_nodelay(true)?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}
