//! A real PostgreSQL server on loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use interlock_test::{DEADLINE, Output, Running, free_port};
use once_cell::sync::OnceCell;
use tempfile::NamedTempFile;

use crate::daemons::Daemons;
use crate::pki::{Authority, Identity};
use crate::tools;

/// The password of the superuser, `postgres`.
pub const PASSWORD: &str = "pw-4c1e9b7a";

const SETTINGS: &str = "
listen_addresses = '127.0.0.1'
dynamic_shared_memory_type = mmap
shared_buffers = 32MB
max_connections = 200
";
const TLS_SETTINGS: &str = "ssl = on\nssl_ca_file = 'root.crt'\n";
const RULES: &str = "host all all 127.0.0.1/32 scram-sha-256\nlocal all all scram-sha-256\n";
const TLS_RULES: &str = "
hostssl all client 127.0.0.1/32 cert
hostnossl all client,tls_only 127.0.0.1/32 reject
hostssl all plain_only 127.0.0.1/32 reject
";

/// A user id and a group id.
type Account = (u32, u32);

/// A running server. It stops when dropped, or else when this process ends.
#[derive(Debug)]
pub struct Postgres {
    /// It comes first, so that it stops before its folder goes.
    server: Option<Daemons>,
    home: Daemons,
    bin: PathBuf,
    /// Whom the server runs as, since it refuses to run as root.
    user: Option<Account>,
    port: u16,
    databases: AtomicU32,
}

impl Postgres {
    /// Starts an empty one that asks for passwords and offers no TLS.
    pub fn start() -> Result<Self> {
        let mut postgres = Self::initialise("", "")?;
        postgres.restart()?;
        Ok(postgres)
    }

    /// Starts one that also offers TLS as `server`.
    ///
    /// Three roles are special once created: `tls_only`, `plain_only`, and `client`, who logs in
    /// with [`Authority::client`] of `clients`.
    pub fn start_with_tls(server: &Identity, clients: &Authority) -> Result<Self> {
        let mut postgres = Self::initialise(TLS_SETTINGS, TLS_RULES)?;
        postgres.write("data/server.crt", &server.certificate)?;
        postgres.write("data/server.key", &server.key)?;
        postgres.write("data/root.crt", &clients.pem())?;
        postgres.restart()?;
        Ok(postgres)
    }

