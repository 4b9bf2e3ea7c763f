//! Throwaway certificates for loopback servers and their clients.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, SigningKey,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, Version};

const LOOPBACK: [&str; 2] = ["127.0.0.1", "localhost"];

/// A certificate authority.
#[derive(Debug)]
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// A certificate with its key, both as PEM.
#[derive(Clone, Debug)]
pub struct Identity {
    /// The certificate.
    pub certificate: String,
    /// Its private key.
    pub key: String,
}

impl Authority {
    /// A new authority that nothing trusts yet.
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Interlock test authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        Ok(Self(CertifiedIssuer::self_signed(params, KeyPair::generate()?)?))
    }

    /// The root certificate, as PEM.
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// An identity for a server on `127.0.0.1` or `localhost`.
    pub fn server(&self) -> Result<Identity> {
        self.server_for(&LOOPBACK)
    }

    /// An identity for a server on `hosts` alone.
    pub fn server_for(&self, hosts: &[&str]) -> Result<Identity> {
        self.issue("server", hosts, ExtendedKeyUsagePurpose::ServerAuth)
    }

    /// An identity for a client.
    pub fn client(&self) -> Result<Identity> {
        self.issue("client", &LOOPBACK, ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn issue(
        &self,
        name: &str,
        hosts: &[&str],
        purpose: ExtendedKeyUsagePurpose,
    ) -> Result<Identity> {
        let mut params =
            CertificateParams::new(Vec::from_iter(hosts.iter().map(|&host| host.to_owned())))?;
        params.distinguished_name.push(DnType::CommonName, name);
        params.extended_key_usages = vec![purpose];
        self.sign(&params)
    }

    /// An authority below this one, which `is_ca` may deny being one.
    pub fn subordinate(&self, is_ca: IsCa) -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Interlock test intermediate");
        params.is_ca = is_ca;
        Ok(Self(CertifiedIssuer::signed_by(params, KeyPair::generate()?, &self.0)?))
    }

    /// `identity` as `openssl x509 -req` would have issued it: X.509 version 1, with no extensions.
    pub fn as_version_1(&self, identity: &Identity) -> Result<Identity> {
        let mut certificate = Certificate::from_der(&CertificateDer::from_pem_slice(
            identity.certificate.as_bytes(),
        )?)?;
        certificate.tbs_certificate.version = Version::V1;
        certificate.tbs_certificate.extensions = None;
        let signature = self.0.key().sign(&certificate.tbs_certificate.to_der()?)?;
        certificate.signature = BitString::from_bytes(&signature)?;
        let encoded = BASE64_STANDARD.encode(certificate.to_der()?);
        let lines: Vec<_> = encoded.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        let certificate = format!(
            "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
            lines.join("\n")
        );
        Ok(Identity { certificate, key: identity.key.clone() })
    }

    /// An identity with whatever `params` say.
    pub fn sign(&self, params: &CertificateParams) -> Result<Identity> {
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, &self.0)?.pem();
        Ok(Identity { certificate, key: key.serialize_pem() })
    }
}
