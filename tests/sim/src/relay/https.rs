//! A [`Server`] whose service is a real HTTPS server.

use std::sync::Arc;

use anyhow::Result;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::{Reply, Request, Server};

/// They describe one connection, or a body that is passed on whole and uncompressed.
const OWN_HEADERS: [&str; 6] =
    ["accept-encoding", "connection", "content-length", "date", "host", "transfer-encoding"];

/// Serves plain HTTP, and hands each request to `port` of 127.0.0.1, whose certificate `ca_pem`
/// signed. Bodies must be text, and must end: a watch cannot pass.
pub fn https(port: u16, ca_pem: &str) -> Result<Server> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(ca_pem.as_bytes())?)?;
    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls.with_root_certificates(roots).with_no_client_auth())
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    Server::start(None, move |request| {
        let passed = pass_on(client.clone(), port, request);
        async { passed.await.unwrap_or_else(|error| Reply::text(502, &format!("{error:#}"))) }
    })
}

async fn pass_on(client: reqwest::Client, port: u16, request: Request) -> Result<Reply> {
    let url = format!("https://127.0.0.1:{port}{}", request.target());
    let mut outgoing = client.request(request.method.parse()?, url).body(request.body);
    for (name, value) in request.headers {
        if !OWN_HEADERS.contains(&name.as_str()) {
            outgoing = outgoing.header(name, value);
        }
    }
    let response = outgoing.send().await?;
    let mut reply = Reply::status(response.status().as_u16());
    for (name, value) in response.headers() {
        if !OWN_HEADERS.contains(&name.as_str()) {
            reply = reply.header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
        }
    }
    Ok(Reply { body: response.text().await?, ..reply })
}
