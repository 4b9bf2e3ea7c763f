//! An HTTP/1.1 server whose replies are raw text, so that they can be as wrong as a test needs.

use std::sync::Arc;

use interlock_http::Client;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

/// The reply that hangs up instead.
pub const HANG_UP: String = String::new();

pub struct Server {
    pub url: String,
    journal: Arc<Mutex<Journal>>,
}

#[derive(Default)]
struct Journal {
    requests: Vec<String>,
    connections: usize,
}

pub fn reply(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

pub fn ok(body: &str) -> String {
    reply(200, "", body)
}

impl Server {
    /// Gives these replies in turn, and then the last again and again.
    pub async fn scripted<const N: usize>(replies: [String; N]) -> Self {
        Self::start(move |index, _| std::future::ready(replies[index.min(N - 1)].clone())).await
    }

    /// `answer` gets each request's number and whole text.
    pub async fn start<F>(answer: impl Fn(usize, String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = String> + Send,
    {
        Self::with_tls(None, answer).await
    }

    pub async fn with_tls<F>(
        tls: Option<TlsAcceptor>,
        answer: impl Fn(usize, String) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = String> + Send,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self {
            url: format!("{scheme}://{}", listener.local_addr().unwrap()),
            journal: Arc::default(),
        };
        let (journal, answer) = (Arc::clone(&server.journal), Arc::new(answer));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                journal.lock().connections += 1;
                let (journal, answer, tls) =
                    (Arc::clone(&journal), Arc::clone(&answer), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(stream).await?, &journal, &*answer).await,
                        None => serve(stream, &journal, &*answer).await,
                    }
                });
            }
        });
        server
    }

    pub fn client(&self) -> Client {
        crate::builder(&self.url).build().unwrap()
    }

    pub fn requests(&self) -> Vec<String> {
        self.journal.lock().requests.clone()
    }

    pub fn count(&self, start: &str) -> usize {
        self.requests().iter().filter(|request| request.starts_with(start)).count()
    }

    pub fn connections(&self) -> usize {
        self.journal.lock().connections
    }
}

async fn serve<F: Future<Output = String>>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    journal: &Mutex<Journal>,
    answer: &impl Fn(usize, String) -> F,
) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(first) = stream.fill_buf().await?.first() {
        if !first.is_ascii_uppercase() {
            return stream.write_all(reply(400, "", "").as_bytes()).await;
        }
        let mut request = String::new();
        while !request.ends_with("\r\n\r\n") && stream.read_line(&mut request).await? > 0 {}
        // Tests look for header names in lower case.
        let lower = |line: &str| match line.split_once(": ") {
            Some((name, value)) => format!("{}: {value}", name.to_lowercase()),
            None => line.to_owned(),
        };
        let mut request: String = request.split_inclusive('\n').map(lower).collect();
        let length =
            request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut request).await?;
        let index = {
            let mut journal = journal.lock();
            journal.requests.push(request.clone());
            journal.requests.len() - 1
        };
        let reply = answer(index, request).await;
        if reply == HANG_UP {
            break;
        }
        stream.write_all(reply.as_bytes()).await?;
        stream.flush().await?;
    }
    Ok(())
}