    /// One server for all the tests of this process that neither stop nor configure it.
    pub fn shared() -> Result<&'static Self> {
        static SHARED: OnceCell<Postgres> = OnceCell::new();
        SHARED.get_or_try_init(Self::start)
    }

    /// The server's port on `127.0.0.1`.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The folder of its Unix socket.
    pub fn socket_folder(&self) -> &Path {
        self.home.dir()
    }

    /// Restarts it as a standby that has lost its primary.
    pub fn demote(&mut self) -> Result<()> {
        self.write("data/standby.signal", "")?;
        self.restart()
    }

    /// Makes an empty database, and gives the superuser's URL for it, which has no query.
    pub fn create_database(&self) -> Result<String> {
        let name = format!("db{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.sql(&self.url("postgres"), &format!("CREATE DATABASE {name} TEMPLATE template0"))?;
        Ok(self.url(&name))
    }

    /// Runs the statements in `text`, which must succeed. Gives a line for each row, with `|`
    /// between columns and no final newline.
    pub fn sql(&self, url: &str, text: &str) -> Result<String> {
        let script = NamedTempFile::new_in(self.home.dir())?;
        fs::write(&script, text)?;
        let mut psql = self.psql(url);
        psql.arg("--file").arg(script.path());
        Ok(run(psql)?.stdout.trim_end_matches('\n').to_owned())
    }

    /// A command for `psql` on `url`, for a session that stays open.
    pub fn psql(&self, url: &str) -> Command {
        let mut psql = self.home.command(&self.bin.join("psql"));
        psql.args(["--no-psqlrc", "--no-align", "--tuples-only", "--quiet", "--no-password"]);
        psql.args(["--set=ON_ERROR_STOP=1", "--dbname", url]).env("PGCLIENTENCODING", "UTF8");
        psql
    }

    /// Stops the server as a crash would, with no checkpoint and no goodbye.
    pub fn stop(&mut self) {
        self.server = None;
    }

    /// [Stops](Self::stop) the server if it runs, and waits until another is ready on its port.
    pub fn restart(&mut self) -> Result<()> {
        self.stop();
        // Unlike SIGKILL, this takes the backends and the shared memory along.
        #[cfg(unix)]
        let mut server = Daemons::stopped_by(nix::sys::signal::Signal::SIGQUIT)?;
        #[cfg(not(unix))]
        let mut server = Daemons::new()?;
        let mut command = self.unprivileged("postgres");
        command.args(["-D", "data", "-p", &self.port.to_string(), "-k"]).arg(self.socket_folder());
        server.start("postgres", command)?;
        server.wait_for("PostgreSQL", || self.sql(&self.url("postgres"), "SELECT 1"))?;
        self.server = Some(server);
        Ok(())
    }

    fn url(&self, database: &str) -> String {
        format!("postgres://postgres:{PASSWORD}@127.0.0.1:{}/{database}", self.port)
    }

    fn initialise(settings: &str, rules: &str) -> Result<Self> {
        // Distributions link only some of the programs into PATH.
        let program = fs::canonicalize(tools::POSTGRES.path()?)?;
        let bin = program.parent().context("postgres is in no folder")?.to_owned();
        let (home, user, port) = (Daemons::new()?, stand_in_for_root()?, free_port()?);
        let mut postgres = Self { server: None, home, bin, user, port, databases: 0.into() };
        postgres.hand_over(postgres.home.dir())?;
        postgres.bring_programs_within_reach()?;

        postgres.write("password", PASSWORD)?;
        let mut initdb = postgres.unprivileged("initdb");
        initdb.args(["--pgdata=data", "--username=postgres", "--pwfile=password", "--no-sync"]);
        initdb.args(["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]).env("TZ", "GMT");
        run(initdb)?;
        postgres.write("data/postgresql.conf", &format!("{SETTINGS}{settings}"))?;
        postgres.write("data/pg_hba.conf", &format!("{rules}{RULES}"))?;
        Ok(postgres)
    }

    /// `target/tools` may lie where only root can look. A conda package knows where it was put,
    /// so it is installed again, from the installer's cache, and not copied.
    fn bring_programs_within_reach(&mut self) -> Result<()> {
        let mut probe = self.unprivileged("postgres");
        probe.arg("--version");
        let (Some(_), Err(error)) = (self.user, run(probe)) else { return Ok(()) };
        if tools::POSTGRES.present()?.is_some() {
            let cure = format!("name another in {}", tools::POSTGRES.variable());
            return Err(error.context(format!("the user `nobody` cannot run postgres; {cure}")));
        }
        let prefix = self.home.dir().join("programs");
        tools::POSTGRES.create_prefix(&prefix)?;
        self.bin = prefix.join("bin");
        Ok(())
    }

    #[cfg_attr(not(unix), allow(unused_mut))]
    fn unprivileged(&self, program: &str) -> Command {
        let mut command = self.home.command(&self.bin.join(program));
        #[cfg(unix)]
        if let Some((user, group)) = self.user {
            use std::os::unix::process::CommandExt;
            command.uid(user).gid(group);
        }
        command
    }

    fn write(&self, name: &str, contents: &str) -> Result<()> {
        let path = self.home.dir().join(name);
        fs::write(&path, contents)?;
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        self.hand_over(&path)
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    fn hand_over(&self, path: &Path) -> Result<()> {
        #[cfg(unix)]
        if let Some((user, group)) = self.user {
            std::os::unix::fs::chown(path, Some(user), Some(group))?;
        }
        Ok(())
    }
}

fn stand_in_for_root() -> Result<Option<Account>> {
    #[cfg(unix)]
    if nix::unistd::Uid::effective().is_root() {
        let user = nix::unistd::User::from_name("nobody")?.context("there is no user `nobody`")?;
        return Ok(Some((user.uid.as_raw(), user.gid.as_raw())));
    }
    Ok(None)
}

fn run(command: Command) -> Result<Output> {
    Running::start(command, DEADLINE)?.wait()?.success()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn rows_outlive_a_restart_and_nothing_outlives_the_handle() -> Result<()> {
        let mut postgres = Postgres::start()?;
        let url = postgres.create_database()?;
        postgres.sql(&url, "CREATE TABLE t AS SELECT 1, 'é' AS b")?;
        postgres.restart()?;
        assert_eq!(postgres.sql(&url, "TABLE t")?, "1|é");
        assert!(postgres.sql(&postgres.create_database()?, "TABLE t").is_err());

        let (port, dir) = (postgres.port(), postgres.home.dir().to_owned());
        drop(postgres);
        assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err() && !dir.exists());
        Ok(())
    }
}
