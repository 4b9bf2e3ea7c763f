//! The far end of a port forward: a kubelet's `portForward` route, for a real API server to call.
//!
//! It speaks `v4.channel.k8s.io` over WebSocket, and its pods are loopback addresses.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, bail, ensure};
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio_rustls::TlsAcceptor;

use crate::http::{Tls, set_up_tls};

const LARGEST_HEAD: u64 = 16 << 10;
const LARGEST_FRAME: u64 = 1 << 20;
const PROTOCOL: &str = "v4.channel.k8s.io";
/// From RFC 6455.
const KEY_SUFFIX: &str = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const BINARY: u8 = 2;
const CLOSE: u8 = 8;
const DATA_CHANNEL: u8 = 0;
const ERROR_CHANNEL: u8 = 1;

/// A kubelet on a free port of 127.0.0.1. Dropping it closes the port.
pub struct Kubelet {
    port: u16,
    pods: Arc<Pods>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// By `namespace/name`.
type Pods = Mutex<BTreeMap<String, Pod>>;

struct Pod {
    port: u16,
    /// Where that port leads, until the pod's process dies.
    server: watch::Sender<Option<SocketAddr>>,
}

impl Kubelet {
    /// Starts one without pods.
    pub fn start() -> Result<Self> {
        let (_, acceptor) = set_up_tls(&Tls::default())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let (port, pods) = (listener.local_addr()?.port(), Arc::<Pods>::default());
        let served = pods.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                // A failed forward is the client's to report.
                tokio::spawn(serve(stream, acceptor.clone(), served.clone()));
            }
        });
        let (stop, stopped) = oneshot::channel();
        let owner = thread::spawn(move || drop(runtime.block_on(stopped)));
        Ok(Self { port, pods, running: Some((stop, owner)) })
    }

    /// The port, for the status of a Node.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Runs `pod`, written `namespace/name`, whose `port` leads to `server`.
    pub fn run(&self, pod: &str, port: u16, server: SocketAddr) -> Result<()> {
        ensure!(server.ip().is_loopback(), "the pod's server {server} is not on loopback");
        let server = watch::Sender::new(Some(server));
        self.pods.lock().insert(pod.to_owned(), Pod { port, server });
        Ok(())
    }

    /// Ends the process in `pod`: its connections are cut, and new ones are refused.
    pub fn crash(&self, pod: &str) -> Result<()> {
        self.pods.lock().get(pod).context("no such pod")?.server.send_replace(None);
        Ok(())
    }

    /// Forgets `pod`: its connections are cut, and new forwards get a 404.
    pub fn remove(&self, pod: &str) -> Result<()> {
        self.pods.lock().remove(pod).map(drop).context("no such pod")
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        if let Some((stop, owner)) = self.running.take() {
            drop(stop);
            let _ = owner.join();
        }
    }
}

async fn serve(stream: TcpStream, acceptor: TlsAcceptor, pods: Arc<Pods>) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut client = BufReader::new(acceptor.accept(stream).await?);
    let (mut head, mut limited) = (String::new(), (&mut client).take(LARGEST_HEAD));
    while !head.ends_with("\r\n\r\n") {
        ensure!(limited.read_line(&mut head).await? > 0, "the request's head has no end");
    }
    let header = |wanted: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(": "));
        let found = headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value).context("a header is missing")
    };
    let route = head.split(' ').nth(1).and_then(|path| path.strip_prefix("/portForward/"));
    let (name, port) = route.and_then(|route| route.split_once("?port=")).context("bad route")?;
    let port: u16 = port.parse()?;
    let pod = pods.lock().get(name).map(|pod| (pod.port, pod.server.subscribe()));
    let Some((open_port, mut life)) = pod else {
        let reply = "HTTP/1.1 404 Not Found\r\nContent-Length: 18\r\n\r\npod does not exist";
        client.write_all(reply.as_bytes()).await?;
        return Ok(client.shutdown().await?);
    };

    ensure!(header("Sec-WebSocket-Protocol")?.contains(PROTOCOL), "no common protocol");
    let key = format!("{}{KEY_SUFFIX}", header("Sec-WebSocket-Key")?);
    let accept = BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes()));
    let reply = format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
         Sec-WebSocket-Accept: {accept}\r\nSec-WebSocket-Protocol: {PROTOCOL}\r\n\r\n"
    );
    client.write_all(reply.as_bytes()).await?;
    for channel in [DATA_CHANNEL, ERROR_CHANNEL] {
        send(&mut client, channel, &port.to_le_bytes()).await?;
    }
    let server = life.borrow_and_update().filter(|_| port == open_port);
    match server {
        Some(server) => tokio::select! {
            relayed = relay(&mut client, server) => relayed?,
            _ = life.changed() => return Ok(()),
        },
        None => {
            let report = format!("error forwarding port {port}: connection refused");
            send(&mut client, ERROR_CHANNEL, report.as_bytes()).await?;
        }
    }
    client.write_all(&[0x80 | CLOSE, 0]).await?;
    client.shutdown().await?;
    // Closing with unread bytes would reset the connection, and could lose the report.
    tokio::io::copy(&mut client, &mut tokio::io::sink()).await?;
    Ok(())
}

async fn relay(client: impl AsyncRead + AsyncWrite, server: SocketAddr) -> Result<()> {
    let mut server = TcpStream::connect(server).await?;
    server.set_nodelay(true)?;
    let (mut from_server, mut to_server) = server.split();
    let (mut from_client, mut to_client) = tokio::io::split(client);
    let inward = async {
        while let Some(bytes) = receive(&mut from_client).await? {
            to_server.write_all(&bytes).await?;
        }
        Ok(())
    };
    let outward = async {
        let mut buffer = vec![0; 16 << 10];
        while let length @ 1.. = from_server.read(&mut buffer).await? {
            send(&mut to_client, DATA_CHANNEL, &buffer[..length]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = inward => ended,
        ended = outward => ended,
    }
}

async fn send(to: &mut (impl AsyncWrite + Unpin), channel: u8, bytes: &[u8]) -> Result<()> {
    let mut frame = vec![0x80 | BINARY];
    match u16::try_from(bytes.len() + 1)?.to_be_bytes() {
        [0, short @ ..126] => frame.push(short),
        [high, low] => frame.extend([126, high, low]),
    }
    frame.push(channel);
    frame.extend(bytes);
    to.write_all(&frame).await?;
    Ok(to.flush().await?)
}

/// The data in the client's next frame, or `None` if that closes the stream.
async fn receive(from: &mut (impl AsyncRead + Unpin)) -> Result<Option<Vec<u8>>> {
    let kind = from.read_u8().await? & 0x0f;
    let length = match from.read_u8().await? & 0x7f {
        126 => from.read_u16().await?.into(),
        127 => from.read_u64().await?,
        short => short.into(),
    };
    ensure!(length <= LARGEST_FRAME, "the frame is too large");
    let mask = from.read_u32().await?.to_be_bytes();
    let mut payload = vec![0; length.try_into()?];
    from.read_exact(&mut payload).await?;
    payload.iter_mut().zip(mask.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
    match (kind, payload.split_first()) {
        (CLOSE, _) => Ok(None),
        (BINARY, Some((&DATA_CHANNEL, bytes))) => Ok(Some(bytes.to_vec())),
        _ => bail!("unexpected frame of kind {kind}"),
    }
}
