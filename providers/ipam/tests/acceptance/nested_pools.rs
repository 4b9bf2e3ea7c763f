//! A pool whose `cidr` is an allocation's.

use anyhow::Result;

use super::*;

both_stores!(a_nested_pool_is_a_view_that_stores_nothing,);

fn a_nested_pool_is_a_view_that_stores_nothing(on: Setup) -> Result<()> {
    let site = |size: u8| pool("10.0.0.0/16") + &allocation("site", &format!("size = {size}"));
    let view = |note: &str| {
        let arguments = format!("cidr = ipam_allocation.site.cidr; description = {note:?}");
        block(r#"resource "ipam_pool" "view""#, &arguments)
            + &allocation_from("ipam_pool.view.id", "a", "size = 24")
    };
    let (ws, store) = applied(on, site(20) + &view("Old"))?;
    assert_eq!(store.record("10.0.0.0/24")?["ParentCidr"], "10.0.0.0/20");
    assert_eq!(ws.state()?.attributes("ipam_pool.view")?["nested"], true);
    let before = store.text()?;

    ws.config(site(20) + &view("New"))?;
    ws.apply()?;
    assert_eq!(store.text()?, before);
    ws.expect_no_changes()?;

    ws.config(site(19) + &view("New"))?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/19", "10.0.0.0/24"]);

    ws.config(site(19))?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/19"]);
    Ok(())
}
