//! A listener on loopback, and the handle that a test steers it by.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};

use super::connection::{self, Shared};
use super::{Fault, Journal, Pki, Reply, Request, Scripted, Tls, tls};
use crate::Gate;

/// An HTTP/1.1 server on a free port of 127.0.0.1. Dropping it closes the port.
///
/// A request is journalled, waits at request gates, meets its fault, is handled, and waits at
/// reply gates, in that order. See [Routes](crate#routes) for the form of a `route`.
pub struct Server {
    addr: SocketAddr,
    pki: Option<Pki>,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Serves `handler`. With `tls`, plain HTTP on the same port gets a 307 to `https`.
    pub fn start<F>(
        tls: Option<&Tls>,
        handler: impl Fn(Request) -> F + Send + Sync + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let (pki, acceptor) = tls.map(tls::set_up).transpose()?.unzip();
        let shared = Arc::new(Shared {
            handler: Box::new(move |request| Box::pin(handler(request))),
            acceptor,
            journal: Journal::default(),
            script: Default::default(),
            request_gates: Default::default(),
            reply_gates: Default::default(),
            cut: watch::Sender::new(()),
        });
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            socket.listen(1024)?
        };
        let addr = listener.local_addr()?;
        runtime.spawn(accept(listener, shared.clone()));
        // A runtime cannot be dropped inside another, so a thread owns it and async tests work too.
        let (stop, stopped) = oneshot::channel();
        let owner = thread::spawn(move || drop(runtime.block_on(stopped)));
        Ok(Self { addr, pki, shared, running: Some((stop, owner)) })
    }

    /// `127.0.0.1` and the port.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The scheme and address, with no path.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.pki.is_some() { "https" } else { "http" }, self.addr)
    }

    /// The certificates, if it serves TLS.
    pub fn pki(&self) -> Option<&Pki> {
        self.pki.as_ref()
    }

    /// What it has been asked.
    pub fn journal(&self) -> &Journal {
        &self.shared.journal
    }

    /// Gives `fault` to the next `count` requests on `route`; `usize::MAX` is all of them. Faults
    /// that pick the same request take their turns in the order they were added.
    pub fn fault(&self, route: &str, count: usize, fault: Fault) -> Scripted {
        self.shared.script.add(route, count, fault)
    }

    /// Lets `choose` decide about each later request that no [`Self::fault`] picks. It replaces
    /// an earlier one, and must not block.
    pub fn spoil(&self, choose: impl FnMut(&Request) -> Fault + Send + 'static) {
        self.shared.script.otherwise(Box::new(choose));
    }

    /// Removes the faults that are left, and what [`Self::spoil`] set.
    pub fn clear_faults(&self) {
        self.shared.script.clear();
    }

    /// Holds requests on `route` before the service sees them.
    pub fn hold_requests(&self, route: &str) -> Gate {
        self.shared.request_gates.add(route)
    }

    /// Holds replies on `route` after the service has done the work.
    pub fn hold_replies(&self, route: &str) -> Gate {
        self.shared.reply_gates.add(route)
    }

    /// Closes every open connection, idle or not. New ones are accepted.
    pub fn cut_connections(&self) {
        self.shared.cut.send_replace(());
    }
}

impl Drop for Server {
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
            Ok((stream, _)) => {
                shared.journal.connected();
                let (mut cut, shared) = (shared.cut.subscribe(), shared.clone());
                tokio::spawn(async move {
                    // A failed connection is the client's to report.
                    tokio::select! {
                        biased;
                        _ = cut.changed() => {}
                        _ = connection::serve(stream, shared) => {}
                    }
                });
            }
            // Out of descriptors, most likely: let some connections end.
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
        }
    }
}
