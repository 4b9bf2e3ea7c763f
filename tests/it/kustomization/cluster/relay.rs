//! A loopback relay in front of the real API server, which notes requests and can spoil some.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::*;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Answers with this status, and the server never hears of the request.
    Refuse(u16),
    /// The server carries the request out, and the client is cut off.
    LoseReply,
}

type Rule = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
struct Shared {
    requests: Vec<String>,
    rule: Option<Rule>,
}

pub struct Relay {
    address: SocketAddr,
    shared: Arc<Mutex<Shared>>,
}

impl Relay {
    pub fn start(plane: &ControlPlane) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(plane.pem("ca.crt")?.as_bytes())?)?;
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls =
            ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
        let tls = Arc::new(tls.with_root_certificates(roots).with_no_client_auth());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let relay = Self { address: listener.local_addr()?, shared: Arc::default() };
        let (shared, port) = (Arc::downgrade(&relay.shared), plane.port());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (Some(shared), tls) = (shared.upgrade(), tls.clone()) else { return };
                // A failure closes the connection, which is how the client learns of it.
                thread::spawn(move || pass_on(&client, &shared, tls, port));
            }
        });
        Ok(relay)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Asks `rule` about each later request, given as `METHOD /path?query`.
    pub fn spoil(&self, rule: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        self.shared.lock().rule = Some(Box::new(rule));
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().requests)
    }
}

pub fn is_write(request: &str) -> bool {
    !request.starts_with("GET") && !request.contains("dryRun=All")
}

fn pass_on(
    mut client: &TcpStream,
    shared: &Mutex<Shared>,
    tls: Arc<ClientConfig>,
    port: u16,
) -> Result<()> {
    let (mut reader, mut head) = (BufReader::new(client), String::new());
    while reader.read_line(&mut head)? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap_or("0").parse()?];
    reader.read_exact(&mut body)?;
    let (request, _) = head.split_once(" HTTP/1.1").context("not a request")?;
    let fault = {
        let mut shared = shared.lock();
        shared.requests.push(request.to_owned());
        shared.rule.as_mut().and_then(|rule| rule(request))
    };
    if let Some(Fault::Refuse(status)) = fault {
        let headers = "Retry-After: 1\r\nContent-Length: 0\r\nConnection: close";
        return Ok(write!(client, "HTTP/1.1 {status} Refused\r\n{headers}\r\n\r\n")?);
    }
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nodelay(true)?;
    let mut server = StreamOwned::new(ClientConnection::new(tls, "127.0.0.1".try_into()?)?, socket);
    let head = format!("{}\r\nConnection: close\r\n\r\n", head.trim_end());
    server.write_all(&[head.as_bytes(), &body].concat())?;
    match fault {
        None => io::copy(&mut server, &mut client)?,
        Some(_) => io::copy(&mut server, &mut io::sink())?,
    };
    Ok(())
}
