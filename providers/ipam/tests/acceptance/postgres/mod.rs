//! What only the PostgreSQL store has to get right. The other suites run on it through
//! `both_stores!`.

mod access;
mod one_store;
mod outages;
mod sharing;
mod tls;
mod transfer;

use anyhow::{Result, ensure};
use interlock_services::postgres::PASSWORD;
use interlock_sim::relay::{Lose, PostgresRelay as Relay};

use super::database::sql;
use super::*;

const RANGE: &str = "10.0.0.0/16";

/// A new database on `server`, with its URL.
fn database(server: &Postgres) -> Result<(String, Store)> {
    let url = server.create_database()?;
    Ok((url.clone(), Store::Database(url)))
}

/// A workspace that reaches its store through `url`.
fn client(url: &str, config: impl AsRef<str>) -> Result<Workspace> {
    neighbour(Setup::POSTGRES, &Store::Database(url.to_owned()), config)
}

/// The superuser's `url` with other credentials: `USER` or `USER:PASSWORD`.
fn as_user(url: &str, credentials: &str) -> String {
    url.replace(&format!("postgres:{PASSWORD}"), credentials)
}

/// The pool [`RANGE`] with `count` /24s, `ipam_allocation.a`.
fn blocks(count: usize) -> String {
    pool(RANGE) + &allocation("a", &format!("count = {count}; size = 24"))
}

/// `count` /24s from the pool [`RANGE`] of another workspace.
fn tenant(count: usize) -> String {
    allocation_from(&format!("{RANGE:?}"), "a", &format!("count = {count}; size = 24"))
}

/// Fails if `shown` or the workspace's trace log holds `secret`.
fn keeps_secret(ws: &Workspace, shown: &str, secret: &str) -> Result<()> {
    let log = ws.trace_log()?;
    ensure!(log.contains("provider.terraform-provider-ipam"), "the provider logged nothing");
    let leak = shown.lines().chain(log.lines()).find(|line| line.contains(secret));
    ensure!(leak.is_none(), "the password is shown: {leak:?}");
    Ok(())
}
