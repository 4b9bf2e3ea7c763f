//! A store that has drifted from the state: edited, stale or missing.

use anyhow::Result;
use interlock_test::mentions;

use super::*;

both_stores!(
    edited_notes_are_drift,
    a_missing_store_stops_the_plan_and_keeps_the_state,
    restore_missing_rebuilds_a_missing_store,
    a_stale_store_hands_out_no_live_block,
    restore_missing_leaves_a_block_that_another_now_holds,
    what_the_store_lacks_can_still_be_removed,
    a_missing_store_releases_nothing,
);

fn edited_notes_are_drift(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16") + &allocation("a", r#"size = 24; name = "web""#);
    let (ws, store) = applied(on, config)?;
    let before = store.text()?;
    store.edit(|json| {
        json["root"]["10.0.0.0/24"]["Meta"]["Name"] = "edited".into();
        json["root"]["10.0.0.0/16"]["Meta"]["Description"] = "added".into();
    })?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "update"), ("ipam_pool.p", "update")]);
    ws.apply()?;
    assert_eq!(store.text()?, before);
    Ok(())
}

fn a_missing_store_stops_the_plan_and_keeps_the_state(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;
    let name = store.name()?;
    store.remove()?;

    mentions(&ws.plan_error()?, &["10.0.0.0/16", &name, "restore_missing"])?;
    let unrefreshed = ws.try_run(&["plan", "-json", "-refresh=false"])?.failure()?;
    mentions(&unrefreshed.errors(), &["10.0.0.0/16", &name, "restore_missing"])?;

    mentions(&ws.apply_with(&["-refresh-only", "-json"])?.warnings(), &["10.0.0.0/24", &name])?;
    assert_eq!(ws.state()?.addresses(), ["ipam_allocation.a", "ipam_pool.p"]);
    assert!(!store.exists()?);
    Ok(())
}

fn a_missing_store_releases_nothing(on: Setup) -> Result<()> {
    let (_owner, store) = applied(on, pool("10.0.0.0/16"))?;
    let tenant = |arguments| allocation_from(r#""10.0.0.0/16""#, "a", arguments);
    let ws = neighbour(on, &store, tenant("size = 24"))?;
    ws.apply()?;
    let before = store.text()?;
    store.remove()?;

    for replaced_or_removed in [tenant("size = 25"), tenant("size = 24; count = 0")] {
        ws.config(replaced_or_removed)?;
        mentions(&ws.apply_error()?, &["10.0.0.0/24", "no pool for it", "state rm"])?;
        assert_eq!(ws.state()?.addresses().len(), 1);
    }
    store.write(before)?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 0);
    Ok(())
}

fn restore_missing_rebuilds_a_missing_store(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16")
        + &allocation("a", r#"cidr = "10.0.8.0/22"; name = "web"; description = "Front""#)
        + &allocation_from("ipam_allocation.a.id", "b", "count = 5; size = 28");
    let (mut ws, store) = applied(on, config)?;
    let before = store.text()?;
    store.remove()?;

    ws.env("IPAM_RESTORE_MISSING", "true").apply_with(&["-refresh-only"])?;
    assert_eq!(store.text()?, before);
    ws.env_remove("IPAM_RESTORE_MISSING").expect_no_changes()
}

/// Applies a pool and the allocation `live`, then puts back the store from before `live`.
fn stale(on: Setup) -> Result<(Workspace, Store)> {
    let (ws, store) = applied(on, pool("10.0.0.0/16"))?;
    let old = store.text()?;
    ws.config(pool("10.0.0.0/16") + &allocation("live", "size = 24"))?;
    ws.apply()?;
    store.write(old)?;
    Ok((ws, store))
}

fn a_stale_store_hands_out_no_live_block(on: Setup) -> Result<()> {
    let (ws, store) = stale(on)?;
    ws.write("more.tf", allocation("new", "size = 24"))?;
    mentions(&ws.apply_error()?, &["ipam_allocation.live", "10.0.0.0/24", "restore_missing"])?;
    assert!(store.held()?.is_empty());

    provider(&ws, "restore_missing = true")?;
    ws.apply()?;
    assert_eq!([cidr(&ws, "live")?, cidr(&ws, "new")?], ["10.0.0.0/24", "10.0.1.0/24"]);
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2);
    Ok(())
}

fn restore_missing_leaves_a_block_that_another_now_holds(on: Setup) -> Result<()> {
    let (ws, store) = stale(on)?;
    neighbour(on, &store, allocation_from(r#""10.0.0.0/16""#, "a", "size = 23"))?.apply()?;
    let before = store.text()?;

    provider(&ws, "restore_missing = true")?;
    let plan = ws.try_run(&["plan", "-json"])?.failure()?;
    mentions(&plan.errors(), &["ipam_allocation.live", "10.0.0.0/24"])?;
    mentions(&(plan.errors() + &plan.warnings()), &["10.0.0.0/23"])?;
    assert_eq!(store.text()?, before);
    Ok(())
}

fn what_the_store_lacks_can_still_be_removed(on: Setup) -> Result<()> {
    let (ws, store) = stale(on)?;
    let before = store.text()?;
    ws.config(pool("10.0.0.0/16"))?;
    ws.apply()?;
    assert_eq!(ws.state()?.addresses(), ["ipam_pool.p"]);
    assert_eq!(store.text()?, before);

    store.remove()?;
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert!(ws.state()?.addresses().is_empty());
    assert!(!store.exists()?);
    Ok(())
}
