//! Certificates that Go and libpq accept and the Web PKI library does not: X.509 version 1, and a
//! server's certificate that is marked as a CA. `openssl` makes both by default.

use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, UnixTime};
use rustls::{CertificateError, Error};
use x509_cert::der::asn1::{ObjectIdentifier, UintRef};
use x509_cert::der::oid::db::{rfc4519, rfc5280, rfc5912};
use x509_cert::der::{AnyRef, Decode, Encode, Tag, Tagged};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAltName};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};
use x509_cert::{Certificate, Version};

const MAX_INTERMEDIATES: usize = 6;
const SMALLEST_RSA_BYTES: usize = 2048 / 8;
/// A certificate with any other critical extension has a limit that is not checked here.
const UNDERSTOOD: [ObjectIdentifier; 4] = [
    rfc5280::ID_CE_BASIC_CONSTRAINTS,
    rfc5280::ID_CE_KEY_USAGE,
    rfc5280::ID_CE_EXT_KEY_USAGE,
    rfc5280::ID_CE_SUBJECT_ALT_NAME,
];

pub struct Parsed(Certificate);

impl Parsed {
    pub fn new(der: &CertificateDer<'_>) -> Result<Self, Error> {
        Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding.into())
    }

    /// Whether the Web PKI library refuses it as a server's own.
    pub fn is_unusual(&self) -> bool {
        self.0.tbs_certificate.version == Version::V1
            || self.constraints().is_some_and(|limits| limits.ca)
    }

    pub fn has_weak_key(&self) -> bool {
        let key = self.key();
        let numbers =
            Vec::<UintRef>::from_der(key.subject_public_key.raw_bytes()).unwrap_or_default();
        key.algorithm.oid == rfc5912::RSA_ENCRYPTION
            && numbers.first().is_some_and(|modulus| modulus.as_bytes().len() < SMALLEST_RSA_BYTES)
    }

    pub fn is_issuer_of(&self, other: &Self) -> bool {
        self.0.tbs_certificate.subject == other.0.tbs_certificate.issuer
    }

    /// Its SubjectPublicKeyInfo, as DER.
    pub fn public_key(&self) -> Vec<u8> {
        self.key().to_der().unwrap_or_default()
    }

    /// Whether its key made `signature` by one of `algorithms`.
    pub fn signed(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> bool {
        let key = self.key();
        algorithms.iter().any(|algorithm| {
            is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
                && algorithm
                    .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                    .is_ok()
        })
    }

    /// Fails unless it may serve TLS at `now`.
    pub fn check_use(&self, now: UnixTime) -> Result<(), Error> {
        let body = &self.0.tbs_certificate;
        let validity = &body.validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        let mut extensions = body.extensions.iter().flatten();
        let is_unchecked = |extension: &x509_cert::ext::Extension| {
            extension.extn_id == rfc5280::ID_CE_NAME_CONSTRAINTS
                || (extension.critical && !UNDERSTOOD.contains(&extension.extn_id))
        };
        if extensions.any(is_unchecked) {
            return Err(CertificateError::UnhandledCriticalExtension.into());
        }
        let serves = |purpose: &ObjectIdentifier| {
            [rfc5280::ID_KP_SERVER_AUTH, rfc5280::ANY_EXTENDED_KEY_USAGE].contains(purpose)
        };
        match body.get::<ExtendedKeyUsage>() {
            Ok(None) => Ok(()),
            Ok(Some((_, purposes))) if purposes.0.iter().any(serves) => Ok(()),
            _ => Err(CertificateError::InvalidPurpose.into()),
        }
    }

    /// Fails unless a path of valid certificates leads from this one to one of `roots`.
    pub fn check_chain(
        &self,
        intermediates: &[Self],
        roots: &[Self],
        now: UnixTime,
        algorithms: &WebPkiSupportedAlgorithms,
    ) -> Result<(), Error> {
        let mut subject = self;
        for depth in 0..=MAX_INTERMEDIATES {
            subject.check_use(now)?;
            let issued =
                |issuer: &&Self| issuer.may_issue(depth) && issuer.issued(subject, algorithms);
            // A root of version 1 has no way to say that it is a CA.
            let anchors = |root: &&Self| {
                issued(root)
                    || (root.0.tbs_certificate.version == Version::V1
                        && root.issued(subject, algorithms))
            };
            if let Some(root) = roots.iter().find(anchors) {
                return root.check_use(now);
            }
            let Some(issuer) = intermediates.iter().take(MAX_INTERMEDIATES).find(issued) else {
                break;
            };
            subject = issuer;
        }
        Err(CertificateError::UnknownIssuer.into())
    }

    /// libpq's rule: the Common Name counts if no alternative name is of the host's kind.
    pub fn common_name_is(&self, host: &str) -> bool {
        let body = &self.0.tbs_certificate;
        let is_address = host.parse::<std::net::IpAddr>().is_ok();
        let alternatives = match body.get::<SubjectAltName>() {
            Ok(found) => found.map(|(_, names)| names.0).unwrap_or_default(),
            Err(_) => return false,
        };
        let is_hosts_kind = |name: &GeneralName| match name {
            GeneralName::IpAddress(_) => is_address,
            GeneralName::DnsName(_) => !is_address,
            _ => false,
        };
        let mut attributes = body.subject.0.iter().flat_map(|part| part.0.iter());
        let name = attributes.find(|attribute| attribute.oid == rfc4519::CN);
        let name = name.filter(|name| name.value.tag() != Tag::BmpString);
        let Some(name) = name.and_then(|name| str::from_utf8(name.value.value()).ok()) else {
            return false;
        };
        let matches = match (name.strip_prefix("*."), host.split_once('.')) {
            (Some(domain), Some((_, parent))) => domain.eq_ignore_ascii_case(parent),
            _ => name.eq_ignore_ascii_case(host),
        };
        matches && !alternatives.iter().any(is_hosts_kind)
    }

    fn key(&self) -> &SubjectPublicKeyInfoOwned {
        &self.0.tbs_certificate.subject_public_key_info
    }

    fn constraints(&self) -> Option<BasicConstraints> {
        Some(self.0.tbs_certificate.get().ok()??.1)
    }

    /// Whether it may sign a certificate that has `depth` more below it.
    fn may_issue(&self, depth: usize) -> bool {
        let signs = match self.0.tbs_certificate.get::<KeyUsage>() {
            Ok(usage) => usage.is_none_or(|(_, usage)| usage.key_cert_sign()),
            Err(_) => false,
        };
        let allows = |limits: BasicConstraints| {
            limits.ca && limits.path_len_constraint.is_none_or(|most| depth <= most.into())
        };
        signs && self.constraints().is_some_and(allows)
    }

    fn issued(&self, subject: &Self, algorithms: &WebPkiSupportedAlgorithms) -> bool {
        let Certificate { tbs_certificate, signature_algorithm, signature } = &subject.0;
        let mut candidates = algorithms.all.to_vec();
        candidates
            .retain(|candidate| is_algorithm(signature_algorithm, &candidate.signature_alg_id()));
        self.is_issuer_of(subject)
            && tbs_certificate
                .to_der()
                .is_ok_and(|body| self.signed(&body, signature.raw_bytes(), &candidates))
    }
}

/// rustls names an algorithm by the content of its DER sequence.
fn is_algorithm(identifier: &AlgorithmIdentifierOwned, content: &[u8]) -> bool {
    let der = identifier.to_der().unwrap_or_default();
    AnyRef::from_der(&der).is_ok_and(|sequence| sequence.value() == content)
}
