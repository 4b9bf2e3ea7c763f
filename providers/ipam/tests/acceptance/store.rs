//! Reads a store without any of the provider's code, so that a shared mistake cannot pass.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use interlock_services::postgres::PASSWORD;
use ipnet::IpNet;
use serde_json::{Map, Value};

use super::database::{self, Session};

pub enum Store {
    File(PathBuf),
    /// A URL with the superuser's password.
    Database(String),
}

impl Store {
    pub fn at(path: PathBuf) -> Self {
        Self::File(path)
    }

    #[expect(clippy::panic, reason = "a mistake in the test itself")]
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Database(_) => panic!("this test needs a file store"),
        }
    }

    /// How the provider's messages name it.
    pub fn name(&self) -> Result<String> {
        Ok(match self {
            Self::File(path) => {
                let folder = fs::canonicalize(path.with_file_name(""))?;
                folder.join(path.file_name().context("no file name")?).display().to_string()
            }
            Self::Database(url) => url.replace(&format!(":{PASSWORD}"), ""),
        })
    }

    /// Whether the file or the table is there.
    pub fn exists(&self) -> Result<bool> {
        match self {
            Self::File(path) => Ok(path.exists()),
            Self::Database(url) => {
                Ok(database::sql(url, "SELECT to_regclass('prefixes')")? == "prefixes")
            }
        }
    }

    pub fn remove(&self) -> Result<()> {
        match self {
            Self::File(path) => Ok(fs::remove_file(path)?),
            Self::Database(url) => database::sql(url, "DROP TABLE prefixes").map(drop),
        }
    }

    /// The file, or the table in the shape of a file.
    pub fn text(&self) -> Result<String> {
        match self {
            Self::File(path) => {
                fs::read_to_string(path).with_context(|| path.display().to_string())
            }
            Self::Database(url) => database::dump(url),
        }
    }

    pub fn write(&self, text: impl AsRef<[u8]>) -> Result<()> {
        match self {
            Self::File(path) => Ok(fs::write(path, text)?),
            Self::Database(url) => database::load(url, str::from_utf8(text.as_ref())?),
        }
    }

    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.text()?).context("the store is torn")
    }

    /// Changes the store behind the provider's back.
    pub fn edit(&self, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut json = self.json()?;
        change(&mut json);
        self.write(serde_json::to_string_pretty(&json)?)
    }

    pub fn records(&self) -> Result<Map<String, Value>> {
        self.json()?["root"].as_object().cloned().context("the store has no root namespace")
    }

    pub fn record(&self, cidr: &str) -> Result<Value> {
        self.records()?.remove(cidr).with_context(|| format!("the store has no {cidr}"))
    }

    /// The allocated blocks, sorted as text. Fails if parents and children disagree, or siblings
    /// overlap.
    pub fn held(&self) -> Result<Vec<String>> {
        let records = self.records()?;
        let (mut by_children, mut by_parents) = (BTreeSet::new(), BTreeSet::new());
        for (cidr, record) in &records {
            let parent = record["ParentCidr"].as_str().context("a record has no ParentCidr")?;
            if !parent.is_empty() {
                by_children.insert((cidr.as_str(), parent));
            }
            let children = record["AvailableChildPrefixes"].as_object().into_iter().flatten();
            let mut siblings = Vec::new();
            for (child, _) in children.filter(|(_, available)| **available == false) {
                by_parents.insert((child.as_str(), cidr.as_str()));
                siblings.push(child.parse::<IpNet>()?);
            }
            siblings.sort();
            let range: IpNet = cidr.parse()?;
            ensure!(siblings.iter().all(|child| range.contains(child)), "{cidr} has a stray child");
            for pair in siblings.windows(2) {
                ensure!(pair[0].broadcast() < pair[1].network(), "{pair:?} overlap");
            }
        }
        let odd: Vec<_> = by_children.symmetric_difference(&by_parents).collect();
        ensure!(odd.is_empty(), "only one of child and parent records {odd:?}");
        Ok(by_children.into_iter().map(|(cidr, _)| cidr.to_owned()).collect())
    }

    /// The file beside the store whose name has `suffix` added.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path().as_os_str().to_owned();
        path.push(suffix);
        path.into()
    }

    /// Takes the writers' lock, as another process would.
    pub fn lock(&self) -> Result<Lock> {
        if let Self::Database(url) = self {
            let mut session = Session::open(url)?;
            session.ask(&format!("SELECT pg_advisory_lock({})", database::LOCK))?;
            return Ok(Lock::Database(session));
        }
        let file = File::create(self.beside(".lock"))?;
        interlock_test::poll_until("the store's lock", || Ok(file.try_lock().is_ok()))?;
        Ok(Lock::File(file))
    }
}

pub enum Lock {
    File(File),
    Database(Session),
}

impl Lock {
    /// Closing is not enough: a child that another test is just starting may share the file.
    pub fn release(self) -> Result<()> {
        match self {
            Self::File(file) => Ok(file.unlock()?),
            Self::Database(mut session) => session.ask("SELECT pg_advisory_unlock_all()").map(drop),
        }
    }
}
