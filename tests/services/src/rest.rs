//! A blocking JSON client, so that tests see a server without the code that they test.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use interlock_test::DEADLINE;
use once_cell::sync::OnceCell;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

/// A client of one server, as one caller.
#[derive(Clone, Debug)]
pub struct Rest {
    client: reqwest::Client,
    base: String,
    token: Option<String>,
}

/// An answer, good or bad.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The body; one that is not JSON is a string.
    pub body: Value,
}

impl Reply {
    /// The body, if the status is one of success.
    pub fn ok(self) -> Result<Value> {
        ensure!((200..300).contains(&self.status), "status {}: {}", self.status, self.body);
        Ok(self.body)
    }
}

impl Rest {
    /// An anonymous client of the URL `base`, which trusts only the PEM certificate `root`.
    pub fn new(base: &str, root: Option<&str>) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        if let Some(pem) = root {
            roots.add(CertificateDer::from_pem_slice(pem.as_bytes())?)?;
        }
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DEADLINE)
            .build()?;
        Ok(Self { client, base: base.to_owned(), token: None })
    }

    /// The same client, calling with the bearer token `token`.
    pub fn bearer(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    /// Makes one request. Only a lack of an answer is an error.
    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Reply> {
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let mut request = self.client.request(method.parse()?, format!("{}{path}", self.base));
        request = request.header("Content-Type", format!("application/{kind}"));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = body {
            request = request.body(body.to_string());
        }
        let answer = runtime()?.block_on(async {
            let response = request.send().await?;
            reqwest::Result::Ok((response.status().as_u16(), response.text().await?))
        });
        let (status, text) = answer.with_context(|| format!("{method} {path}"))?;
        Ok(Reply { status, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) })
    }

    /// Makes a request that must succeed, and gives the answer's body.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        self.send(method, path, Some(body))?.ok().with_context(|| format!("{method} {path}"))
    }

    /// The body at `path`, which must be there.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.send("GET", path, None)?.ok().with_context(|| format!("GET {path}"))
    }

    /// Deletes `path`, which must be there.
    pub fn delete(&self, path: &str) -> Result<Value> {
        self.send("DELETE", path, None)?.ok().with_context(|| format!("DELETE {path}"))
    }
}

fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceCell<Runtime> = OnceCell::new();
    let build = || Builder::new_multi_thread().worker_threads(1).enable_all().build();
    Ok(RUNTIME.get_or_try_init(build)?)
}
