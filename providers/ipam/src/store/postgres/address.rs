//! A `postgres://` URL, with the TLS settings that libpq gives it.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

use interlock::{Error, Result, ResultExt, Secret, Tls, bail};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FORM: &str = "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, with \
                    special characters percent-encoded (urlencode() does that).";

/// The parameters that the driver leaves to us, each with libpq's variable.
const OWN: [(&str, &str); 4] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub struct Address {
    /// The URL without its password and parameters.
    pub name: String,
    config: Config,
    mode: Mode,
    parameters: HashMap<&'static str, String>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl Address {
    /// No error quotes the URL.
    pub fn parse(url: &Secret) -> Result<Self> {
        let invalid = |why: &str| Error::new(format!("The PostgreSQL URL {why}")).hint(FORM);
        let url = url.expose().trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(invalid("does not start with postgres://"));
        }
        if url.matches('@').count() > 1 {
            return Err(invalid("has more than one @"));
        }
        let (credentials, rest) = url.split_at(url.find('@').unwrap_or(0));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parameters: HashMap<_, _> =
            OWN.into_iter().filter_map(|(name, env)| Some((name, variable(env)?))).collect();
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            match OWN.iter().find(|(name, _)| *name == key) {
                Some((name, _)) => {
                    parameters.insert(name, percent_decode_str(value).decode_utf8_lossy().into());
                }
                None => others.push(pair),
            }
        }
        let parsed = format!("{credentials}{place}?{}", others.join("&")).parse();
        let mut config: Config =
            parsed.map_err(|_| invalid("has a bad port, or a parameter that is not supported"))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(invalid("names no host"));
        }
        fill_in(&mut config);
        Ok(Self { name: name_of(&config), mode: mode_of(&parameters)?, config, parameters })
    }

    /// The ways to connect, in the order to try them.
    pub fn attempts(&self) -> impl Iterator<Item = Config> {
        let modes: &[_] = match self.mode {
            Mode::Disable => &[SslMode::Disable],
            Mode::Allow => &[SslMode::Disable, SslMode::Require],
            Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
            _ => &[SslMode::Require],
        };
        modes.iter().map(|mode| self.config.clone().ssl_mode(*mode).clone())
    }

    /// Reads the certificate files, which the same run may have written.
    pub fn tls(&self) -> Result<MakeRustlsConnect> {
        let mut tls = Tls::default();
        // As in libpq, a root certificate that is there is checked in any mode.
        tls = match self.file("sslrootcert", "root.crt") {
            _ if self.mode == Mode::Disable => tls,
            Some(path) if path.as_os_str() == "system" => tls,
            Some(path) if self.mode >= Mode::VerifyCa || path.exists() => {
                let trusting = Tls::read_pem(&path).and_then(|pem| tls.trust(&pem));
                trusting
                    .context(format!("Cannot use sslrootcert {}", path.display()))?
                    .without_system_roots()
            }
            _ if self.mode >= Mode::VerifyCa => {
                return Err(Error::new("This sslmode needs a root certificate")
                    .hint("Add sslrootcert=FILE to the PostgreSQL URL, or sslrootcert=system."));
            }
            _ => tls.insecure(true),
        };
        if let Some(certificate) =
            self.file("sslcert", "postgresql.crt").filter(|_| self.mode != Mode::Disable)
        {
            let Some(key) = self.file("sslkey", "postgresql.key") else {
                bail!("The PostgreSQL URL needs sslkey with its sslcert")
            };
            let identity =
                || tls.identity(&Tls::read_pem(&certificate)?, &Secret::new(Tls::read_pem(&key)?));
            tls = identity().context("Cannot use sslcert and sslkey")?;
        }
        let mut config = tls.any_name(self.mode != Mode::VerifyFull).client_config()?;
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// The file that a parameter names, or else libpq's usual one if it exists.
    fn file(&self, parameter: &str, usual: &str) -> Option<PathBuf> {
        let named = self.parameters.get(parameter).filter(|path| !path.is_empty());
        let usual =
            || Some(env::home_dir()?.join(".postgresql").join(usual)).filter(|p| p.exists());
        named.map(PathBuf::from).or_else(usual)
    }
}

fn fill_in(config: &mut Config) {
    if let Some(user) = variable("PGUSER").filter(|_| config.get_user().is_none()) {
        config.user(user);
    }
    if let Some(password) = variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
        config.password(password);
    }
    // Masks it on its own too, as it reads once it is decoded.
    config.get_password().map(String::from_utf8_lossy).map(Secret::new);
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_application_name().is_none() {
        config.application_name("terraform-provider-ipam");
    }
}

fn mode_of(parameters: &HashMap<&str, String>) -> Result<Mode> {
    let trusts_system = parameters.get("sslrootcert").is_some_and(|root| root == "system");
    Ok(match parameters.get("sslmode").map(String::as_str) {
        Some("verify-full") => Mode::VerifyFull,
        None if trusts_system => Mode::VerifyFull,
        Some(_) if trusts_system => bail!("sslrootcert=system needs sslmode=verify-full"),
        Some("disable") => Mode::Disable,
        Some("allow") => Mode::Allow,
        Some("prefer") | None => Mode::Prefer,
        Some("require") => Mode::Require,
        Some("verify-ca") => Mode::VerifyCa,
        Some(_) => {
            bail!("sslmode must be disable, allow, prefer, require, verify-ca or verify-full")
        }
    })
}

fn name_of(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name.clone(),
        #[cfg(unix)]
        Some(Host::Unix(folder)) => folder.display().to_string(),
        None => config.get_hostaddrs().first().map(ToString::to_string).unwrap_or_default(),
    };
    let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
    let port = config.get_ports().first().unwrap_or(&5432);
    format!("postgres://{user}{host}:{port}/{}", config.get_dbname().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_password_is_read_whole_and_never_shown(tail in "[ -~é]{0,12}") {
            let password = format!("{tail}hunter2{tail}");
            let encoded = percent_encoding::utf8_percent_encode(&password, percent_encoding::NON_ALPHANUMERIC);
            let parse = |text: String| Address::parse(&Secret::new(format!("postgres://me:{text}@db:6543/nets?sslmode=require")));
            let address = parse(encoded.to_string()).unwrap();
            prop_assert_eq!(address.config.get_password(), Some(password.as_bytes()));
            prop_assert_eq!(address.name, "postgres://me@db:6543/nets");
            let shown = parse(password).map_or_else(|error| format!("{error:?}"), |address| address.name);
            prop_assert!(!shown.contains("hunter2"), "{}", shown);
        }
    }
}
