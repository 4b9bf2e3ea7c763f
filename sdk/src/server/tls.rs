//! Mutual TLS with the one certificate that the CLI handed over.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use tokio_rustls::TlsAcceptor;

use crate::{Result, ResultExt};

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Ours, as the handshake line carries it.
    pub certificate: String,
}

impl Tls {
    /// `None` when the CLI runs with `TF_DISABLE_PLUGIN_TLS` and so sends no certificate.
    pub fn from_env() -> Result<Option<Self>> {
        let pem = std::env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
        pem.map(|pem| Self::pinned_to(&pem).context("Cannot set up TLS with the CLI")).transpose()
    }

    fn pinned_to(client_pem: &str) -> Result<Self> {
        // The CLI signs with P-521, which aws-lc has and ring lacks.
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = Pinned {
            certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())?,
            algorithms: crypto.signature_verification_algorithms,
        };
        let ours = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(ours.signing_key.serialize_der());
        let mut config = rustls::ServerConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(Arc::new(verifier))
            .with_single_cert(vec![ours.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.send_tls13_tickets = 0;
        let certificate = STANDARD_NO_PAD.encode(ours.cert.der());
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }
}

/// The stock verifier refuses the CLI's certificate for being marked as a CA.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if *presented != self.certificate {
            return Err(CertificateError::UnknownIssuer.into());
        }
        Ok(ClientCertVerified::assertion())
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

#[cfg(test)]
mod tests {
    use rcgen::{CertifiedKey, KeyPair};

    use super::*;

    async fn admits(tls: &Tls, client: Option<&CertifiedKey<KeyPair>>) -> bool {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(STANDARD_NO_PAD.decode(&tls.certificate).unwrap().into()).unwrap();
        let config = rustls::ClientConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots);
        let config = match client {
            None => config.with_no_client_auth(),
            Some(client) => {
                let key = PrivatePkcs8KeyDer::from(client.signing_key.serialize_der());
                config.with_client_auth_cert(vec![client.cert.der().clone()], key.into()).unwrap()
            }
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
        let connecting = connector.connect("localhost".try_into().unwrap(), near);
        tokio::join!(tls.acceptor.accept(far), connecting).0.is_ok()
    }

    #[tokio::test]
    async fn only_the_pinned_client_is_admitted() {
        let [cli, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed([]).unwrap());
        let tls = Tls::pinned_to(&cli.cert.pem()).unwrap();
        assert!(admits(&tls, Some(&cli)).await);
        assert!(!admits(&tls, Some(&other)).await);
        assert!(!admits(&tls, None).await);
    }

    #[test]
    fn start_up_does_not_wait_for_cpu_jitter() {
        let jitter = aws_lc_rs::try_fips_cpu_jitter_entropy();
        assert!(jitter.is_err(), "build with AWS_LC_SYS_NO_JITTER_ENTROPY=1");
    }
}
