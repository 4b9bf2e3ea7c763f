//! The IPAM provider on a real PostgreSQL, beside the same work on files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use interlock_services::postgres::Postgres;
use interlock_services::tools::POSTGRES;
use interlock_support::providers::IPAM;
use interlock_test::{Cli, DEADLINE, Running, Workspace, mirror};
use serde_json::{Value, json};

use super::Scale;
use super::figures::{Figures, Metric, medians};
use super::meter::{self, Times};
use super::results::Measured;

const POOL: &str = "10.0.0.0/8";
const FILE: &str = "default.ipam.json";

#[derive(Clone, Copy)]
pub struct Comparison {
    pub title: &'static str,
    pub cli: Cli,
    /// CLIs that apply at once. They share the database, or have a file each.
    processes: usize,
    /// Blocks that each of them takes.
    blocks: usize,
    /// Blocks that the pool holds beforehand.
    held: usize,
    pub rounds: usize,
}

pub const COMPARISONS: &[Comparison] = &[
    Comparison {
        title: "database, 8 processes of 125 blocks",
        cli: Cli::Terraform,
        processes: 8,
        blocks: 125,
        held: 0,
        rounds: 3,
    },
    Comparison {
        title: "database, 1,000 blocks",
        cli: Cli::Tofu,
        processes: 1,
        blocks: 1_000,
        held: 0,
        rounds: 3,
    },
    Comparison {
        title: "database, 1,000 more in a pool of 10,000",
        cli: Cli::Tofu,
        processes: 1,
        blocks: 1_000,
        held: 10_000,
        rounds: 1,
    },
];

impl Comparison {
    pub fn measure(&self, binary: &Path, scale: Scale, rounds: usize) -> Result<Measured> {
        let sized = Self { blocks: scale.of(self.blocks), held: scale.of(self.held), ..*self };
        let mut postgres = Postgres::start()?;
        let (mut files, mut database) = (Vec::new(), Vec::new());
        for round in 0..rounds {
            for turn in [round, round + 1] {
                match turn % 2 {
                    0 => files.push(sized.on_files(binary)?),
                    _ => database.push(sized.on_database(binary, &mut postgres)?),
                }
            }
        }
        Ok(Measured {
            size: sized.processes * sized.blocks,
            programs: vec![self.cli.tool().version()?, POSTGRES.version()?],
            contenders: vec![
                ("files".into(), medians(&files)),
                ("PostgreSQL".into(), medians(&database)),
            ],
            ..Measured::default()
        })
    }

    fn on_files(&self, binary: &Path) -> Result<Figures> {
        let workspaces = self.workspaces(binary, None)?;
        let cost = self.apply(&workspaces)?;
        for ws in &workspaces {
            let store: Value = serde_json::from_str(&ws.read(FILE)?)?;
            let records = store["root"].as_object().map_or(0, serde_json::Map::len);
            ensure!(records == 1 + self.held + self.blocks, "a file has {records} records");
        }
        Ok(cost)
    }

    fn on_database(&self, binary: &Path, postgres: &mut Postgres) -> Result<Figures> {
        let url = postgres.create_database()?;
        let workspaces = self.workspaces(binary, Some(&url))?;
        let home = tempfile::tempdir()?;
        fs::write(home.path().join(FILE), self.store())?;
        let mut push = Command::new(fs::canonicalize(binary)?);
        push.args(["push", FILE]).current_dir(&home).env_clear();
        push.env("HOME", home.path()).env("IPAM_POSTGRES_URL", &url);
        Running::start(push, DEADLINE)?.wait()?.success()?;

        // The kernel tells a server's CPU once it has ended, so each run gets a new one.
        postgres.sql(&url, "CHECKPOINT")?;
        postgres.restart()?;
        let mut cost = self.apply(&workspaces)?;
        let ((), Times { cpu: server, .. }) = meter::timed(|| {
            postgres.stop();
            Ok(())
        })?;
        postgres.restart()?;

        let taken = self.processes * self.blocks;
        let rows: usize = postgres.sql(&url, "SELECT count(*) FROM prefixes")?.parse()?;
        ensure!(rows == 1 + self.held + taken, "the database has {rows} rows");
        let mut distinct = BTreeSet::new();
        for ws in &workspaces {
            distinct.extend(ws.state()?.strings("ipam_allocation.net", "cidr")?.into_values());
        }
        ensure!(distinct.len() == taken, "{taken} allocations share {} blocks", distinct.len());
        for metric in [Metric::AllCpu, Metric::OwnCpu, Metric::ServerCpu] {
            *cost.entry(metric).or_default() += server;
        }
        Ok(cost)
    }

    /// The pool, and the blocks that it holds beforehand.
    fn store(&self) -> String {
        let mut root = json!({POOL: {"Cidr": POOL}});
        for index in 0..self.held {
            let cidr = format!("10.{}.{}.0/24", index / 256, index % 256);
            root[POOL]["AvailableChildPrefixes"][&cidr] = false.into();
            root[&cidr] = json!({"Cidr": cidr, "ParentCidr": POOL});
        }
        json!({"root": root}).to_string()
    }

    fn workspaces(&self, binary: &Path, url: Option<&str>) -> Result<Vec<Workspace>> {
        let prepare = |_| {
            let mut ws = Workspace::empty(self.cli)?;
            ws.deadline(Duration::from_secs(3600));
            let metered = meter::wrap(&mut ws, binary)?;
            ws.provider(IPAM, &mirror::address(IPAM), &metered)?;
            match url {
                Some(url) => _ = ws.env("IPAM_POSTGRES_URL", url),
                None => ws.write(FILE, self.store())?,
            }
            ws.config(format!(
                r#"resource "ipam_allocation" "net" {{
                  count   = {}
                  pool_id = "{POOL}"
                  size    = 24
                }}"#,
                self.blocks
            ))?;
            ws.init()?;
            Ok(ws)
        };
        (0..self.processes).map(prepare).collect()
    }

    fn apply(&self, workspaces: &[Workspace]) -> Result<Figures> {
        let verdict = format!("Resources: {} added", self.blocks);
        let ((), Times { cpu: clients, wall }) = meter::timed(|| {
            let runs =
                workspaces.iter().map(|ws| ws.spawn_apply(&[])).collect::<Result<Vec<_>>>()?;
            for run in runs {
                let output = run.wait()?.success()?;
                ensure!(output.stdout.contains(&verdict), "expected {verdict:?}, but {output}");
            }
            Ok(())
        })?;
        let providers = workspaces.iter().map(|ws| Ok(meter::total(ws)?.cpu)).sum::<Result<_>>()?;
        Ok([(Metric::AllCpu, clients), (Metric::Wall, wall), (Metric::OwnCpu, providers)].into())
    }
}
