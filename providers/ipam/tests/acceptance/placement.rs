//! Which block an allocation gets, and that it keeps it.

use anyhow::Result;
use interlock_test::mentions;

use super::*;

both_stores!(
    blocks_come_in_upstreams_best_fit_order,
    ipv6_nests_down_to_one_address,
    small_pools_waste_no_address,
    a_pin_moves_a_live_range_in_unchanged,
    dropping_size_or_cidr_keeps_the_block,
    a_taken_pin_names_the_holder,
    a_taken_address_in_a_huge_ipv6_pool_fails_without_a_search,
    adding_removing_and_refreshing_renumber_nothing,
    a_plan_promises_no_block,
);

fn blocks_come_in_upstreams_best_fit_order(on: Setup) -> Result<()> {
    let expected = [
        (24, "10.0.0.0/24"),
        (26, "10.0.1.0/26"),
        (24, "10.0.2.0/24"),
        (25, "10.0.1.128/25"),
        (26, "10.0.1.64/26"),
        (22, "10.0.4.0/22"),
        (32, "10.0.3.0/32"),
    ];
    let (mut config, mut after) = (pool("10.0.0.0/16"), String::new());
    for (index, (size, _)) in expected.iter().enumerate() {
        config +=
            &allocation(&format!("a{index}"), &format!("size = {size}; depends_on = [{after}]"));
        after = format!("ipam_allocation.a{index}");
    }
    let (ws, _) = applied(on, config)?;
    for (index, (_, block)) in expected.iter().enumerate() {
        assert_eq!(cidr(&ws, &format!("a{index}"))?, *block);
    }
    Ok(())
}

fn ipv6_nests_down_to_one_address(on: Setup) -> Result<()> {
    let config = pool("2001:db8::/48")
        + &allocation("site", "size = 56")
        + &allocation_from("ipam_allocation.site.id", "link", "size = 64")
        + &allocation_from("ipam_allocation.link.cidr", "host", "");
    let (ws, store) = applied(on, config)?;
    assert_eq!(store.held()?, ["2001:db8::/128", "2001:db8::/56", "2001:db8::/64"]);
    assert_eq!(ws.state()?.attributes("ipam_allocation.host")?["size"], 128);
    ws.expect_no_changes()?;
    ws.destroy()?;
    assert!(store.records()?.is_empty());
    Ok(())
}

fn small_pools_waste_no_address(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/31") + &allocation("end", "count = 2"))?;
    assert_eq!(store.held()?, ["10.0.0.0/32", "10.0.0.1/32"]);
    assert_eq!(ws.state()?.attributes("ipam_allocation.end[0]")?["size"], 32);
    ws.expect_no_changes()
}

fn a_pin_moves_a_live_range_in_unchanged(on: Setup) -> Result<()> {
    let config = |pin: &str| {
        pool("10.0.0.0/16")
            + &allocation("a", &format!("cidr = \"{pin}\""))
            + &allocation("b", r#"cidr = "10.0.9.7/25"; size = 25"#)
    };
    let (ws, store) = applied(on, config("10.0.200.0/22"))?;
    assert_eq!(store.held()?, ["10.0.200.0/22", "10.0.9.0/25"]);
    assert_eq!(ws.state()?.attributes("ipam_allocation.a")?["size"], 22);
    ws.expect_no_changes()?;

    ws.config(config("10.0.100.0/24"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "replace")]);
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.100.0/24", "10.0.9.0/25"]);
    assert_eq!(ws.state()?.attributes("ipam_allocation.a")?["size"], 24);
    Ok(())
}

fn dropping_size_or_cidr_keeps_the_block(on: Setup) -> Result<()> {
    let config = |arguments| pool("10.0.0.0/16") + &allocation("a", arguments);
    let (ws, _) = applied(on, config(r#"cidr = "10.0.7.0/24"; size = 24"#))?;
    for arguments in ["size = 24", r#"cidr = "10.0.7.0/24""#, ""] {
        ws.config(config(arguments))?;
        ws.expect_no_changes()?;
    }
    Ok(())
}

fn a_taken_pin_names_the_holder(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16")
        + &allocation("early", r#"size = 23; name = "early-bird""#)
        + &allocation("pin", r#"cidr = "10.0.1.0/24"; depends_on = [ipam_allocation.early]"#);
    let (ws, store) = workspace(on, config)?;
    mentions(&ws.apply_error()?, &["10.0.1.0/24", "10.0.0.0/23", "early-bird", "depends_on"])?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

fn a_taken_address_in_a_huge_ipv6_pool_fails_without_a_search(on: Setup) -> Result<()> {
    let pin = r#"count = 2; cidr = "2001:db8::ffff:ffff:ffff:fffe/128""#;
    let (ws, store) = workspace(on, pool("2001:db8::/64") + &allocation("a", pin))?;
    mentions(&ws.apply_error()?, &["2001:db8::ffff:ffff:ffff:fffe/128", "already held"])?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

fn adding_removing_and_refreshing_renumber_nothing(on: Setup) -> Result<()> {
    let config = |keys| {
        pool("10.0.0.0/16") + &allocation("zone", &format!("for_each = toset({keys}); size = 24"))
    };
    let (ws, store) = applied(on, config(r#"["b", "c", "d", "e"]"#))?;
    let mut before = ws.state()?.strings("ipam_allocation.", "cidr")?;
    ws.apply_with(&["-refresh-only"])?;
    assert_eq!(ws.state()?.strings("ipam_allocation.", "cidr")?, before);

    ws.config(config(r#"["a", "b", "d", "e"]"#))?;
    ws.apply()?;
    let mut after = ws.state()?.strings("ipam_allocation.", "cidr")?;
    before.remove(r#"ipam_allocation.zone["c"]"#);
    after.remove(r#"ipam_allocation.zone["a"]"#);
    assert_eq!(after, before);
    assert_eq!(agreed_blocks(&store, &[&ws])?, 4);
    Ok(())
}

/// A preview of the next free block would repeat across `count`, since it reserves nothing.
fn a_plan_promises_no_block(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16"))?;
    ws.config(pool("10.0.0.0/16") + &allocation("a", "count = 2; size = 24"))?;
    let plan = ws.plan_json()?;
    for index in 0..2 {
        let change = &plan["resource_changes"][index];
        assert_eq!(change["address"], format!("ipam_allocation.a[{index}]"));
        assert_eq!(change["change"]["after_unknown"]["cidr"], true);
    }
    assert!(store.held()?.is_empty());
    Ok(())
}
