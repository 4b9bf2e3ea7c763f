//! Taking over what the store already holds.

use anyhow::Result;
use interlock_test::mentions;

use super::*;

both_stores!(
    import_fills_every_attribute_and_writes_nothing,
    import_blocks_take_over_upstreams_records,
    a_bad_id_is_refused,
);

fn import_fills_every_attribute_and_writes_nothing(on: Setup) -> Result<()> {
    let config =
        block(r#"resource "ipam_pool" "p""#, r#"cidr = "10.0.0.0/16"; description = "All""#)
            + &allocation("a", r#"size = 24; name = "web"; description = "Front""#);
    let (first, store) = applied(on, &config)?;
    let before = store.text()?;

    let ws = neighbour(on, &store, config)?;
    for (address, id) in [("ipam_pool.p", "10.0.0.0/16"), ("ipam_allocation.a", "10.0.0.0/24")] {
        ws.import(address, id)?;
        assert_eq!(ws.state()?.attributes(address)?, first.state()?.attributes(address)?);
    }
    ws.expect_no_changes()?;
    assert_eq!(store.text()?, before);

    ws.destroy()?;
    assert!(store.records()?.is_empty());
    Ok(())
}

fn import_blocks_take_over_upstreams_records(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16")
        + &allocation("a", "size = 24")
        + &block("import", r#"to = ipam_pool.p; id = "10.0.0.0/16""#)
        + &block("import", r#"to = ipam_allocation.a; id = "10.0.2.0/24""#);
    let (ws, store) = workspace(on, config)?;
    let written = Store::at(fixture("for-each").join(DEFAULT_FILE)).text()?;
    store.write(written)?;
    let before = store.text()?;

    mentions(&ws.apply()?.text(), &["2 imported, 0 added, 0 changed, 0 destroyed"])?;
    assert_eq!(cidr(&ws, "a")?, "10.0.2.0/24");
    assert_eq!(store.text()?, before);
    ws.expect_no_changes()
}

fn a_bad_id_is_refused(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16") + &allocation("a", "size = 24");
    let (_owner, store) = applied(on, &config)?;
    let ws = neighbour(on, &store, config)?;
    for (address, id, phrase) in [
        ("ipam_allocation.a", "web", "CIDR"),
        ("ipam_allocation.a", "10.0.9.0/24", &store.name()?),
        ("ipam_allocation.a", "10.0.0.0/16", "ipam_pool"),
        ("ipam_pool.p", "10.0.0.0/24", "ipam_allocation"),
    ] {
        let error = ws.try_run(&["import", address, id])?.failure()?.stderr;
        mentions(&error, &[id, phrase])?;
    }
    assert!(ws.state()?.addresses().is_empty());
    Ok(())
}
