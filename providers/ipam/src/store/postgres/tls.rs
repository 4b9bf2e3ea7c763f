//! libpq's TLS settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use interlock::tls::NameCheck;
use interlock::{Error, Result, ResultExt, Secret, Tls};
use tokio_postgres::Socket;
use tokio_postgres::config::SslNegotiation;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::libpq::{Environment, Parameters};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];

#[derive(Clone)]
enum Roots {
    System,
    /// The file that `sslrootcert` names, which must exist.
    Given(PathBuf),
    /// `root.crt` in the user's folder, which counts if it exists.
    Default(Option<PathBuf>),
}

#[derive(Clone)]
pub struct TlsSettings {
    pub mode: Mode,
    pub negotiation: SslNegotiation,
    roots: Roots,
    revocation_list: Option<PathBuf>,
    certificate: Option<PathBuf>,
    is_certificate_given: bool,
    key: Option<PathBuf>,
    sends_server_name: bool,
}

impl TlsSettings {
    pub fn new(parameters: &Parameters, environment: &Environment) -> Result<Self> {
        let roots = match parameters.path("sslrootcert") {
            Some(path) if path.as_os_str() == "system" => Roots::System,
            Some(path) => Roots::Given(path),
            None => Roots::Default(environment.tls_file("root.crt")),
        };
        let mode = match (parameters.choice("sslmode", &MODES)?, &roots) {
            (None | Some(Mode::VerifyFull), Roots::System) => Mode::VerifyFull,
            (Some(_), Roots::System) => {
                let error = parameters.invalid("sslmode", "verify-full with sslrootcert=system");
                return Err(parameters.with_source("sslrootcert", error));
            }
            (mode, _) => mode.unwrap_or(Mode::Prefer),
        };
        let ways = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
        let negotiation = parameters.choice("sslnegotiation", &ways)?;
        if negotiation == Some(SslNegotiation::Direct) && mode < Mode::Require {
            let error =
                parameters.invalid("sslmode", "at least require with sslnegotiation=direct");
            return Err(parameters.with_source("sslnegotiation", error));
        }
        let file =
            |keyword, usual| parameters.path(keyword).or_else(|| environment.tls_file(usual));
        let certificate_modes = [("allow", true), ("disable", false)];
        let sends_certificate = parameters.choice("sslcertmode", &certificate_modes)?;
        Ok(Self {
            mode,
            negotiation: negotiation.unwrap_or(SslNegotiation::Postgres),
            roots,
            revocation_list: environment.tls_file("root.crl"),
            certificate: if sends_certificate == Some(false) {
                None
            } else {
                file("sslcert", "postgresql.crt")
            },
            is_certificate_given: parameters.get("sslcert").is_some(),
            key: file("sslkey", "postgresql.key"),
            sends_server_name: parameters.get("sslsni").is_none_or(|value| value.starts_with('1')),
        })
    }

    pub fn has_given_roots(&self) -> bool {
        !matches!(self.roots, Roots::Default(_))
    }

    /// A given `sslcert` that does not exist. As in libpq, the login goes on without it.
    pub fn missing_certificate(&self) -> Option<&PathBuf> {
        self.certificate.as_ref().filter(|path| self.is_certificate_given && !path.exists())
    }

    /// Reads the certificate files, which the same run may have written.
    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        let names =
            if self.mode == Mode::VerifyFull { NameCheck::CommonNameToo } else { NameCheck::None };
        let mut tls = self.trust()?.name_check(names);
        if let Some(certificate) = self.certificate.as_ref().filter(|path| path.exists()) {
            let identity = || {
                let key = self.key.as_ref().ok_or_else(|| Error::new("sslkey is not set"))?;
                tls.identity(&Tls::read_pem(certificate)?, &Secret::new(Tls::read_pem(key)?))
            };
            tls = identity().context("Cannot use sslcert and sslkey")?;
        }
        let mut config = tls.client_config()?;
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = self.sends_server_name;
        Ok(MakeRustlsConnect::new(config))
    }

    /// As in libpq, a root certificate that is there is checked in any mode.
    fn trust(&self) -> Result<Tls> {
        let path = match &self.roots {
            Roots::System => return Ok(Tls::default()),
            Roots::Given(path) => path,
            Roots::Default(Some(path)) if path.exists() => path,
            Roots::Default(_) if self.mode >= Mode::VerifyCa => {
                return Err(Error::new("This sslmode needs a root certificate")
                    .hint("Add sslrootcert=FILE to `postgres_url`, or sslrootcert=system."));
            }
            Roots::Default(_) => return Ok(Tls::default().insecure(true)),
        };
        if let Some(list) = self.revocation_list.as_ref().filter(|list| list.exists()) {
            let summary = format!("The revocation list {} is not supported", list.display());
            return Err(Error::new(summary).hint("Move it away to connect without that check."));
        }
        let tls = Tls::read_pem(path).and_then(|pem| Tls::default().trust(&pem));
        Ok(tls
            .context(format!("Cannot use sslrootcert {}", path.display()))?
            .without_system_roots())
    }
}

/// A connector that notes whether a handshake began. The driver's errors do not say.
#[derive(Clone)]
pub struct Observed<T> {
    inner: T,
    has_begun: Arc<AtomicBool>,
}

impl<T> Observed<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, has_begun: Arc::default() }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::SeqCst)
    }
}

impl<T: MakeTlsConnect<Socket>> MakeTlsConnect<Socket> for Observed<T> {
    type Stream = T::Stream;
    type TlsConnect = Observed<T::TlsConnect>;
    type Error = T::Error;

    fn make_tls_connect(&mut self, name: &str) -> Result<Self::TlsConnect, T::Error> {
        let inner = self.inner.make_tls_connect(name)?;
        Ok(Observed { inner, has_begun: Arc::clone(&self.has_begun) })
    }
}

impl<T: TlsConnect<Socket>> TlsConnect<Socket> for Observed<T> {
    type Stream = T::Stream;
    type Error = T::Error;
    type Future = T::Future;

    fn connect(self, socket: Socket) -> T::Future {
        self.has_begun.store(true, Ordering::SeqCst);
        self.inner.connect(socket)
    }
}
