//! Which servers to try, and how to log in to them.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interlock::{Result, ResultExt, Secret, file};
use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

use super::libpq::{Environment, Parameters, Source, passfile};
use super::location::SchemaChoice;
use super::session::SILENCE;
use super::tls::TlsSettings;

const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// libpq's default is fixed when it is built: the first on Debian and Red Hat, else the second.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

#[derive(Clone)]
pub struct Address {
    /// A URL with the user, the servers and the database, and no secret.
    pub name: String,
    pub servers: Vec<Server>,
    /// All that the servers have in common, but for TLS.
    pub config: Config,
    pub tls: TlsSettings,
    pub schema_choice: SchemaChoice,
    /// How long one attempt to connect and log in may take.
    pub login_timeout: Duration,
    /// Whether to pass over a server whose sessions are read-only.
    pub must_be_writable: bool,
    passfile: Option<PathBuf>,
    database_source: Option<Source>,
}

#[derive(Clone)]
pub struct Server {
    /// A name, an address or a socket's folder. Empty if only `hostaddr` was given, or nothing.
    pub host: String,
    /// Where to connect, instead of looking `host` up.
    pub hostaddr: Option<IpAddr>,
    pub port: u16,
}

impl Address {
    pub fn resolve(string: &Secret, environment: &Environment) -> Result<Self> {
        let parameters = Parameters::gather(string, environment)?;
        let servers = servers(&parameters)?;
        let user = match parameters.get("user") {
            Some(user) => user.to_owned(),
            None => whoami::username()
                .context("Cannot tell this user's name")
                .hint("Name the user in `postgres_url`.")?,
        };
        let database = parameters.get("dbname").unwrap_or(&user);
        let places: Vec<_> = servers.iter().map(Server::name).collect();
        let timeout = positive(&parameters, "connect_timeout")?.map(seconds);
        let mut config = session_config(&parameters)?;
        config.user(&user).dbname(database).connect_timeout(timeout.unwrap_or(CONNECT_TIMEOUT));
        let place = format!("{user}@{}/{database}", places.join(","));
        let mut name = format!("postgres://{place}");
        // The whole setting is masked, even when it holds no password.
        if !string.expose().trim().is_empty() && name.contains(string.expose().trim()) {
            name = place;
        }
        Ok(Self {
            name,
            servers,
            config,
            tls: TlsSettings::new(&parameters, environment)?,
            schema_choice: SchemaChoice::new(&parameters),
            login_timeout: timeout.unwrap_or(SILENCE),
            must_be_writable: parameters.get("target_session_attrs") == Some("read-write"),
            passfile: parameters.path("passfile").or_else(|| environment.passfile()),
            database_source: parameters.source("dbname"),
        })
    }

    /// If a variable chose the database, its name and the address that runs without it have.
    pub fn with_default_database(&self) -> Option<(&'static str, Self)> {
        let Some(Source::Variable(variable)) = self.database_source else { return None };
        let user = self.config.get_user().filter(|user| self.config.get_dbname() != Some(user))?;
        let mut address = self.clone();
        address.config.dbname(user);
        Some((variable, address))
    }

    /// What the password file has for `server`, unless a password was given.
    pub fn stored_password(&self, server: &Server) -> Result<Option<Secret>> {
        if self.config.get_password().is_some() {
            return Ok(None);
        }
        let Some(path) = &self.passfile else { return Ok(None) };
        let port = server.port.to_string();
        let database = self.config.get_dbname().unwrap_or_default();
        let user = self.config.get_user().unwrap_or_default();
        let find = |host: &str| passfile::find(path, [host, &port, database, user]);
        match (server.host.as_str(), server.hostaddr) {
            ("", Some(address)) => find(&address.to_string()),
            ("", None) => find("localhost"),
            (folder, _) if SOCKET_FOLDERS.contains(&folder) => match find("localhost")? {
                None => find(folder),
                found => Ok(found),
            },
            (host, _) => find(host),
        }
    }
}

