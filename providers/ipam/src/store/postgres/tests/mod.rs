//! Connection settings, with `psql` as the oracle. Every case that connects names the port of a
//! server that the test started.

mod generated;
mod listed;
mod parsing;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use interlock::{Cx, Secret};
use interlock_services::pki::Authority;
use interlock_services::postgres::Postgres;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use super::address::Address;
use super::connect;
use super::libpq::Environment;
use super::session::Fault;

const PASSWORD: &str = r"p@ss:/?#%41 é&'\+=";
const USERS: [&str; 5] = ["ann", "me@server", "tls_only", "plain_only", "client"];
const DATABASES: [&str; 3] = ["ann", "nets", "my db/é"];
const LANDING: &str = "SELECT concat_ws('|', current_setting('port'), current_database(), user,
    CASE WHEN inet_server_addr() IS NULL THEN 'socket' WHEN ssl THEN 'tls' ELSE 'plain' END,
    client_dn, current_setting('search_path')) FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// A connection string and its surroundings.
#[derive(Debug, Default)]
struct Case {
    string: String,
    variables: Vec<(String, String)>,
    /// Names in the home folder, and contents.
    files: Vec<(String, String)>,
}

/// Two servers with the same logins and databases, of which one offers TLS as `localhost`.
struct Servers {
    plain: Postgres,
    secure: Postgres,
    /// Holds `root.crt`, `other.crt`, `client.crt` and `client.key`.
    certificates: TempDir,
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn write_private(folder: &TempDir, name: &str, content: &str) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    let mode = if name.contains("public") { 0o644 } else { 0o600 };
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

impl Servers {
    fn start() -> Self {
        let authority = Authority::new().unwrap();
        let identity = authority.server_for(&["localhost"]).unwrap();
        let servers = Self {
            plain: Postgres::start().unwrap(),
            secure: Postgres::start_with_tls(&identity, &authority).unwrap(),
            certificates: tempfile::tempdir().unwrap(),
        };
        let client = authority.client().unwrap();
        write_private(&servers.certificates, "root.crt", &authority.pem());
        write_private(&servers.certificates, "other.crt", &Authority::new().unwrap().pem());
        write_private(&servers.certificates, "client.crt", &client.certificate);
        write_private(&servers.certificates, "client.key", &client.key);

        // Hashing a password is slow without optimisation.
        let mut script = "SELECT set_config('scram_iterations', '1', false)
            WHERE current_setting('scram_iterations', true) IS NOT NULL;"
            .to_owned();
        for user in USERS {
            script += &format!("CREATE USER \"{user}\" PASSWORD $${PASSWORD}$$;");
        }
        for database in DATABASES {
            script += &format!("CREATE DATABASE \"{database}\";");
        }
        for server in [&servers.plain, &servers.secure] {
            server.sql(&server.create_database().unwrap(), &script).unwrap();
        }
        servers
    }

    fn certificate(&self, name: &str) -> String {
        self.certificates.path().join(name).display().to_string()
    }

    /// Where `psql` lands and where the provider does, or their errors.
    async fn landings(&self, case: &Case) -> [Result<String, String>; 2] {
        let home = tempfile::tempdir().unwrap();
        let at_home = |text: &str| text.replace("HOME_FOLDER", home.path().to_str().unwrap());
        for (name, content) in &case.files {
            write_private(&home, name, &at_home(content));
        }
        let string = at_home(&case.string);
        let variables =
            case.variables.iter().map(|(name, value)| (name.into(), at_home(value).into()));
        let environment =
            Environment { variables: variables.collect(), home: Some(home.path().into()) };
        let ours = self.land(&string, &environment).await;

        let mut psql = self.plain.psql(&string);
        psql.envs(&environment.variables).env("HOME", home.path()).args(["--command", LANDING]);
        let output = psql.output().unwrap();
        let theirs = match output.status.success() {
            true => Ok(String::from_utf8(output.stdout).unwrap().trim_end().to_owned()),
            false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        };
        [theirs, ours]
    }

    async fn land(&self, string: &str, environment: &Environment) -> Result<String, String> {
        let address = Address::resolve(&Secret::new(string), environment);
        let address = address.map_err(|error| format!("{error:?}"))?;
        let own_ports = [self.plain.port(), self.secure.port()];
        assert!(address.servers.iter().all(|server| own_ports.contains(&server.port)), "{string}");
        match connect::open(&address, &Cx::for_test().0).await {
            Ok(session) => Ok(session.client.query_typed_one(LANDING, &[]).await.unwrap().get(0)),
            Err(Fault::Lost(error) | Fault::Final(error)) => Err(format!("{error:?}")),
        }
    }
}

#[tokio::test]
async fn the_provider_lands_where_psql_does() {
    let servers = Servers::start();
    listed::check(&servers).await;
    generated::check(&servers).await;
}
