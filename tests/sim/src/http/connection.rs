//! Takes the requests of one connection through the journal, gates, faults and the service.

use std::pin::Pin;
use std::sync::Arc;

use anyhow::{Result, bail};
use axum::body::{Body, to_bytes};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use super::fault::Script;
use super::{Fault, Journal, Reply, Request, pattern};
use crate::gate::Gates;

const TLS_HANDSHAKE: u8 = 0x16;
const LARGEST_BODY: usize = 64 << 20;

type Handler = dyn Fn(Request) -> Pin<Box<dyn Future<Output = Reply> + Send>> + Send + Sync;

pub struct Shared {
    pub handler: Box<Handler>,
    pub acceptor: Option<TlsAcceptor>,
    pub journal: Journal,
    pub script: Script,
    pub request_gates: Gates,
    pub reply_gates: Gates,
    pub cut: watch::Sender<()>,
}

enum Outcome {
    Send(Reply),
    Close,
    Hang,
}

pub async fn serve(stream: TcpStream, shared: Arc<Shared>) -> Result<()> {
    stream.set_nodelay(true)?;
    let Some(acceptor) = shared.acceptor.clone() else {
        return speak_http(stream, shared, false).await;
    };
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first != [TLS_HANDSHAKE] {
        return speak_http(stream, shared, true).await;
    }
    match acceptor.accept(stream).into_fallible().await {
        Ok(stream) => speak_http(stream, shared, false).await,
        Err((error, mut stream)) => {
            // Closing on unread data sends a reset, which can overtake the alert that says why.
            stream.shutdown().await?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
            Err(error.into())
        }
    }
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    shared: Arc<Shared>,
    redirect: bool,
) -> Result<()> {
    let service = service_fn(move |request| answer(request, shared.clone(), redirect));
    Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
}

async fn answer(
    request: hyper::Request<Incoming>,
    shared: Arc<Shared>,
    redirect: bool,
) -> Result<hyper::Response<Body>> {
    let (head, body) = request.into_parts();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let request = Request {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        headers: head.headers.iter().map(|(k, v)| (k.to_string(), text(v.as_bytes()))).collect(),
        body: text(&to_bytes(Body::new(body), LARGEST_BODY).await?),
    };
    // A task of its own, because a write goes on when its client hangs up.
    let work = tokio::spawn(async move {
        let call = shared.journal.begin(request.clone());
        let outcome =
            if redirect { Outcome::Send(to_https(&request)) } else { run(&shared, request).await };
        let status = if let Outcome::Send(reply) = &outcome { Some(reply.status) } else { None };
        shared.journal.end(call, status);
        outcome
    });
    match work.await? {
        Outcome::Send(reply) => {
            let mut response = hyper::Response::builder().status(reply.status);
            for (name, value) in reply.headers {
                response = response.header(name, value);
            }
            let body = reply.stream.map_or_else(|| reply.body.into(), Body::new);
            Ok(response.body(body)?)
        }
        Outcome::Close => bail!("a scripted disconnection"),
        Outcome::Hang => std::future::pending().await,
    }
}

async fn run(shared: &Shared, request: Request) -> Outcome {
    // Windows' HTTP server does this, and so do many gateways.
    if matches!(request.method.as_str(), "POST" | "PUT" | "PATCH")
        && request.header("content-length").is_none()
        && request.header("transfer-encoding").is_none()
    {
        return Outcome::Send(Reply::html(411, "<h2>Length Required</h2>"));
    }
    let picks = |route: &str| pattern::matches(route, &request);
    shared.request_gates.pass(picks).await;
    let instead = match shared.script.next(&request) {
        Fault::Reply(reply) => return Outcome::Send(reply),
        Fault::Disconnect => return Outcome::Close,
        Fault::Stall => return Outcome::Hang,
        Fault::ReplaceReply(reply) => Some(Outcome::Send(reply)),
        Fault::LoseReply => Some(Outcome::Close),
        Fault::StallReply => Some(Outcome::Hang),
        Fault::Pass => None,
    };
    let reply = (shared.handler)(request.clone()).await;
    shared.reply_gates.pass(picks).await;
    instead.unwrap_or(Outcome::Send(reply))
}

fn to_https(request: &Request) -> Reply {
    let host = request.header("host").unwrap_or_default();
    let url = format!("https://{host}{}", request.target());
    let page = format!("<a href=\"{url}\">Temporary Redirect</a>.\n\n");
    Reply::html(307, &page).header("Location", &url)
}
