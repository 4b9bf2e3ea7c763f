//! Mistakes in the configuration: each error names the cause and the cure, and harms nothing.

use anyhow::{Context, Result};
use interlock_test::{Cli, both_clis, mentions};

use super::*;

both_stores!(
    impossible_requests_fail_and_change_nothing,
    a_full_pool_fails_only_what_does_not_fit,
    only_a_pool_creates_the_store,
);
both_clis!(malformed_arguments_fail_before_any_apply, bad_provider_settings_are_reported);

/// The errors about the resource `address`.
fn about(errors: &str, address: &str) -> String {
    errors.lines().filter(|line| line.starts_with(&format!("{address}:"))).collect()
}

fn malformed_arguments_fail_before_any_apply(cli: Cli) -> Result<()> {
    let cases: &[(&str, &str, &[&str])] = &[
        ("ipam_pool", r#"cidr = "10.0.0.0""#, &["10.0.0.0", "CIDR"]),
        ("ipam_pool", r#"cidr = "10.0.0.0/33""#, &["10.0.0.0/33", "CIDR"]),
        ("ipam_pool", r#"cidr = """#, &["CIDR"]),
        ("ipam_allocation", r#"pool_id = "lan""#, &["lan", "CIDR"]),
        (
            "ipam_allocation",
            r#"pool_id = "10.0.0.0/8"; cidr = "10.0.0.256/24""#,
            &["10.0.0.256/24"],
        ),
        ("ipam_allocation", r#"pool_id = "10.0.0.0/8"; size = 0"#, &["128"]),
        ("ipam_allocation", r#"pool_id = "10.0.0.0/8"; size = 129"#, &["128"]),
        ("ipam_allocation", r#"pool_id = "10.0.0.0/8"; size = 24.5"#, &["whole"]),
        ("ipam_allocation", r#"pool_id = "10.0.0.0/8"; size = 64"#, &["size 64", "9 to 32"]),
        ("ipam_allocation", r#"pool_id = "10.0.0.0/16"; size = 16"#, &["size 16", "17 to 32"]),
        (
            "ipam_allocation",
            r#"pool_id = "10.0.0.0/8"; cidr = "10.0.0.0/24"; size = 25"#,
            &["is 25", "agree"],
        ),
        (
            "ipam_allocation",
            r#"pool_id = "10.0.0.0/8"; cidr = "11.0.0.0/24""#,
            &["not inside pool 10.0.0.0/8"],
        ),
        (
            "ipam_allocation",
            r#"pool_id = "10.0.0.0/8"; cidr = "2001:db8::/64""#,
            &["not inside pool 10.0.0.0/8"],
        ),
    ];
    let (ws, store) = workspace(cli, "")?;
    for (kind, arguments, phrases) in cases {
        ws.config(block(&format!("resource \"{kind}\" \"bad\""), arguments))?;
        mentions(&ws.plan_error().context(*arguments)?, phrases).context(*arguments)?;
    }
    assert!(!store.path().exists());
    Ok(())
}

fn impossible_requests_fail_and_change_nothing(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16"))?;
    let before = store.text()?;
    // The last two hide their pool until apply, so the checks must run there too.
    let late = "terraform_data.pool.output";
    let bad = block(r#"resource "ipam_pool" "inner""#, r#"cidr = "10.0.4.0/24""#)
        + &block(r#"resource "ipam_pool" "outer""#, r#"cidr = "10.0.0.0/8""#)
        + &allocation_from(r#""172.16.0.0/12""#, "orphan", "size = 24")
        + &block(r#"resource "terraform_data" "pool""#, "input = ipam_pool.p.id")
        + &allocation_from(late, "wide", "size = 12")
        + &allocation_from(late, "narrow", "size = 64");
    ws.write("bad.tf", bad)?;

    let errors = ws.apply_error()?;
    mentions(&about(&errors, "ipam_pool.inner"), &["10.0.4.0/24", "overlaps", "10.0.0.0/16"])?;
    mentions(&about(&errors, "ipam_pool.outer"), &["10.0.0.0/8", "overlaps", "10.0.0.0/16"])?;
    mentions(&about(&errors, "ipam_allocation.orphan"), &["172.16.0.0/12 is not in", "Create it"])?;
    mentions(&about(&errors, "ipam_allocation.wide"), &["size 12", "17 to 32"])?;
    mentions(&about(&errors, "ipam_allocation.narrow"), &["size 64", "17 to 32"])?;
    assert_eq!(store.text()?, before);
    // A failed pool left in state would be tainted, and its replacement would delete the holder.
    assert_eq!(ws.state()?.addresses(), ["ipam_pool.p", "terraform_data.pool"]);
    Ok(())
}

fn a_full_pool_fails_only_what_does_not_fit(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/24")
        + &allocation("first", "size = 26")
        + &allocation("half", "count = 3; size = 25; depends_on = [ipam_allocation.first]");
    let (ws, store) = workspace(on, config)?;
    let errors = ws.apply_error()?;
    assert_eq!(errors.lines().count(), 2, "{errors}");
    mentions(&errors, &["10.0.0.0/24 has no free /25", "10.0.0.64/26", "smaller block"])?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 2);

    // What was committed has succeeded, so the retry replaces nothing.
    let plan = ws.plan()?;
    assert_eq!(Vec::from_iter(plan.actions().iter().map(|(_, action)| *action)), ["create"; 2]);
    Ok(())
}

fn only_a_pool_creates_the_store(on: Setup) -> Result<()> {
    let (ws, store) = workspace(on, allocation_from(r#""10.0.0.0/16""#, "a", "size = 24"))?;
    mentions(&ws.apply_error()?, &["10.0.0.0/16", &store.name()?, "ipam_pool"])?;
    assert!(!store.exists()?);
    Ok(())
}

fn bad_provider_settings_are_reported(cli: Cli) -> Result<()> {
    let (mut ws, store) = workspace(cli, pool("10.0.0.0/16"))?;
    provider(&ws, r#"lock_timeout = "soon""#)?;
    mentions(&ws.apply_error()?, &["soon", "duration"])?;
    provider(&ws, r#"file = "no/such/folder.json""#)?;
    mentions(&ws.apply_error()?, &["no/such", "Create its folder"])?;
    assert!(!store.path().exists() && !ws.path("no").exists());

    provider(&ws, "")?;
    let warnings = ws.env("IPAM_ADOPT_EXISTING", "maybe").plan()?.warnings;
    mentions(&warnings, &["IPAM_ADOPT_EXISTING is ignored", "true or false"])
}
