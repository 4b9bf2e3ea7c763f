//! Reads a store without any of the provider's code, so that a shared mistake cannot pass.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ipnet::IpNet;
use serde_json::{Map, Value};

pub struct Store(PathBuf);

impl Store {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn text(&self) -> Result<String> {
        fs::read_to_string(&self.0).with_context(|| self.0.display().to_string())
    }

    pub fn write(&self, text: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(&self.0, text)?)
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
        let mut path = self.0.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    /// Takes the writers' lock, as another process would.
    pub fn lock(&self) -> Result<Lock> {
        let file = File::create(self.beside(".lock"))?;
        interlock_test::poll_until("the store's lock", || Ok(file.try_lock().is_ok()))?;
        Ok(Lock(file))
    }
}

pub struct Lock(File);

impl Lock {
    /// Closing is not enough: a child that another test is just starting may share the file.
    pub fn release(self) -> Result<()> {
        Ok(self.0.unlock()?)
    }
}
