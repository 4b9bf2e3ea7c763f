//! `ipam_address`, and `disallowed_cidrs`.

use anyhow::Result;
use interlock_test::mentions;

use super::*;

both_stores!(
    addresses_fill_a_pool_from_the_lowest_host,
    links_use_both_ends_and_ipv6_is_never_walked,
    disallowed_ranges_are_avoided_and_move_nothing_later,
    a_named_address_is_not_taken_twice_and_imports_whole,
);

/// An address from `ipam_pool.p`.
pub fn address(name: &str, arguments: &str) -> String {
    address_from("ipam_pool.p.id", name, arguments)
}

fn address_from(pool_id: &str, name: &str, arguments: &str) -> String {
    let header = format!("resource \"ipam_address\" \"{name}\"");
    block(&header, &format!("pool_id = {pool_id}; {arguments}"))
}

/// Every `address_cidr` under `ipam_address.<name>`, sorted as text.
fn addresses(ws: &Workspace, name: &str) -> Result<Vec<String>> {
    let found = ws.state()?.strings(&format!("ipam_address.{name}"), "address_cidr")?;
    Ok(BTreeSet::from_iter(found.into_values()).into_iter().collect())
}

fn addresses_fill_a_pool_from_the_lowest_host(on: Setup) -> Result<()> {
    let config = |count: u8| pool("10.0.0.0/29") + &address("a", &format!("count = {count}"));
    let (ws, store) = applied(on, config(2))?;
    assert_eq!(addresses(&ws, "a")?, ["10.0.0.1/29", "10.0.0.2/29"]);
    assert_eq!(store.held()?, ["10.0.0.1/32", "10.0.0.2/32"]);
    ws.expect_no_changes()?;

    ws.config(config(7))?;
    mentions(&ws.apply_error()?, &["10.0.0.0/29 has no free address", "widen"])?;
    assert_eq!(store.held()?, Vec::from_iter((1..=6).map(|host| format!("10.0.0.{host}/32"))));
    ws.destroy()?;
    assert!(store.records()?.is_empty());
    Ok(())
}

fn links_use_both_ends_and_ipv6_is_never_walked(on: Setup) -> Result<()> {
    let config = pool("2001:db8::/64")
        + &allocation("link", r#"cidr = "2001:db8::10/127""#)
        + &address_from("ipam_allocation.link.id", "end", "count = 2")
        + &address("far", r#"disallowed_cidrs = ["2001:db8::/65", "10.0.0.0/8"]"#)
        + &address("pin", r#"address = "2001:DB8::ffff:ffff:ffff:ffff"; name = "last""#);
    let (ws, _) = applied(on, &config)?;
    assert_eq!(addresses(&ws, "end")?, ["2001:db8::10/127", "2001:db8::11/127"]);
    assert_eq!(addresses(&ws, "far")?, ["2001:db8:0:0:8000::/64"]);
    assert_eq!(addresses(&ws, "pin")?, ["2001:db8::ffff:ffff:ffff:ffff/64"]);

    ws.config(config + &address("again", r#"address = "2001:db8::ffff:ffff:ffff:ffff""#))?;
    mentions(&ws.apply_error()?, &["2001:db8::ffff:ffff:ffff:ffff", "already held", "last"])
}

fn disallowed_ranges_are_avoided_and_move_nothing_later(on: Setup) -> Result<()> {
    let config = |ranges: &str| {
        pool("10.0.0.0/22")
            + &allocation("early", &format!("size = 24; disallowed_cidrs = [{ranges}]"))
            + &allocation("pin", r#"cidr = "10.0.0.0/24"; depends_on = [ipam_allocation.early]"#)
    };
    let (ws, store) = applied(on, config(r#""10.0.0.0/24", "10.0.1.7/32""#))?;
    assert_eq!(store.held()?, ["10.0.0.0/24", "10.0.2.0/24"]);
    let before = store.text()?;

    let none = allocation("none", r#"size = 24; disallowed_cidrs = ["10.0.0.0/8"]"#);
    ws.config(config(r#""10.0.2.0/24""#) + &none)?;
    mentions(&ws.apply_error()?, &["no free /24 outside `disallowed_cidrs`"])?;
    assert_eq!(
        ws.state()?.attributes("ipam_allocation.early")?["disallowed_cidrs"][0],
        "10.0.2.0/24"
    );
    assert_eq!(store.text()?, before);
    Ok(())
}

#[test]
fn bad_addresses_and_ranges_are_refused_before_apply() -> Result<()> {
    let literal = r#""10.0.0.0/24""#;
    let config = address_from(literal, "masked", r#"address = "10.0.0.5/24""#)
        + &address_from(literal, "outside", r#"address = "10.0.1.5""#)
        + &address_from(r#""10.0.0.1/32""#, "tiny", "")
        + &allocation_from(literal, "typo", r#"disallowed_cidrs = ["10.0.0/25"]"#);
    let (ws, _) = workspace(Cli::Terraform, config)?;
    mentions(
        &ws.plan_error()?,
        &[
            r#""10.0.0.5/24" is not an address"#,
            "10.0.1.5 is not inside pool 10.0.0.0/24",
            "10.0.0.1/32 cannot hold an address",
            r#""10.0.0/25" is not a CIDR"#,
        ],
    )
}

fn a_named_address_is_not_taken_twice_and_imports_whole(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/24") + &address("a", r#"name = "dns"; description = "Resolver""#);
    let (ws, store) = applied(on, config)?;
    let before = ws.state()?.attributes("ipam_address.a")?.clone();
    ws.run(&["state", "rm", "ipam_address.a"])?;
    ws.lose_data_folder()?;
    mentions(&ws.apply_error()?, &["dns", "10.0.0.1/32", "adopt_existing"])?;

    ws.import("ipam_address.a", "10.0.0.1")?;
    assert_eq!(*ws.state()?.attributes("ipam_address.a")?, before);
    assert_eq!(store.held()?, ["10.0.0.1/32"]);
    Ok(())
}
