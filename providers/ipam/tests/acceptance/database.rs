//! The table `prefixes`, seen through `psql`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, ensure};
use interlock_services::postgres::Postgres;

/// The advisory lock that the provider's writers take. Every release must keep to it.
pub const LOCK: u32 = u32::from_be_bytes(*b"ipam");

/// Runs `text` on the server that `url` names, shared or not.
pub fn sql(url: &str, text: &str) -> Result<String> {
    Postgres::shared()?.sql(url, text)
}

/// `text` as an SQL string.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// All rows, as the JSON of a store file.
pub fn dump(url: &str) -> Result<String> {
    let rows = "coalesce(jsonb_object_agg(cidr, prefix), '{}')";
    sql(url, &format!("SELECT jsonb_build_object('root', {rows}) FROM prefixes"))
}

/// Replaces all rows with the records of a store file.
pub fn load(url: &str, json: &str) -> Result<()> {
    let script = format!(
        "BEGIN;
         CREATE TABLE IF NOT EXISTS prefixes (cidr text PRIMARY KEY NOT NULL, prefix JSONB);
         DELETE FROM prefixes;
         INSERT INTO prefixes SELECT * FROM jsonb_each({}::jsonb -> 'root');
         COMMIT;",
        quoted(json)
    );
    sql(url, &script).map(drop)
}

/// A connection that stays open, and so can hold locks.
pub struct Session {
    psql: Child,
    replies: BufReader<ChildStdout>,
}

impl Session {
    pub fn open(url: &str) -> Result<Self> {
        let mut command = Postgres::shared()?.psql(url);
        command.env("PGOPTIONS", "-c statement_timeout=180s");
        let mut psql = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(psql.stdout.take().context("psql has no output")?);
        Ok(Self { psql, replies })
    }

    /// Runs statements that give one row in all, and returns it.
    pub fn ask(&mut self, text: &str) -> Result<String> {
        writeln!(self.psql.stdin.as_ref().context("psql has no input")?, "{text};")?;
        let mut row = String::new();
        ensure!(self.replies.read_line(&mut row)? > 0, "psql ended on: {text}");
        Ok(row.trim_end().to_owned())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Err(error) = self.psql.kill().and_then(|()| self.psql.wait()) {
            eprintln!("cannot stop psql: {error}");
        }
    }
}
