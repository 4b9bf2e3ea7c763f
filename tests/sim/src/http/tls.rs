//! A throwaway certificate authority, and the server's TLS set-up under it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tempfile::TempDir;
use tokio_rustls::TlsAcceptor;

/// How to serve HTTPS.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// Names that the certificate holds besides `127.0.0.1`.
    pub names: Vec<String>,
    /// Whether the handshake demands the client certificate in [`Pki`].
    pub require_client_certificate: bool,
}

/// What a client needs, as PEM text and as files that last as long as the server.
#[derive(Debug)]
pub struct Pki {
    /// The authority that signed both the server's and the client's certificate.
    pub ca_pem: String,
    /// A file that holds [`Self::ca_pem`].
    pub ca_file: PathBuf,
    /// A client certificate that the server accepts.
    pub client_cert_pem: String,
    /// A file that holds [`Self::client_cert_pem`].
    pub client_cert_file: PathBuf,
    /// The client certificate's key.
    pub client_key_pem: String,
    /// A file that holds [`Self::client_key_pem`].
    pub client_key_file: PathBuf,
    /// Whether the server demands that certificate.
    pub requires_client_certificate: bool,
    _folder: TempDir,
}

pub fn set_up(tls: &Tls) -> Result<(Pki, TlsAcceptor)> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    // Its own name, so that another simulator's certificate is of an unknown issuer, not forged.
    let name = format!("Interlock test CA {:08x}", fastrand::u32(..));
    authority.distinguished_name.push(DnType::CommonName, name);
    let key = KeyPair::generate()?;
    let ca = authority.self_signed(&key)?;
    let issuer = Issuer::new(authority, key);
    let leaf = |names: Vec<String>, purpose| {
        let (mut params, key) = (CertificateParams::new(names)?, KeyPair::generate()?);
        params.extended_key_usages = vec![purpose];
        anyhow::Ok((params.signed_by(&key, &issuer)?, key))
    };
    let names = [&["127.0.0.1".to_owned()], &tls.names[..]].concat();
    let (server, server_key) = leaf(names, ExtendedKeyUsagePurpose::ServerAuth)?;
    let (client, client_key) = leaf(vec!["client".into()], ExtendedKeyUsagePurpose::ClientAuth)?;

    let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = if tls.require_client_certificate {
        let mut roots = RootCertStore::empty();
        roots.add(ca.der().clone())?;
        WebPkiClientVerifier::builder_with_provider(roots.into(), crypto.clone()).build()?
    } else {
        WebPkiClientVerifier::no_client_auth()
    };
    let server_key = PrivatePkcs8KeyDer::from(server_key.serialize_der());
    let mut config = ServerConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![server.der().clone()], server_key.into())?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];

    let folder = tempfile::tempdir()?;
    let save = |name: &str, pem: String| {
        let path = folder.path().join(name);
        fs::write(&path, &pem).map(|()| (pem, path))
    };
    let (ca_pem, ca_file) = save("ca.pem", ca.pem())?;
    let (client_cert_pem, client_cert_file) = save("client.pem", client.pem())?;
    let (client_key_pem, client_key_file) = save("client.key", client_key.serialize_pem())?;
    let pki = Pki {
        ca_pem,
        ca_file,
        client_cert_pem,
        client_cert_file,
        client_key_pem,
        client_key_file,
        requires_client_certificate: tls.require_client_certificate,
        _folder: folder,
    };
    Ok((pki, Arc::new(config).into()))
}
