//! A file, or a real PostgreSQL behind a relay, read and written as another tool would.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::rc::Rc;

use anyhow::{Context, Result};
use interlock_services::postgres::Postgres;
use interlock_sim::relay::{Lose, Moment, PostgresRelay, Spoil};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::service::text;
use crate::weather::{Call, Trouble, Verdict, Weather};

const FILE: &str = "store.json";
const TOO_MANY_CONNECTIONS: &str = "53300";
const SHUTTING_DOWN: &str = "57P01";

pub enum Store {
    File(TempDir),
    Database { server: Rc<Postgres>, url: String, relay: PostgresRelay },
}

fn literal(value: &Value) -> String {
    format!("'{}'::jsonb", value.to_string().replace('\'', "''"))
}

fn row(record: &Value) -> String {
    format!("SELECT it ->> 'Cidr', it FROM (SELECT {} AS it) AS new", literal(record))
}

impl Store {
    pub fn file(pool: &Value) -> Result<Self> {
        let folder = TempDir::new()?;
        let store = json!({"root": {text(&pool["Cidr"]): pool}});
        fs::write(folder.path().join(FILE), store.to_string())?;
        Ok(Self::File(folder))
    }

    pub fn database(server: Rc<Postgres>, weather: &Weather, pool: &Value) -> Result<Self> {
        let url = server.create_database()?;
        let table = "CREATE TABLE prefixes (cidr text PRIMARY KEY NOT NULL, prefix JSONB)";
        server.sql(&url, &format!("{table}; INSERT INTO prefixes {}", row(pool)))?;
        let (relay, weather) = (PostgresRelay::to(&url, server.port())?, weather.clone());
        relay.spoil(move |moment| {
            let call = match moment {
                Moment::Connect => Call::Read,
                Moment::Commit => Call::Commit,
                Moment::Other => Call::Message,
            };
            Some(match weather.judge(call) {
                Verdict::Pass => return None,
                Verdict::Spoil(Trouble::Throttled) => Spoil::Refuse(TOO_MANY_CONNECTIONS),
                Verdict::Spoil(Trouble::ServerError) => Spoil::Refuse(SHUTTING_DOWN),
                Verdict::Spoil(Trouble::Dropped) | Verdict::Down => Spoil::Cut(Lose::Request),
                Verdict::Spoil(_) | Verdict::Unanswered => Spoil::Cut(Lose::Reply),
            })
        });
        Ok(Self::Database { server, url, relay })
    }

    /// The provider's argument that names the store.
    pub fn argument(&self) -> String {
        match self {
            Self::File(folder) => format!("file = {}", json!(folder.path().join(FILE))),
            Self::Database { relay, .. } => {
                format!(r#"postgres_url = "{}?sslmode=disable""#, relay.url)
            }
        }
    }

    pub fn records(&self) -> Result<BTreeMap<String, Value>> {
        let records = match self {
            Self::File(folder) => {
                let store = serde_json::from_slice::<Value>(&fs::read(folder.path().join(FILE))?);
                store.context("the store is torn")?["root"].take()
            }
            Self::Database { server, url, .. } => {
                let all = server.sql(url, "SELECT jsonb_object_agg(cidr, prefix) FROM prefixes")?;
                serde_json::from_str(&all)?
            }
        };
        Ok(serde_json::from_value(records)?)
    }

    /// Stores the record that `divide` gives, and its change to `parent`. Gives the child's CIDR,
    /// unless somebody else changed the parent first.
    pub fn add_child(
        &self,
        parent: &str,
        divide: impl FnOnce(&mut Value) -> Result<Value>,
    ) -> Result<Option<String>> {
        let gone = "outside work: the shared pool is gone";
        match self {
            Self::File(folder) => {
                let lock = File::create(folder.path().join(format!("{FILE}.lock")))?;
                lock.lock()?;
                let mut records = self.records()?;
                let child = divide(records.get_mut(parent).context(gone)?)?;
                let cidr = text(&child["Cidr"]);
                records.insert(cidr.clone(), child);
                let draft = folder.path().join("draft");
                fs::write(&draft, json!({"root": records}).to_string())?;
                fs::rename(draft, folder.path().join(FILE))?;
                // Closing is not enough: a child process that is just starting may share the file.
                lock.unlock()?;
                Ok(Some(cidr))
            }
            // Like go-ipam, it takes no lock, and writes only over the row that it read.
            Self::Database { server, url, .. } => {
                let old = self.records()?.remove(parent).context(gone)?;
                let mut new = old.clone();
                let child = row(&divide(&mut new)?);
                let (old, new) = (literal(&old), literal(&new));
                let statement = format!(
                    "WITH won AS (UPDATE prefixes SET prefix = {new} WHERE prefix = {old} RETURNING 1)
                     INSERT INTO prefixes {child}, won RETURNING cidr"
                );
                match server.sql(url, &statement) {
                    Err(error) if error.to_string().contains("deadlock detected") => Ok(None),
                    added => Ok(Some(added?).filter(|cidr| !cidr.is_empty())),
                }
            }
        }
    }
}
