//! Enlarging a pool without moving what it holds.

use anyhow::Result;
use interlock_test::mentions;

use super::addresses::address;
use super::*;

both_stores!(
    a_full_pool_widens_in_place,
    another_workspace_follows_when_it_is_edited,
    a_taken_supernet_is_an_error_and_a_subnet_a_replacement,
    a_widening_that_never_reached_the_state_is_finished_by_the_next_apply,
);

fn a_full_pool_widens_in_place(on: Setup) -> Result<()> {
    let config = |cidr| {
        pool(cidr)
            + &allocation("a", r#"cidr = "10.0.1.128/25""#)
            + &allocation_from("ipam_allocation.a.id", "inner", "size = 26")
            + &address("host", "depends_on = [ipam_allocation.a]")
    };
    let (ws, store) = applied(on, config("10.0.1.0/24"))?;
    let claim = ws.state()?.string("ipam_pool.p", "claim")?;

    ws.config(config("10.0.0.0/23") + &allocation("more", "size = 24"))?;
    assert_eq!(
        ws.plan()?.actions(),
        [
            ("ipam_address.host", "update"),
            ("ipam_allocation.a", "update"),
            ("ipam_allocation.more", "create"),
            ("ipam_pool.p", "update"),
        ]
    );
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/24", "10.0.1.1/32", "10.0.1.128/25", "10.0.1.128/26"]);
    assert_eq!(store.record("10.0.0.0/23")?["Meta"]["Claim"], claim);
    assert_eq!(ws.state()?.string("ipam_address.host", "address_cidr")?, "10.0.1.1/23");
    ws.expect_no_changes()?;
    ws.destroy()?;
    assert!(store.records()?.is_empty());
    Ok(())
}

fn another_workspace_follows_when_it_is_edited(on: Setup) -> Result<()> {
    let config = |a: &str| {
        allocation_from(&format!("{a:?}"), "a", r#"cidr = "10.0.1.0/25""#)
            + &allocation_from(r#""10.0.1.0/24""#, "stale", r#"cidr = "10.0.1.128/25""#)
    };
    let (owner, store) = applied(on, pool("10.0.1.0/24"))?;
    let tenant = neighbour(on, &store, config("10.0.1.0/24"))?;
    tenant.apply()?;
    tenant.config(config("10.0.0.0/16"))?;
    mentions(&tenant.apply_error()?, &["10.0.0.0/16 is not in the store", "Widen the pool first"])?;

    owner.config(pool("10.0.0.0/16"))?;
    owner.apply()?;
    let before = store.text()?;
    mentions(&tenant.apply()?.text(), &["0 added, 1 changed, 0 destroyed"])?;
    assert_eq!(store.text()?, before);
    assert_eq!(agreed_blocks(&store, &[&tenant])?, 2);
    tenant.destroy()?;
    assert!(store.held()?.is_empty());
    Ok(())
}

fn a_taken_supernet_is_an_error_and_a_subnet_a_replacement(on: Setup) -> Result<()> {
    let config =
        |cidr| pool(cidr) + &block(r#"resource "ipam_pool" "q""#, r#"cidr = "10.1.0.0/16""#);
    let (ws, _) = applied(on, config("10.0.0.0/16"))?;
    ws.config(config("10.0.0.0/15"))?;
    mentions(&ws.plan_error()?, &["Cannot widen pool 10.0.0.0/16", "overlaps 10.1.0.0/16"])?;
    ws.config(config("10.0.0.0/17"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_pool.p", "replace")]);
    Ok(())
}

#[test]
fn leaving_an_allocation_for_its_pool_is_a_replacement() -> Result<()> {
    let config = |pool_id| {
        pool("10.0.0.0/16")
            + &allocation("site", "size = 20")
            + &allocation_from(pool_id, "a", "size = 24")
    };
    let (ws, _) = applied(Cli::Terraform, config("ipam_allocation.site.id"))?;
    ws.config(config("ipam_pool.p.id"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "replace")]);
    Ok(())
}

fn a_widening_that_never_reached_the_state_is_finished_by_the_next_apply(on: Setup) -> Result<()> {
    let config = |cidr| pool(cidr) + &allocation("a", "size = 24");
    let (ws, store) = applied(on, config("10.0.0.0/16"))?;
    let old_state = ws.read("terraform.tfstate")?;
    ws.config(config("10.0.0.0/15"))?;
    ws.apply()?;
    let widened = store.text()?;

    ws.write("terraform.tfstate", old_state)?;
    mentions(&ws.apply()?.text(), &["0 added, 2 changed, 0 destroyed"])?;
    assert_eq!(store.text()?, widened);
    Ok(())
}
