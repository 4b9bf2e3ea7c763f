//! Many writers on one store. Tests hold its lock until the writers are queued, so that they
//! collide on every run.

use anyhow::Result;
use interlock_test::{Running, mentions};

use super::*;

both_stores!(
    for_each_fills_an_existing_pool_exactly,
    four_processes_share_one_store,
    of_overlapping_requests_only_one_wins,
    a_held_lock_times_out_but_stops_no_plan,
);

const POOL: &str = r#""10.0.0.0/16""#;

/// Starts an apply, and returns once it has begun `creates` resources.
pub fn queued(ws: &Workspace, creates: usize) -> Result<Running> {
    let mut apply = ws.spawn_apply(&["-parallelism=50"])?;
    apply.wait_for_output("Creating...")?;
    interlock_test::poll_until("the creates to start", || {
        Ok(apply.stdout()?.matches("Creating...").count() >= creates)
    })?;
    Ok(apply)
}

/// Upstream crashes here only when the pool comes from an earlier run.
fn for_each_fills_an_existing_pool_exactly(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/20"))?;
    // 8 /24s, 16 /26s and 64 /28s add up to the /20, so one lost or doubled block would show.
    let sizes = "for_each = { for i in range(88) : i => i < 8 ? 24 : i < 24 ? 26 : 28 }";
    ws.write("more.tf", allocation("net", &format!("{sizes}; size = each.value")))?;

    let lock = store.lock()?;
    let apply = queued(&ws, 50)?;
    lock.release()?;
    apply.wait()?.success()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 88);
    ws.expect_no_changes()?;

    ws.run(&["destroy", "-auto-approve", "-parallelism=50"])?;
    assert!(store.records()?.is_empty());
    Ok(())
}

fn four_processes_share_one_store(on: Setup) -> Result<()> {
    let (_owner, store) = applied(on, pool("10.0.0.0/16"))?;
    let config = allocation_from(POOL, "net", "count = 64; size = 24");
    let tenants: Vec<_> = (0..4).map(|_| neighbour(on, &store, &config)).collect::<Result<_>>()?;
    let tenants: Vec<_> = tenants.iter().collect();

    let lock = store.lock()?;
    let applies: Vec<_> = tenants.iter().map(|ws| queued(ws, 50)).collect::<Result<_>>()?;
    assert!(store.held()?.is_empty(), "a writer ignored the lock");
    lock.release()?;
    for apply in applies {
        apply.wait()?.success()?;
    }
    assert_eq!(agreed_blocks(&store, &tenants)?, 256);

    let destroys = tenants[1..].iter().map(|ws| ws.spawn(&["destroy", "-auto-approve"]));
    for destroy in destroys.collect::<Result<Vec<_>>>()? {
        destroy.wait()?.success()?;
    }
    assert_eq!(agreed_blocks(&store, &tenants)?, 64);
    Ok(())
}

fn of_overlapping_requests_only_one_wins(on: Setup) -> Result<()> {
    let (_owner, store) = applied(on, pool("10.0.0.0/8"))?;
    let rival = |length: u8| {
        let pin = allocation_from(r#""10.0.0.0/8""#, "a", &format!("cidr = \"10.1.0.0/{length}\""));
        neighbour(on, &store, pool(&format!("172.16.0.0/{length}")) + &pin)
    };
    let (wide, narrow) = (rival(16)?, rival(18)?);

    let lock = store.lock()?;
    let applies = [queued(&wide, 2)?, queued(&narrow, 2)?];
    lock.release()?;
    let mut text = String::new();
    for apply in applies {
        text += &apply.wait()?.text();
    }
    assert_eq!(text.matches("Error:").count(), 2, "{text}");
    assert_eq!(agreed_blocks(&store, &[&wide, &narrow])?, 1);
    assert_eq!(store.records()?.keys().filter(|cidr| cidr.starts_with("172.")).count(), 1);
    Ok(())
}

fn a_held_lock_times_out_but_stops_no_plan(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16"))?;
    let before = store.text()?;
    provider(&ws, r#"lock_timeout = "100ms""#)?;

    let lock = store.lock()?;
    ws.expect_no_changes()?;
    ws.write("more.tf", allocation("a", "count = 3; size = 24"))?;
    let errors = ws.apply_error()?;
    assert_eq!(errors.lines().count(), 3, "{errors}");
    let lock_name = store.name()? + if on.database { "" } else { ".lock" };
    mentions(&errors, &[&lock_name, "lock_timeout"])?;
    assert_eq!(store.text()?, before);

    lock.release()?;
    provider(&ws, "")?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 3);
    Ok(())
}
