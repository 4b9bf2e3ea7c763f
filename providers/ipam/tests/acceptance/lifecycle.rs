//! Create, update, replace and destroy.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};
use serde_json::json;

use super::*;

both_stores!(
    create_plan_and_destroy,
    names_and_descriptions_change_in_place,
    a_new_size_or_pool_replaces,
    create_before_destroy_takes_a_second_block,
    respelling_a_cidr_replaces_nothing,
    a_pool_with_allocations_refuses_to_go,
);
both_clis!(a_file_that_is_unknown_at_plan_is_used_at_apply);

fn create_plan_and_destroy(on: Setup) -> Result<()> {
    let (ws, store) = workspace(on, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "create"), ("ipam_pool.p", "create")]);
    assert!(!store.exists()? && !ws.path("default.ipam.json.lock").exists(), "a plan wrote");

    ws.apply()?;
    let state = ws.state()?;
    let claim = state.string("ipam_allocation.a", "claim")?;
    assert_eq!(state.string("ipam_pool.p", "id")?, "10.0.0.0/16");
    assert_eq!(
        *state.attributes("ipam_allocation.a")?,
        json!({
            "id": "10.0.0.0/24", "cidr": "10.0.0.0/24", "pool_id": "10.0.0.0/16", "size": 24,
            "name": null, "description": null, "disallowed_cidrs": null, "claim": claim,
        })
    );
    let owner = &store.record("10.0.0.0/16")?["Meta"]["Owner"];
    assert_eq!(store.record("10.0.0.0/24")?["Meta"], json!({ "Claim": claim, "Owner": owner }));
    assert_ne!(state.string("ipam_pool.p", "claim")?, claim);
    ws.expect_no_changes()?;

    ws.destroy()?;
    assert_eq!(store.json()?, json!({ "root": {} }));
    assert!(ws.state()?.addresses().is_empty());
    Ok(())
}

fn names_and_descriptions_change_in_place(on: Setup) -> Result<()> {
    let config = |name: &str, description: &str| {
        let pool = format!(r#"cidr = "10.0.0.0/16"; description = {description}"#);
        block(r#"resource "ipam_pool" "p""#, &pool)
            + &allocation("a", &format!("size = 24; name = {name}; description = {description}"))
    };
    let (ws, store) = applied(on, config(r#""web""#, "null"))?;
    let claim = ws.state()?.string("ipam_allocation.a", "claim")?;

    ws.config(config(r#""api""#, r#""Zürich <2> \"east\"""#))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "update"), ("ipam_pool.p", "update")]);
    ws.apply()?;
    let owner = &store.record("10.0.0.0/16")?["Meta"]["Owner"];
    let description = r#"Zürich <2> "east""#;
    assert_eq!(
        store.record("10.0.0.0/24")?["Meta"],
        json!({ "Claim": claim, "Owner": owner, "Name": "api", "Description": description })
    );
    assert_eq!(store.record("10.0.0.0/16")?["Meta"]["Description"], description);

    // Empty text is stored as nothing, yet must not come back as a change to null.
    ws.config(config("null", r#""""#))?;
    ws.apply()?;
    assert_eq!(store.record("10.0.0.0/24")?["Meta"], json!({ "Claim": claim, "Owner": owner }));
    ws.expect_no_changes()
}

fn a_new_size_or_pool_replaces(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;

    ws.config(pool("10.0.0.0/16") + &allocation("a", "size = 20"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "replace")]);
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/20"]);

    ws.config(pool("10.9.0.0/16") + &allocation("a", "size = 20"))?;
    assert_eq!(
        ws.plan()?.actions(),
        [("ipam_allocation.a", "replace"), ("ipam_pool.p", "replace")]
    );
    ws.apply()?;
    assert_eq!(Vec::from_iter(store.records()?.keys()), ["10.9.0.0/16", "10.9.0.0/20"]);
    Ok(())
}

fn create_before_destroy_takes_a_second_block(on: Setup) -> Result<()> {
    let config = |size: u8| {
        let rest = r#"name = "web"; lifecycle { create_before_destroy = true }"#;
        pool("10.0.0.0/16") + &allocation("a", &format!("size = {size}; {rest}"))
    };
    let (ws, store) = applied(on, config(24))?;
    ws.config(config(25))?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.1.0/25"]);
    assert_eq!(cidr(&ws, "a")?, "10.0.1.0/25");
    Ok(())
}

fn respelling_a_cidr_replaces_nothing(on: Setup) -> Result<()> {
    let config = |cidr| pool(cidr) + &allocation("a", "size = 64");
    let (ws, store) = applied(on, config("2001:DB8:0::5/48"))?;
    assert_eq!(ws.state()?.string("ipam_pool.p", "cidr")?, "2001:DB8:0::5/48");
    assert_eq!(store.record("2001:db8::/64")?["ParentCidr"], "2001:db8::/48");
    ws.expect_no_changes()?;
    ws.config(config("2001:db8::/48"))?;
    ws.expect_no_changes()
}

fn a_file_that_is_unknown_at_plan_is_used_at_apply(cli: Cli) -> Result<()> {
    let name = r#"resource "terraform_data" "file" { input = "late.json" }"#;
    let (ws, default) = workspace(cli, pool("10.0.0.0/16") + &allocation("a", "size = 24") + name)?;
    provider(&ws, "file = terraform_data.file.output")?;
    ws.apply()?;
    assert_eq!(Store::at(ws.path("late.json")).held()?, ["10.0.0.0/24"]);

    // Unknown again, now with objects in state: they must not be sought in the default store.
    let plan = ws.plan_with(&["-replace=terraform_data.file"])?;
    assert_eq!(plan.actions(), [("terraform_data.file", "replace")]);
    assert!(!default.path().exists());
    Ok(())
}

fn a_pool_with_allocations_refuses_to_go(on: Setup) -> Result<()> {
    let (owner, store) = applied(on, pool("10.0.0.0/16"))?;
    let tenant = neighbour(on, &store, allocation_from(r#""10.0.0.0/16""#, "a", "size = 24"))?;
    tenant.apply()?;
    let before = store.text()?;

    owner.config("")?;
    mentions(&owner.apply_error()?, &["10.0.0.0/16 still holds", "10.0.0.0/24", "Destroy them"])?;
    assert_eq!(store.text()?, before);
    assert_eq!(owner.state()?.addresses(), ["ipam_pool.p"]);

    tenant.destroy()?;
    owner.apply()?;
    assert!(store.records()?.is_empty());
    Ok(())
}
