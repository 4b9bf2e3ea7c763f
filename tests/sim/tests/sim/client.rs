//! A blocking client with no retries, redirects or proxies.

use std::sync::Arc;

use anyhow::Result;
use interlock_sim::Server;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::Value;

pub struct Client {
    http: reqwest::Client,
    runtime: tokio::runtime::Runtime,
    pub base: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    /// A body that is not JSON is a string.
    pub body: Value,
}

impl Client {
    /// Trusts the server's authority, and shows the client certificate if `identified`.
    pub fn new(server: &Server, identified: bool) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        if let Some(pki) = server.pki() {
            roots.add(CertificateDer::from_pem_file(&pki.ca_file)?)?;
        }
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots);
        let tls = match server.pki().filter(|_| identified) {
            Some(pki) => tls.with_client_auth_cert(
                vec![CertificateDer::from_pem_file(&pki.client_cert_file)?],
                PrivateKeyDer::from_pem_file(&pki.client_key_file)?,
            )?,
            None => tls.with_no_client_auth(),
        };
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { http, runtime, base: server.url() })
    }

    pub fn get(&self, path: &str) -> Result<Answer> {
        self.send("GET", path, &[], "")
    }

    pub fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Answer> {
        let mut request = self.http.request(method.parse()?, format!("{}{path}", self.base));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if method != "GET" {
            request = request.header("Content-Length", body.len());
        }
        self.runtime.block_on(async {
            let response = request.body(body.to_owned()).send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = response.text().await?;
            let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
            Ok(Answer { status, headers, body })
        })
    }
}
