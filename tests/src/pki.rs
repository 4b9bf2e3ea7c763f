//! Throwaway certificates for loopback servers and their clients.

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};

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
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, &self.0)?.pem();
        Ok(Identity { certificate, key: key.serialize_pem() })
    }
}
