//! One TLS set-up for every call of a provider.

mod certificate;
mod verifier;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{AlertDescription, ClientConfig, PeerIncompatible, RootCertStore};

use self::certificate::Parsed;
use self::verifier::Verifier;
use crate::{Error, Result, ResultExt, Secret, text, user_path};

const MAX_PEM_BYTES: u64 = 8 << 20;

/// Whom to trust and who to be. The default trusts the system's roots and `SSL_CERT_FILE`.
#[derive(Clone, Default)]
pub struct Tls {
    own_roots: Vec<CertificateDer<'static>>,
    without_system_roots: bool,
    insecure: bool,
    name_check: NameCheck,
    identity: Option<Arc<CertifiedKey>>,
}

/// Where a trusted certificate must have the server's name.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum NameCheck {
    /// Among its alternative names, as Go and browsers require.
    #[default]
    AlternativeNames,
    /// There or in its Common Name, as libpq allows.
    CommonNameToo,
    /// Nowhere: it may be that of any server.
    None,
}

#[derive(Debug)]
struct WeakKey;

impl fmt::Display for WeakKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a certificate has an RSA key of under 2048 bits")
    }
}

impl std::error::Error for WeakKey {}

impl Tls {
    /// Reads a file of certificates or a key, of at most 8 MiB. A leading `~` is the home folder. A key that was given in the
    /// place of its path is not quoted.
    pub fn read_pem(path: impl AsRef<Path>) -> Result<String> {
        let path = crate::file::expand_home(path);
        user_path::check(&path)?;
        text::read(&path, MAX_PEM_BYTES)
    }

    /// Also trusts the certificates in `pem`.
    pub fn trust(mut self, pem: &str) -> Result<Self> {
        for certificate in certificates(pem)? {
            RootCertStore::empty()
                .add(certificate.clone())
                .context("A certificate cannot be read")?;
            self.own_roots.push(certificate);
        }
        Ok(self)
    }

    /// Trusts only what was given to [`trust`](Self::trust).
    #[must_use]
    pub fn without_system_roots(self) -> Self {
        Self { without_system_roots: true, ..self }
    }

    /// Whether to accept any server certificate.
    #[must_use]
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// Sets how the server's name is checked.
    #[must_use]
    pub fn name_check(self, name_check: NameCheck) -> Self {
        Self { name_check, ..self }
    }

    /// Presents a client certificate. Both arguments are PEM.
    pub fn identity(self, certificate: &str, key: &Secret) -> Result<Self> {
        // The parser's own errors can quote the key.
        let key = PrivateKeyDer::from_pem_slice(unindented(key.expose()).as_bytes())
            .map_err(|_| Error::new("The client key is not an unencrypted PEM private key"))?;
        let Ok(key) = aws_lc_rs::default_provider().key_provider.load_private_key(key) else {
            return Err(Error::new(
                "The client key is of a kind that is refused on purpose, or is damaged",
            )
            .hint("Use RSA with at least 2048 bits, ECDSA or Ed25519."));
        };
        let chain = certificates(certificate)?;
        // rustls' own comparison refuses a certificate of X.509 version 1.
        let certified =
            chain.first().and_then(|own| Parsed::new(own).ok()).map(|own| own.public_key());
        if certified.zip(key.public_key()).is_some_and(|(certified, own)| certified != *own) {
            return Err(Error::new("The client certificate and key cannot be used together")
                .hint("The certificate is for another key."));
        }
        let identity = CertifiedKey::new(chain, key);
        Ok(Self { identity: Some(Arc::new(identity)), ..self })
    }

    /// What to tell the user, if a handshake may have failed over something that is refused on purpose.
    pub fn weakness(error: &rustls::Error) -> Option<&'static str> {
        use rustls::CertificateError::UnsupportedSignatureAlgorithmContext;
        use rustls::Error::{AlertReceived, InvalidCertificate, Other};
        match error {
            Other(cause) if cause.0.is::<WeakKey>() => Some(
                "RSA keys of under 2048 bits are refused on purpose, as they can be broken. Give \
                 the server, or its CA, a stronger key.",
            ),
            InvalidCertificate(UnsupportedSignatureAlgorithmContext { .. }) => Some(
                "Certificates that are signed with SHA-1 or MD5 are refused on purpose. Have the \
                 certificate issued again with SHA-256.",
            ),
            AlertReceived(AlertDescription::ProtocolVersion)
            | rustls::Error::PeerIncompatible(PeerIncompatible::ServerDoesNotSupportTls12Or13) => {
                Some(
                    "TLS 1.0 and 1.1 are refused on purpose. Turn TLS 1.2 or 1.3 on at the server.",
                )
            }
            AlertReceived(
                AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity,
            ) => Some(
                "The server may offer only CBC ciphers or RSA key exchange, which are refused on \
                 purpose. Turn on TLS 1.3 there, or an ECDHE suite with AES-GCM or ChaCha20.",
            ),
            _ => None,
        }
    }

    /// The set-up for a client of any protocol.
    pub fn client_config(&self) -> Result<ClientConfig> {
        let crypto = Arc::new(aws_lc_rs::default_provider());
        let verifier = Verifier::new(self.clone(), Arc::clone(&crypto));
        let config = ClientConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(match &self.identity {
            Some(identity) => config
                .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(Arc::clone(identity)))),
            None => config.with_no_client_auth(),
        })
    }
}

/// PEM pasted into a heredoc is often indented.
fn unindented(pem: &str) -> String {
    pem.trim_start_matches('\u{feff}').lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> =
        CertificateDer::pem_slice_iter(unindented(pem).as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        Error::new("No PEM certificate was found")
            .hint("A certificate starts with -----BEGIN CERTIFICATE-----.")
    })
}
