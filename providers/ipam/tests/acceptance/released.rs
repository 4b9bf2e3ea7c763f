//! What users stored under a release opens whole in every later version.

use std::fs;
use std::path::Path;

use anyhow::Result;
#[cfg(unix)]
use interlock_services::postgres::Postgres;
use interlock_services::released::{self, Case, every_release_opens};
use interlock_test::{Cli, Workspace, both_clis};

const STORE: &str = "default.ipam.json";
#[cfg(unix)]
const DUMP: &str = "database.sql";

both_clis! {
    fn a_file_plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<File>(cli)
    }
}

#[cfg(unix)]
both_clis! {
    fn a_database_plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<Database>(cli)
    }
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    #[cfg(unix)]
    released::every_type_is_recorded::<Database>()?;
    released::every_type_is_recorded::<File>()
}

#[test]
#[ignore = "writes the fixtures of a new release"]
fn record() -> Result<()> {
    #[cfg(unix)]
    released::record::<Database>()?;
    released::record::<File>()
}

/// A write keeps every record of the release, and hands out none of its blocks again.
fn takes_another_block(ws: &Workspace) -> Result<()> {
    let held = ws.state()?.strings("ipam_allocation.", "cidr")?;
    let arguments = "pool_id = ipam_pool.private.id; size = 24";
    ws.write("later.tf", interlock_test::hcl::resource("ipam_allocation", "later", arguments))?;
    ws.apply()?;
    let block: ipnet::IpNet = ws.state()?.string("ipam_allocation.later", "cidr")?.parse()?;
    for cidr in held.into_values() {
        let other: ipnet::IpNet = cidr.parse()?;
        assert!(!other.contains(&block) && !block.contains(&other), "{block} overlaps {other}");
    }
    ws.expect_no_changes()
}

struct File;

impl Case for File {
    const NAME: &str = "ipam-file";
    const PROVIDER: &str = "ipam";

    fn start(_: &mut Workspace) -> Result<Self> {
        Ok(Self)
    }

    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        ws.apply()?;
        Ok(fs::write(folder.join(STORE), ws.read(STORE)?)?)
    }

    fn restore(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        ws.write(STORE, fs::read(folder.join(STORE))?)
    }

    fn check(&self, ws: &Workspace) -> Result<()> {
        takes_another_block(ws)
    }
}

#[cfg(unix)]
struct Database {
    url: String,
}

#[cfg(unix)]
impl Case for Database {
    const NAME: &str = "ipam-postgres";
    const PROVIDER: &str = "ipam";

    fn start(ws: &mut Workspace) -> Result<Self> {
        let url = Postgres::shared()?.create_database()?;
        ws.env("IPAM_POSTGRES_URL", &url);
        Ok(Self { url })
    }

    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        ws.apply()?;
        let psql = Postgres::shared()?.psql(&self.url);
        let pg_dump = Path::new(psql.get_program()).with_file_name("pg_dump");
        let mut command = std::process::Command::new(pg_dump);
        let output = command.env_clear().args(["--no-owner", "--inserts", &self.url]).output()?;
        anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        // Session settings and psql's own commands differ between versions of PostgreSQL.
        let mut dump = String::new();
        for line in String::from_utf8(output.stdout)?.split_inclusive('\n') {
            if !["--", "\\", "SET ", "SELECT ", "\n"].iter().any(|start| line.starts_with(start)) {
                dump.push_str(line);
            }
        }
        Ok(fs::write(folder.join(DUMP), dump)?)
    }

    fn restore(&self, _: &Workspace, folder: &Path) -> Result<()> {
        Postgres::shared()?.sql(&self.url, &fs::read_to_string(folder.join(DUMP))?).map(drop)
    }

    fn check(&self, ws: &Workspace) -> Result<()> {
        takes_another_block(ws)
    }
}
