//! Who owns a block: claims, names and `adopt_existing`.

use std::fs;

use anyhow::Result;
use interlock_test::mentions;

use super::*;

both_stores!(
    another_owner_takes_no_second_block,
    the_old_owner_of_an_adopted_block_frees_nothing,
    adoption_never_gives_two_resources_of_one_run_one_block,
    replacing_a_tainted_allocation_frees_its_block,
    create_before_destroy_keeps_a_named_block,
    adoption_gives_a_state_without_claims_the_stores,
);

const POOL: &str = r#""10.0.0.0/16""#;
const WEB: &str = r#"size = 24; name = "web""#;

fn another_owner_takes_no_second_block(on: Setup) -> Result<()> {
    let (mut ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", WEB))?;
    let (before, old_claim) = (store.text()?, ws.state()?.string("ipam_allocation.a", "claim")?);
    fs::remove_file(ws.path("terraform.tfstate"))?;
    ws.lose_data_folder()?;

    mentions(&ws.apply_error()?, &["ipam_pool.p", "10.0.0.0/16", "import", "adopt_existing"])?;
    ws.import("ipam_pool.p", "10.0.0.0/16")?;
    mentions(
        &ws.apply_error()?,
        &["ipam_allocation.a", "10.0.0.0/24", "import", "adopt_existing"],
    )?;
    assert_eq!(store.text()?, before);

    fs::remove_file(ws.path("terraform.tfstate"))?;
    let warnings = ws.env("IPAM_ADOPT_EXISTING", "true").apply_with(&["-json"])?.warnings();
    mentions(&warnings, &["10.0.0.0/16 from another state", "10.0.0.0/24 from another state"])?;
    let claim = ws.state()?.string("ipam_allocation.a", "claim")?;
    assert_ne!(claim, old_claim);
    assert_eq!(store.record("10.0.0.0/24")?["Meta"]["Claim"], claim);
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    ws.env_remove("IPAM_ADOPT_EXISTING").expect_no_changes()
}

fn the_old_owner_of_an_adopted_block_frees_nothing(on: Setup) -> Result<()> {
    let (old, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", WEB))?;
    let mut new = neighbour(on, &store, allocation_from(POOL, "a", WEB))?;
    new.env("IPAM_ADOPT_EXISTING", "true").apply()?;
    let before = store.text()?;

    mentions(&old.plan_error()?, &["ipam_allocation.a", "10.0.0.0/24", "claim"])?;
    old.config(pool("10.0.0.0/16"))?;
    old.apply()?;
    assert_eq!(store.text()?, before);
    assert_eq!(agreed_blocks(&store, &[&old, &new])?, 1);
    Ok(())
}

fn adoption_never_gives_two_resources_of_one_run_one_block(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/16") + &allocation("a", &format!("count = 2; {WEB}"));
    let (ws, store) = workspace(on, config)?;
    provider(&ws, "adopt_existing = true")?;
    mentions(&ws.apply_error()?, &["web", "10.0.0.0/24"])?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

/// The CLIs drop private state here, so this fails if the claim is kept in it.
fn replacing_a_tainted_allocation_frees_its_block(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", WEB))?;
    let old_claim = ws.state()?.string("ipam_allocation.a", "claim")?;
    ws.run(&["taint", "ipam_allocation.a"])?;
    ws.apply()?;
    assert_ne!(ws.state()?.string("ipam_allocation.a", "claim")?, old_claim);
    assert_eq!(agreed_blocks(&store, &[&ws])?, 1);
    Ok(())
}

fn create_before_destroy_keeps_a_named_block(on: Setup) -> Result<()> {
    let arguments = format!("{WEB}; lifecycle {{ create_before_destroy = true }}");
    let (ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", &arguments))?;
    mentions(&ws.apply_with(&["-replace=ipam_allocation.a"])?.text(), &["1 added", "1 destroyed"])?;
    assert_eq!(store.held()?, ["10.0.0.0/24"]);
    ws.expect_no_changes()
}

/// An apply under upstream leaves such a state, since its schema has no `claim`.
fn adoption_gives_a_state_without_claims_the_stores(on: Setup) -> Result<()> {
    let (mut ws, store) = applied(on, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;
    let (state, before) = (ws.state()?, store.text()?);
    let mut stripped = state.json.clone();
    for index in 0..2 {
        stripped["resources"][index]["instances"][0]["attributes"]["claim"].take();
    }
    ws.write("terraform.tfstate", stripped.to_string())?;
    mentions(&ws.plan_error()?, &["10.0.0.0/16", "adopt_existing"])?;

    ws.env("IPAM_ADOPT_EXISTING", "true").apply_with(&["-refresh-only"])?;
    assert_eq!(ws.state()?.strings("ipam_", "claim")?, state.strings("ipam_", "claim")?);
    assert_eq!(store.text()?, before);
    ws.env_remove("IPAM_ADOPT_EXISTING").expect_no_changes()
}
