//! A relay in front of PostgreSQL that refuses and cuts connections. It cannot see into TLS.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::Result;
use parking_lot::Mutex;

/// The protocol's message for the query `COMMIT`.
const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";

/// What a cut swallows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lose {
    /// The server rolls back.
    Request,
    /// The server commits.
    Reply,
}

/// What a client is sending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// The first message of a connection.
    Connect,
    /// `COMMIT`.
    Commit,
    /// Anything else.
    Other,
}

/// What becomes of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spoil {
    /// The connection closes.
    Cut(Lose),
    /// The server never hears of it, and the client gets a fatal error with this SQLSTATE.
    Refuse(&'static str),
}

type Rule = Box<dyn FnMut(Moment) -> Option<Spoil> + Send>;

#[derive(Default)]
struct Script {
    /// The next cut, and whether the server is then out of reach.
    cut: Option<(Lose, bool)>,
    is_away: bool,
    rule: Option<Rule>,
}

impl Script {
    fn next(&mut self, moment: Moment) -> Option<Spoil> {
        if let Some((lose, stays_away)) = self.cut.take_if(|_| moment == Moment::Commit) {
            self.is_away = stays_away;
            return Some(Spoil::Cut(lose));
        }
        self.rule.as_mut()?(moment)
    }
}

/// A relay on a free port of 127.0.0.1. Dropping it closes the port.
pub struct PostgresRelay {
    /// The database's URL through the relay.
    pub url: String,
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    is_stopped: Arc<AtomicBool>,
}

impl PostgresRelay {
    /// Relays to the database at `url`, which is on `port` of 127.0.0.1.
    pub fn to(url: &str, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let url = url.replace(&format!("127.0.0.1:{port}"), &address.to_string());
        let relay = Self { url, address, script: Arc::default(), is_stopped: Arc::default() };
        let (shared, is_stopped) = (relay.script.clone(), relay.is_stopped.clone());
        thread::spawn(move || {
            let clients = listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst));
            for client in clients.flatten().filter(|_| !shared.lock().is_away) {
                let script = shared.clone();
                thread::spawn(move || carry(&client, port, &script));
            }
        });
        Ok(relay)
    }

    /// Cuts the connection that commits next.
    pub fn cut_next_commit(&self, lose: Lose) {
        self.script.lock().cut = Some((lose, false));
    }

    /// The same, and then lets no connection through until [`Self::mend`].
    pub fn cut_next_commit_and_stay_away(&self, lose: Lose) {
        self.script.lock().cut = Some((lose, true));
    }

    /// Asks `rule` about all that clients send from now on.
    pub fn spoil(&self, rule: impl FnMut(Moment) -> Option<Spoil> + Send + 'static) {
        self.script.lock().rule = Some(Box::new(rule));
    }

    /// Lets everything through again. Fails if no commit came to be cut.
    pub fn mend(&self) {
        let script = std::mem::take(&mut *self.script.lock());
        assert_eq!(script.cut, None, "no commit was cut");
    }
}

impl Drop for PostgresRelay {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        _ = TcpStream::connect(self.address);
    }
}

fn carry(mut client: &TcpStream, port: u16, script: &Mutex<Script>) -> io::Result<()> {
    let server = &TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (swallow_reply, mut is_first) = (&AtomicBool::new(false), true);
    thread::scope(|scope| {
        scope.spawn(move || pump(server, client, |_| !swallow_reply.load(Ordering::SeqCst)));
        pump(client, server, |bytes| {
            let moment = match std::mem::take(&mut is_first) {
                true => Moment::Connect,
                false if bytes.windows(COMMIT.len()).any(|part| part == COMMIT) => Moment::Commit,
                false => Moment::Other,
            };
            let Some(spoil) = script.lock().next(moment) else { return true };
            swallow_reply.store(true, Ordering::SeqCst);
            if let Spoil::Refuse(code) = spoil {
                _ = client.write_all(&fatal_error(code));
            }
            spoil == Spoil::Cut(Lose::Reply)
        });
    });
    Ok(())
}

fn fatal_error(code: &str) -> Vec<u8> {
    let fields = format!("SFATAL\0C{code}\0Mrefused by the relay\0\0");
    let length = (fields.len() + 4) as u32;
    [&b"E"[..], &length.to_be_bytes(), fields.as_bytes()].concat()
}

/// Copies until either side ends or `passes` says no, then closes both.
fn pump(mut from: &TcpStream, mut to: &TcpStream, mut passes: impl FnMut(&[u8]) -> bool) {
    let mut buffer = [0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if !passes(&buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    for side in [from, to] {
        _ = side.shutdown(Shutdown::Both);
    }
}
