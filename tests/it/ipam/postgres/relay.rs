//! A loopback relay in front of PostgreSQL that cuts a connection at its commit.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::Result;
use parking_lot::Mutex;

/// The protocol's message for the query `COMMIT`.
const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";

/// What the cut swallows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lose {
    /// The server rolls back.
    Request,
    /// The server commits.
    Reply,
}

#[derive(Default)]
struct Script {
    /// The next cut, and whether the server is then out of reach.
    cut: Option<(Lose, bool)>,
    is_away: bool,
}

pub struct Relay {
    /// The database's URL through the relay.
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Relay {
    pub fn to(url: &str, port: u16) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = url.replace(&format!("127.0.0.1:{port}"), &listener.local_addr()?.to_string());
        let script = Arc::new(Mutex::new(Script::default()));
        let shared = script.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().filter(|_| !shared.lock().is_away) {
                let script = shared.clone();
                thread::spawn(move || carry(&client, port, &script));
            }
        });
        Ok(Self { url, script })
    }

    pub fn cut_next_commit(&self, lose: Lose) {
        self.script.lock().cut = Some((lose, false));
    }

    pub fn cut_next_commit_and_stay_away(&self, lose: Lose) {
        self.script.lock().cut = Some((lose, true));
    }

    /// Lets connections through again. Fails if no commit came to be cut.
    pub fn mend(&self) {
        let script = std::mem::take(&mut *self.script.lock());
        assert_eq!(script.cut, None, "no commit was cut");
    }
}

fn carry(client: &TcpStream, port: u16, script: &Mutex<Script>) -> io::Result<()> {
    let server = &TcpStream::connect(("127.0.0.1", port))?;
    let swallow_reply = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| pump(server, client, |_| !swallow_reply.load(Ordering::SeqCst)));
        pump(client, server, |bytes| {
            let mut script = script.lock();
            let is_commit = bytes.windows(COMMIT.len()).any(|window| window == COMMIT);
            let Some((lose, stays_away)) = script.cut.take_if(|_| is_commit) else { return true };
            script.is_away = stays_away;
            swallow_reply.store(true, Ordering::SeqCst);
            lose == Lose::Reply
        });
    });
    Ok(())
}

/// Copies until either side ends or `passes` says no, then closes both.
fn pump(mut from: &TcpStream, mut to: &TcpStream, passes: impl Fn(&[u8]) -> bool) {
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
