//! The client against a scripted server on loopback.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod credentials;
mod errors;
mod gone;
mod retries;
mod server;
mod sharing;
mod wire;

use std::time::Duration;

use interlock::Cx;
use interlock_http::{Builder, Client, Settings};
use tokio::task::JoinSet;

const MINUTE: Duration = Duration::from_secs(60);

fn builder(url: &str) -> Builder {
    let settings = Settings {
        address: "`address`",
        ca: "`ca`",
        insecure: "`insecure`",
        plain_text: Some("`plain_text`"),
        client_certificate: Some("`identity`"),
    };
    Client::builder(url, settings).unwrap()
}

fn cx() -> Cx {
    Cx::for_test().0
}

/// Runs `count` calls of one process at once.
async fn together<T, F>(
    count: usize,
    cx: &Cx,
    client: &Client,
    call: impl Fn(Client, Cx) -> F,
) -> Vec<T>
where
    T: Send + 'static,
    F: Future<Output = T> + Send + 'static,
{
    let calls: JoinSet<T> =
        (0..count).map(|_| call(client.clone(), cx.for_another_test_call())).collect();
    calls.join_all().await
}
