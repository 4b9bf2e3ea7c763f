//! Runs that are cut short, by Ctrl-C or by SIGKILL.

use std::time::Duration;
use std::{env, thread};

use anyhow::Result;

use super::*;

both_stores!(
    ctrl_c_in_mid_apply_loses_nothing,
    ctrl_c_ends_a_wait_for_the_lock,
    sigkill_never_tears_the_store_or_doubles_a_block,
);

fn ctrl_c_in_mid_apply_loses_nothing(on: Setup) -> Result<()> {
    const COUNT: usize = 300;
    let config =
        |count| pool("10.0.0.0/8") + &allocation("a", &format!("count = {count}; size = 24"));
    let (ws, store) = applied(on, config(0))?;
    ws.config(config(COUNT))?;

    let mut apply = ws.spawn_apply(&["-parallelism=5"])?;
    apply.wait_until("the first blocks", || Ok(store.held()?.len() >= 10))?;
    apply.interrupt()?;
    apply.wait()?.failure()?;
    let kept = agreed_blocks(&store, &[&ws])?;
    assert!((10..COUNT).contains(&kept), "{kept} blocks: the run was not cut short");

    let plan = ws.plan()?;
    let actions = Vec::from_iter(plan.actions().into_iter().map(|(_, action)| action));
    assert_eq!(actions, vec!["create"; COUNT - kept]);
    Ok(())
}

fn ctrl_c_ends_a_wait_for_the_lock(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16"))?;
    provider(&ws, r#"lock_timeout = "24h""#)?;
    ws.write("more.tf", allocation("a", "count = 5; size = 24"))?;

    let lock = store.lock()?;
    let mut apply = ws.spawn_apply(&[])?;
    for index in 0..5 {
        apply.wait_for_output(&format!("ipam_allocation.a[{index}]: Creating..."))?;
    }
    apply.interrupt()?;
    apply.wait()?.failure()?;
    lock.release()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 0);

    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 5);
    Ok(())
}

/// Set `INTERLOCK_SEED` to kill at other points.
fn sigkill_never_tears_the_store_or_doubles_a_block(on: Setup) -> Result<()> {
    const COUNT: usize = 120;
    let seed = env::var("INTERLOCK_SEED").map_or(Ok(on.cli as u64), |seed| seed.parse())?;
    println!("INTERLOCK_SEED={seed}");
    let mut random = fastrand::Rng::with_seed(seed);

    let (_owner, store) = applied(on, pool("10.0.0.0/16"))?;
    let named =
        format!(r#"count = {COUNT}; size = 24 + count.index % 3; name = "n${{count.index}}""#);
    // Each attempt starts without state, like a job on a runner that was lost.
    let attempt = || {
        let mut ws = neighbour(on, &store, allocation_from(r#""10.0.0.0/16""#, "a", &named))?;
        ws.env("IPAM_ADOPT_EXISTING", "true");
        anyhow::Ok(ws)
    };
    let holders = || {
        let records = store.records()?;
        let held = store.held()?.into_iter();
        anyhow::Ok(BTreeSet::from_iter(held.map(|c| (records[&c]["Meta"]["Name"].to_string(), c))))
    };

    let (mut before, mut cut_short) = (BTreeSet::new(), 0);
    for _ in 0..6 {
        let ws = attempt()?;
        let goal = COUNT.min(before.len() + random.usize(1..12));
        let mut apply = ws.spawn_apply(&["-parallelism=4"])?;
        // Each look also checks the whole file, as a reader without the lock finds it.
        apply.wait_until("more blocks", || Ok(store.held()?.len() >= goal))?;
        // Without this, every kill would land just after a write.
        thread::sleep(Duration::from_micros(random.u64(..10_000)));
        cut_short += usize::from(apply.kill()?.status.code().is_none());

        // The lock comes free once the provider is really dead.
        store.lock()?.release()?;
        let after = holders()?;
        assert!(after.is_superset(&before), "a block was lost or changed hands");
        before = after;
    }
    assert!(cut_short > 0, "every apply finished before its kill");

    let ws = attempt()?;
    ws.apply()?;
    assert!(holders()?.is_superset(&before), "a block was lost or changed hands");
    assert_eq!(agreed_blocks(&store, &[&ws])?, COUNT);
    ws.expect_no_changes()
}
