//! One TLS set-up for every call of a provider.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::{Error, Lazy, Result, ResultExt, Secret, text, user_path};

const MAX_PEM_BYTES: u64 = 8 << 20;

/// Whom to trust and who to be. The default trusts the system's roots (or `SSL_CERT_FILE`).
#[derive(Clone, Default)]
pub struct Tls {
    own_roots: Vec<CertificateDer<'static>>,
    without_system_roots: bool,
    insecure: bool,
    any_name: bool,
    identity: Option<Arc<CertifiedKey>>,
}

impl Tls {
    /// Reads a file of certificates or a key, of at most 8 MiB. A key that was given in the
    /// place of its path is not quoted.
    pub fn read_pem(path: impl AsRef<Path>) -> Result<String> {
        user_path::check(path.as_ref())?;
        text::read(path.as_ref(), MAX_PEM_BYTES)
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

    /// Whether a trusted certificate may be that of any server.
    #[must_use]
    pub fn any_name(self, any_name: bool) -> Self {
        Self { any_name, ..self }
    }

    /// Presents a client certificate. Both arguments are PEM.
    pub fn identity(self, certificate: &str, key: &Secret) -> Result<Self> {
        // The parser's own errors can quote the key.
        let key = PrivateKeyDer::from_pem_slice(unindented(key.expose()).as_bytes())
            .map_err(|_| Error::new("The client key is not an unencrypted PEM private key"))?;
        let identity =
            CertifiedKey::from_der(certificates(certificate)?, key, &aws_lc_rs::default_provider())
                .context("The client certificate and key cannot be used together")?;
        Ok(Self { identity: Some(Arc::new(identity)), ..self })
    }

    /// The set-up for a client of any protocol.
    pub fn client_config(&self) -> Result<ClientConfig> {
        let crypto = Arc::new(aws_lc_rs::default_provider());
        let mut own_roots = RootCertStore::empty();
        own_roots.add_parsable_certificates(self.own_roots.iter().cloned());
        let algorithms = crypto.signature_verification_algorithms;
        let verifier =
            Verifier { tls: self.clone(), own_roots, system_roots: Lazy::default(), algorithms };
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

struct Verifier {
    tls: Tls,
    own_roots: RootCertStore,
    /// Loaded only if a certificate needs them, since every process would pay for it.
    system_roots: Lazy<RootCertStore>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl std::fmt::Debug for Verifier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Verifier")
    }
}

fn load_system_roots() -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    let mut found = rustls_native_certs::load_native_certs();
    roots.add_parsable_certificates(found.certs);
    match found.errors.pop() {
        Some(error) if roots.is_empty() => Err(error.into()),
        _ => Ok(roots),
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.tls.insecure {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(presented)?;
        let chains_to = |roots| {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )
        };
        match chains_to(&self.own_roots) {
            Ok(()) => {}
            // A self-signed server often marks itself as a CA. Go accepts that when the very
            // certificate is trusted; its dates were checked before this objection.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if self.tls.own_roots.contains(presented) => {}
            Err(error) if self.tls.without_system_roots => return Err(error),
            Err(error) => match self.system_roots.get(load_system_roots) {
                Ok(roots) => chains_to(roots).map_err(|_| error)?,
                Err(cause) => {
                    tracing::warn!("Cannot load the system's root certificates: {cause}");
                    return Err(error);
                }
            },
        }
        if !self.tls.any_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
