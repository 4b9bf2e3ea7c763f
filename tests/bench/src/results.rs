//! All that a run has measured so far. The page and the chart are drawn from this alone.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::figures::Figures;

const FILE: &str = "results.json";
const PREVIOUS: &str = "results.previous.json";

pub const OURS: &str = "Interlock";
pub const FLOOR: &str = "floor";

#[derive(Deserialize, Serialize)]
pub struct Results {
    pub machine: String,
    pub shrink: usize,
    pub rows: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
pub struct Row {
    pub label: Label,
    pub measured: Measured,
    pub rounds: usize,
    /// What it had to do without, in sentences for the page.
    pub gaps: Vec<String>,
    /// A hash of the binaries and settings, by which `--resume` knows a stale row.
    pub inputs: String,
    /// How long it took, with its set-up.
    pub seconds: f64,
}

/// Which row it is, and where it is shown.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Label {
    /// The name of its block in the page.
    pub table: String,
    pub title: String,
    pub cli: Option<String>,
    /// The title of the same work at its usual size.
    pub grows_from: Option<String>,
    /// Its caption, if it is in the chart.
    pub headline: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Measured {
    /// How many resources or objects the work had.
    pub size: usize,
    /// What the title cannot know beforehand.
    pub detail: Option<String>,
    /// What to divide the calls by, as a noun and how many there are.
    pub calls_per: Option<(String, usize)>,
    /// The other programs that took part, with their versions.
    pub programs: Vec<String>,
    /// Each contender's medians. The others are compared with the first.
    pub contenders: Vec<(String, Figures)>,
}

impl Label {
    /// No two rows share it.
    pub fn name(&self) -> String {
        let cli = self.cli.as_ref().map(|cli| format!(", under {cli}")).unwrap_or_default();
        format!("{}: {}{cli}", self.table, self.title)
    }
}

impl Results {
    pub fn new(machine: String, shrink: usize) -> Self {
        Self { machine, shrink, rows: Vec::new() }
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| {
            format!("cannot read {}; run without --resume and --redraw", path.display())
        })
    }

    /// Takes over the rows of an earlier run, if they can stand beside this one's.
    pub fn adopt(&mut self, saved: Self) -> Result<()> {
        let Self { machine, shrink, rows } = saved;
        ensure!(
            (&machine, shrink) == (&self.machine, self.shrink),
            "the saved rows were measured with --shrink={shrink} on {machine}; run without --resume"
        );
        self.rows = rows;
        Ok(())
    }

    /// Keeps the last run's file, so that a forgotten `--resume` costs nothing.
    pub fn set_aside(folder: &Path) -> Result<()> {
        if folder.join(FILE).exists() {
            fs::rename(folder.join(FILE), folder.join(PREVIOUS))?;
        }
        Ok(())
    }

    /// Through a rename, so that a crash leaves a whole file.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let (path, partial) = (folder.join(FILE), folder.join("results.partial"));
        let write = || {
            fs::create_dir_all(folder)?;
            fs::write(&partial, serde_json::to_string_pretty(self)?)?;
            anyhow::Ok(fs::rename(&partial, &path)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

#[cfg(test)]
impl Row {
    /// Each contender is a name, its own CPU and its own memory.
    pub fn sample(title: &str, size: usize, contenders: &[(&str, f64, f64)]) -> Self {
        use super::figures::Metric::{OwnCpu, OwnMemory};
        let contender = |&(who, cpu, memory): &(&str, f64, f64)| {
            (who.to_owned(), Figures::from([(OwnCpu, cpu), (OwnMemory, memory)]))
        };
        let contenders = contenders.iter().map(contender).collect();
        Self {
            label: Label { table: "ipam".into(), title: title.into(), ..Label::default() },
            measured: Measured { size, contenders, ..Measured::default() },
            rounds: 3,
            gaps: Vec::new(),
            inputs: String::new(),
            seconds: 60.0,
        }
    }
}