impl Server {
    /// The folder of its Unix socket, unless it is reached by TCP.
    pub fn socket_folder(&self) -> Option<PathBuf> {
        if !cfg!(unix) || self.hostaddr.is_some() {
            return None;
        }
        if self.host.is_empty() {
            let socket = format!(".s.PGSQL.{}", self.port);
            let has_socket = |folder: &&str| Path::new(folder).join(&socket).exists();
            let folder = SOCKET_FOLDERS.into_iter().find(has_socket);
            return Some(folder.unwrap_or(SOCKET_FOLDERS[0]).into());
        }
        if let Some(name) = self.host.strip_prefix('@') {
            // A leading NUL selects Linux's abstract namespace.
            return Some(format!("\0{name}").into());
        }
        Some(file::expand_home(&self.host)).filter(|path| path.is_absolute())
    }

    /// The name to look up, and to expect in its certificate.
    pub fn host_name(&self) -> String {
        match (self.host.as_str(), self.hostaddr) {
            ("", Some(address)) => address.to_string(),
            ("", None) => "localhost".into(),
            (host, _) => host.into(),
        }
    }

    pub fn name(&self) -> String {
        let host = match (self.socket_folder(), self.hostaddr) {
            (Some(folder), _) => folder.display().to_string().replace('\0', "@"),
            (None, Some(address)) => address.to_string(),
            (None, None) => self.host_name(),
        };
        if host.contains(':') {
            format!("[{host}]:{}", self.port)
        } else {
            format!("{host}:{}", self.port)
        }
    }
}

fn servers(parameters: &Parameters) -> Result<Vec<Server>> {
    let list = |keyword| -> Vec<&str> {
        parameters.get(keyword).map(|list| list.split(',').collect()).unwrap_or_default()
    };
    let hosts = list("host");
    let addresses = list("hostaddr");
    let ports = list("port");
    let count = hosts.len().max(addresses.len()).max(1);
    if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
        return Err(parameters.invalid("hostaddr", "one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(parameters.invalid("port", "one port, or one for each host"));
    }
    let server = |index: usize| {
        let address = addresses.get(index).filter(|text| !text.is_empty());
        let hostaddr = address.map(|text| text.parse()).transpose();
        let port = match ports.get(index).or(ports.first()).filter(|text| !text.is_empty()) {
            Some(text) => text.trim().parse().ok().filter(|port| *port != 0),
            None => Some(DEFAULT_PORT),
        };
        Ok(Server {
            host: hosts.get(index).copied().unwrap_or_default().to_owned(),
            hostaddr: hostaddr.map_err(|_| parameters.invalid("hostaddr", "an IP address"))?,
            port: port.ok_or_else(|| parameters.invalid("port", "a number from 1 to 65535"))?,
        })
    };
    (0..count).map(server).collect()
}

fn session_config(parameters: &Parameters) -> Result<Config> {
    let mut config = Config::new();
    if let Some(password) = parameters.get("password") {
        config.password(password);
    }
    if let Some(options) = parameters.get("options") {
        config.options(options);
    }
    let name = parameters.get("application_name").or(parameters.get("fallback_application_name"));
    config.application_name(name.unwrap_or("terraform-provider-ipam"));
    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = parameters.choice("channel_binding", &bindings)? {
        config.channel_binding(binding);
    }
    config.keepalives(parameters.integer("keepalives")? != Some(0));
    if let Some(idle) = positive(parameters, "keepalives_idle")? {
        config.keepalives_idle(seconds(idle));
    }
    if let Some(interval) = positive(parameters, "keepalives_interval")? {
        config.keepalives_interval(seconds(interval));
    }
    if let Some(count) = positive(parameters, "keepalives_count")? {
        config.keepalives_retries(count);
    }
    if let Some(milliseconds) = positive(parameters, "tcp_user_timeout")? {
        config.tcp_user_timeout(Duration::from_millis(milliseconds.into()));
    }
    Ok(config)
}

/// Zero and less stand for the default.
fn positive(parameters: &Parameters, keyword: &str) -> Result<Option<u32>> {
    Ok(parameters.integer(keyword)?.filter(|number| *number > 0).map(i32::unsigned_abs))
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
