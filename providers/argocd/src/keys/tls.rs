//! Certificates and private keys in PEM.

use interlock::{Error, Result, Secret};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::Certificate;
use x509_cert::der::Decode;

const NOT_BASE64: &str = "Give the text itself, with `file(...)` or `base64decode(...)`.";

/// What Argo CD lists of a chain's first certificate.
pub struct Description {
    pub subject: String,
    pub algorithm: &'static str,
}

pub fn describe(chain: &str) -> Description {
    let der = CertificateDer::from_pem_slice(chain.as_bytes()).ok();
    let Some(certificate) = der.and_then(|der| Certificate::from_der(&der).ok()) else {
        return Description { subject: String::new(), algorithm: "invalid" };
    };
    let contents = certificate.tbs_certificate;
    let algorithm = match contents.subject_public_key_info.algorithm.oid.to_string().as_str() {
        "1.2.840.113549.1.1.1" => "rsa",
        "1.2.840.10045.2.1" => "ecdsa",
        "1.3.101.112" => "ed25519",
        _ => "unknown",
    };
    Description { subject: contents.subject.to_string(), algorithm }
}

/// Blank text passes, since modules pass it for an omitted argument.
pub fn check_certificates(pem: &str) -> Result<()> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    if pem.is_empty() || chain.is_ok_and(|chain| !chain.is_empty()) {
        return Ok(());
    }
    Err(Error::new("expected certificates in PEM, from -----BEGIN CERTIFICATE-----")
        .hint(NOT_BASE64))
}

/// Only the frame is checked, since Argo CD takes more formats than any one library does.
pub fn check_private_key(pem: &Secret) -> Result<()> {
    let pem = pem.expose();
    let has_line =
        |start| pem.lines().any(|it| it.trim().starts_with(start) && it.contains("PRIVATE KEY"));
    if pem.is_empty() || (has_line("-----BEGIN ") && has_line("-----END ")) {
        return Ok(());
    }
    Err(Error::new("expected a private key in PEM, with its BEGIN and END lines").hint(NOT_BASE64))
}
