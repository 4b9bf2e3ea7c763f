//! Many writers on one database, go-ipam's kind among them.

use anyhow::Context;
use interlock_test::{Running, poll_until};
use serde_json::{Value, json};

use super::*;
use crate::database::{Session, quoted};

/// Waits until `count` connections to the database are waiting for a lock.
fn wait_for_waiters(url: &str, count: usize) -> Result<()> {
    let mut session = Session::open(url)?;
    let waiters = "SELECT count(*) FROM pg_stat_activity, pg_sleep(0.05)
        WHERE datname = current_database() AND wait_event_type = 'Lock'";
    poll_until("the writers to queue", || Ok(session.ask(waiters)? == count.to_string()))
}

/// Applies all of `workspaces`, and lets none write before all are waiting to.
fn apply_at_once(url: &str, workspaces: &[&Workspace]) -> Result<()> {
    let lock = Store::Database(url.to_owned()).lock()?;
    let applies: Vec<_> = workspaces.iter().map(|ws| ws.spawn_apply(&[])).collect::<Result<_>>()?;
    wait_for_waiters(url, workspaces.len())?;
    lock.release()?;
    applies.into_iter().try_for_each(|apply| apply.wait()?.success().map(drop))
}

#[test]
fn a_sessions_timeouts_do_not_cut_the_wait_for_the_lock() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let mut ws = client(&url, blocks(1))?;
    let lock = store.lock()?;
    let apply = ws.env("PGOPTIONS", "-c statement_timeout=2s").spawn_apply(&[])?;
    let mut session = Session::open(&url)?;
    let overdue = "SELECT count(*) FROM pg_stat_activity, pg_sleep(0.05)
        WHERE datname = current_database() AND wait_event_type = 'Lock'
        AND clock_timestamp() - query_start > '2.5s'";
    poll_until("the wait to outlast the timeout", || Ok(session.ask(overdue)? == "1"))?;
    lock.release()?;
    apply.wait()?.success()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

#[test]
fn eight_processes_fill_one_pool_exactly() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    client(&url, pool(RANGE))?.apply()?;
    let tenants: Vec<_> = (0..8).map(|_| client(&url, tenant(32))).collect::<Result<_>>()?;
    let tenants = Vec::from_iter(&tenants);
    apply_at_once(&url, &tenants)?;
    assert_eq!(agreed_blocks(&store, &tenants)?, 256);
    Ok(())
}

#[test]
fn the_first_pools_race_to_make_go_ipams_table() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let owner = |n| client(&url, blocks(1).replace(RANGE, &format!("10.{n}.0.0/16")));
    let owners = [&owner(1)?, &owner(2)?, &owner(3)?];
    apply_at_once(&url, &owners)?;
    assert_eq!(agreed_blocks(&store, &owners)?, 3);

    let layout = "SELECT column_name, data_type, is_nullable FROM information_schema.columns
            WHERE table_schema = 'public' ORDER BY ordinal_position;
        SELECT indexname FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1";
    assert_eq!(sql(&url, layout)?, "cidr|text|NO\nprefix|jsonb|YES\nprefixes_pkey");
    Ok(())
}

/// Takes /24s as go-ipam does: with no advisory lock, the parent only if its version is the one
/// that was read, the child in a later transaction, and dropping the keys that it does not know.
struct GoIpam {
    session: Session,
    taken: Vec<String>,
}

impl GoIpam {
    fn read_pool(&mut self) -> Result<Value> {
        let row =
            self.session.ask(&format!("SELECT prefix FROM prefixes WHERE cidr = '{RANGE}'"))?;
        Ok(serde_json::from_str(&row)?)
    }

    /// Marks the first free block in `pool` as held, and leaves the transaction open. `None` if
    /// the row has changed since `pool` was read.
    fn reserve(&mut self, mut pool: Value) -> Result<Option<String>> {
        let version = pool["Version"].as_i64().context("no version")?;
        let unchanged = format!("cidr = '{RANGE}' AND prefix->>'Version' = '{version}'");
        let lock = format!("SELECT 1 FROM prefixes WHERE {unchanged} FOR UPDATE");
        if self.session.ask(&format!("BEGIN; SELECT count(*) FROM ({lock}) locked"))? == "0" {
            return self.session.ask("ROLLBACK; SELECT 1").map(|_| None);
        }
        let children = &mut pool["AvailableChildPrefixes"];
        let mut candidates = (0..256).map(|n| format!("10.0.{n}.0/24"));
        let block = candidates
            .find(|block| children.get(block) != Some(&json!(false)))
            .context("the pool is full")?;
        children[&block] = false.into();
        (pool["Version"], pool["IsParent"]) = (json!(version + 1), json!(true));
        pool.as_object_mut().context("not a record")?.remove("Meta");
        let body = quoted(&pool.to_string());
        self.session
            .ask(&format!("UPDATE prefixes SET prefix = {body} WHERE {unchanged} RETURNING 1"))?;
        Ok(Some(block))
    }

    fn finish(&mut self, block: String) -> Result<()> {
        let ends = [".0", ".255"].map(|last| block.replace(".0/24", last));
        let child = json!({
            "Cidr": block, "ParentCidr": RANGE, "Namespace": "", "AvailableChildPrefixes": {},
            "ChildPrefixLength": 0, "IsParent": false, "IPs": { &ends[0]: true, &ends[1]: true },
            "Version": 0,
        });
        let row = format!("'{block}', {}", quoted(&child.to_string()));
        self.session.ask(&format!("COMMIT; INSERT INTO prefixes VALUES ({row}) RETURNING 1"))?;
        self.taken.push(block);
        Ok(())
    }

    fn compete_with(&mut self, apply: &mut Running) -> Result<()> {
        while self.taken.len() < 150 && !apply.has_exited()? {
            let pool = self.read_pool()?;
            if let Some(block) = self.reserve(pool)? {
                self.finish(block)?;
            }
        }
        Ok(())
    }
}

#[test]
fn a_go_ipam_writer_beside_us_gets_other_blocks() -> Result<()> {
    let (url, store) = database(Postgres::shared()?)?;
    let ws = client(&url, blocks(0))?;
    ws.apply()?;
    let mut go = GoIpam { session: Session::open(&url)?, taken: Vec::new() };

    let stale = go.read_pool()?;
    ws.config(blocks(1))?;
    ws.apply()?;
    assert_eq!(go.reserve(stale)?, None, "our write did not raise the version");

    // We choose the very block that it is about to commit.
    let pool = go.read_pool()?;
    let block = go.reserve(pool)?.expect("no other writer");
    ws.config(blocks(60))?;
    let mut apply = ws.spawn_apply(&["-parallelism=4"])?;
    wait_for_waiters(&url, 1)?;
    go.finish(block)?;
    go.compete_with(&mut apply)?;
    apply.wait()?.success()?;

    let mut owned = go.taken.clone();
    owned.extend(ws.state()?.strings("ipam_allocation.", "cidr")?.into_values());
    owned.sort();
    assert_eq!(store.held()?, owned);
    assert_eq!(owned.len(), go.taken.len() + 60);
    ws.expect_no_changes()
}
