//! Whether to trust a server.

use std::path::Path;
use std::sync::Arc;
use std::{env, fmt};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};

use super::certificate::Parsed;
use super::{NameCheck, Tls, WeakKey};
use crate::Lazy;

/// These systems fetch roots and intermediates on demand, so only their own verifiers know them.
const HAS_PLATFORM_VERIFIER: bool = cfg!(any(windows, target_vendor = "apple"));
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

pub struct Verifier {
    tls: Tls,
    crypto: Arc<CryptoProvider>,
    own_roots: Roots,
    /// Loaded only if a certificate needs them, since every process would pay for it.
    file_roots: Lazy<Roots>,
    folder_roots: Lazy<Roots>,
}

struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
}

/// What a server has sent.
struct Chain<'a> {
    leaf: &'a CertificateDer<'a>,
    intermediates: &'a [CertificateDer<'a>],
    now: UnixTime,
}

impl Verifier {
    pub fn new(tls: Tls, crypto: Arc<CryptoProvider>) -> Self {
        let own_roots = Roots::new(tls.own_roots.clone());
        Self { tls, crypto, own_roots, file_roots: Lazy::default(), folder_roots: Lazy::default() }
    }

    fn algorithms(&self) -> &WebPkiSupportedAlgorithms {
        &self.crypto.signature_verification_algorithms
    }

    /// Tries the user's roots, then the system's. The first fault other than an unknown issuer is
    /// the one that tells most.
    fn check_trust(&self, chain: &Chain, name: &ServerName<'_>, ocsp: &[u8]) -> Result<(), Error> {
        let Err(mut failure) = self.own_roots.check(chain, self.algorithms()) else {
            return Ok(());
        };
        if self.tls.without_system_roots {
            return Err(failure);
        }
        let sources = [
            (&self.file_roots, Roots::from_file as fn() -> Roots),
            (&self.folder_roots, Roots::from_folders),
        ];
        for (cache, load) in sources {
            let Ok(roots) = cache.get(|| Ok(load())) else { continue };
            match roots.check(chain, self.algorithms()) {
                Ok(()) => return Ok(()),
                Err(error) if failure == CertificateError::UnknownIssuer.into() => failure = error,
                Err(_) => {}
            }
        }
        if !HAS_PLATFORM_VERIFIER {
            return Err(failure);
        }
        let platform = rustls_platform_verifier::Verifier::new(Arc::clone(&self.crypto))?;
        platform
            .verify_server_cert(chain.leaf, chain.intermediates, name, ocsp, chain.now)
            .map(drop)
    }

    fn check_name(&self, leaf: &CertificateDer<'_>, name: &ServerName<'_>) -> Result<(), Error> {
        let in_alternatives = match ParsedCertificate::try_from(leaf) {
            Ok(parsed) => verify_server_name(&parsed, name),
            Err(_) => Err(CertificateError::NotValidForName.into()),
        };
        let is_common_name =
            || Parsed::new(leaf).is_ok_and(|leaf| leaf.common_name_is(&name.to_str()));
        match self.tls.name_check {
            NameCheck::None => Ok(()),
            NameCheck::CommonNameToo if in_alternatives.is_err() && is_common_name() => Ok(()),
            _ => in_alternatives,
        }
    }

    /// `failure`, unless a short key on the way to a root is the real cause.
    fn root_cause(
        &self,
        failure: Error,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
    ) -> Error {
        let sent = parse_all([leaf].into_iter().chain(intermediates));
        let roots = parse_all(&self.own_roots.certificates);
        let issuers = roots.iter().filter(|root| sent.iter().any(|sent| root.is_issuer_of(sent)));
        if sent.iter().chain(issuers).any(Parsed::has_weak_key) {
            return Error::Other(OtherError(Arc::new(WeakKey)));
        }
        failure
    }
}

impl Roots {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Self { certificates, anchors }
    }

    /// Those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, or else the system's bundle.
    fn from_file() -> Self {
        let is_named =
            ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some());
        if HAS_PLATFORM_VERIFIER && !is_named {
            return Self::new(Vec::new());
        }
        let found = rustls_native_certs::load_native_certs();
        if let Some(error) = found.errors.first()
            && found.certs.is_empty()
        {
            tracing::warn!("Cannot load the system's root certificates: {error}");
        }
        Self::new(found.certs)
    }

    /// As in Go and OpenSSL, `SSL_CERT_FILE` alone leaves the system's folders trusted.
    fn from_folders() -> Self {
        let mut certificates = Vec::new();
        if !HAS_PLATFORM_VERIFIER
            && env::var_os("SSL_CERT_FILE").is_some()
            && env::var_os("SSL_CERT_DIR").is_none()
        {
            for folder in SYSTEM_FOLDERS.map(Path::new) {
                certificates
                    .extend(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
            }
        }
        Self::new(certificates)
    }

    fn check(&self, chain: &Chain, algorithms: &WebPkiSupportedAlgorithms) -> Result<(), Error> {
        let Chain { leaf, intermediates, now } = *chain;
        let usual = ParsedCertificate::try_from(leaf).and_then(|parsed| {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.anchors,
                intermediates,
                now,
                algorithms.all,
            )
        });
        let Err(failure) = usual else { return Ok(()) };
        let Ok(parsed) = Parsed::new(leaf) else { return Err(failure) };
        // A server's very certificate may be trusted, whoever issued it.
        if self.certificates.iter().any(|trusted| trusted == leaf) {
            return parsed.check_use(now);
        }
        if !parsed.is_unusual() {
            return Err(failure);
        }
        parsed.check_chain(
            &parse_all(intermediates),
            &parse_all(&self.certificates),
            now,
            algorithms,
        )
    }
}

fn parse_all<'a, 'b: 'a>(
    certificates: impl IntoIterator<Item = &'a CertificateDer<'b>>,
) -> Vec<Parsed> {
    certificates.into_iter().filter_map(|der| Parsed::new(der).ok()).collect()
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.tls.insecure {
            let trusted = self.check_trust(&Chain { leaf, intermediates, now }, name, ocsp);
            trusted.map_err(|failure| self.root_cause(failure, leaf, intermediates))?;
            self.check_name(leaf, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let verified = if ParsedCertificate::try_from(leaf).is_ok() {
            verify_tls12_signature(message, leaf, signed, self.algorithms())
        } else {
            let parsed = Parsed::new(leaf)?;
            let mut offered =
                self.algorithms().mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
            if offered.any(|(_, algorithms)| parsed.signed(message, signed.signature(), algorithms))
            {
                Ok(HandshakeSignatureValid::assertion())
            } else {
                Err(CertificateError::BadSignature.into())
            }
        };
        verified.map_err(|failure| self.root_cause(failure, leaf, &[]))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let verified = if ParsedCertificate::try_from(leaf).is_ok() {
            verify_tls13_signature(message, leaf, signed, self.algorithms())
        } else {
            let key = Parsed::new(leaf)?.public_key().into();
            verify_tls13_signature_with_raw_key(message, &key, signed, self.algorithms())
        };
        verified.map_err(|failure| self.root_cause(failure, leaf, &[]))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms().supported_schemes()
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Verifier")
    }
}
