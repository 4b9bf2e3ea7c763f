//! Switching from agrrh/ipam. Each fixture is a configuration, with the state and the store that
//! v0.1.4 wrote for it.

use std::fs;

use anyhow::{Context, Result};
use interlock_test::{Cli, both_clis, mirror};
use serde_json::Value;

use super::*;

both_clis!(
    every_upstream_state_plans_no_changes,
    upstreams_free_space_is_reused_and_its_held_blocks_are_not,
    our_store_is_upstreams_byte_for_byte_but_for_meta,
    the_schema_accepts_all_that_upstreams_does,
);

const UPSTREAM: &str = "registry.terraform.io/agrrh/ipam";

fn switched(cli: Cli, case: &Path) -> Result<(Workspace, Store)> {
    let ws = interlock_services::workspace(cli, &["ipam"])?;
    ws.load_fixture(case, UPSTREAM, &mirror::address("ipam"))?;
    let files = [DEFAULT_FILE, "network.ipam.json"].map(|name| ws.path(name));
    let file = files.into_iter().find(|file| file.exists()).context("the fixture has no store")?;
    Ok((ws, Store::at(file)))
}

fn every_upstream_state_plans_no_changes(cli: Cli) -> Result<()> {
    let mut cases = 0;
    for entry in fs::read_dir(fixture(""))? {
        let case = entry?.path();
        if case.is_dir() {
            check_switch(cli, &case).with_context(|| case.display().to_string())?;
            cases += 1;
        }
    }
    assert_eq!(cases, 5);
    Ok(())
}

fn check_switch(cli: Cli, case: &Path) -> Result<()> {
    let (ws, store) = switched(cli, case)?;
    let (ids, before) = (ws.state()?.strings("ipam_", "id")?, store.text()?);
    ws.expect_no_changes()?;
    ws.apply()?;
    assert_eq!(ws.state()?.strings("ipam_", "id")?, ids, "{}", case.display());
    assert_eq!(store.text()?, before, "{}", case.display());
    ws.destroy()?;
    assert!(store.records()?.is_empty(), "{}", case.display());
    Ok(())
}

fn upstreams_free_space_is_reused_and_its_held_blocks_are_not(cli: Cli) -> Result<()> {
    let (ws, store) = switched(cli, &fixture("released"))?;
    ws.write("more.tf", allocation_from("ipam_pool.lab.id", "new", "size = 26"))?;
    ws.apply()?;
    assert_eq!(cidr(&ws, "new")?, "192.168.0.64/26");
    assert_eq!(agreed_blocks(&store, &[&ws])?, 4);
    assert_eq!(store.record("192.168.0.0/24")?["AvailableChildPrefixes"]["192.168.0.0/25"], true);
    Ok(())
}

fn our_store_is_upstreams_byte_for_byte_but_for_meta(cli: Cli) -> Result<()> {
    for case in ["for-each", "host-bits"] {
        let config = fs::read_to_string(fixture(case).join("main.tf"))?;
        let (_ws, store) = applied(cli, config.replace(UPSTREAM, &mirror::address("ipam")))?;
        let mut text = store.text()?;
        while let Some(start) = text.find(",\n      \"Meta\": {") {
            let length = text[start..].find('}').context("Meta has no end")?;
            text.replace_range(start..=start + length, "");
        }
        assert_eq!(text, fs::read_to_string(fixture(case).join(DEFAULT_FILE))?, "{case}");
    }
    Ok(())
}

fn the_schema_accepts_all_that_upstreams_does(cli: Cli) -> Result<()> {
    let theirs: Value = serde_json::from_str(&fs::read_to_string(fixture("schema.json"))?)?;
    let schemas = interlock_services::workspace(cli, &["ipam"])?.schemas()?;
    let ours = &schemas["provider_schemas"][mirror::address("ipam")];
    for place in ["/provider", "/resource_schemas/ipam_pool", "/resource_schemas/ipam_allocation"] {
        let (theirs, ours) = theirs.pointer(place).zip(ours.pointer(place)).context(place)?;
        // A higher version would stop upstream from reading the state again.
        assert_eq!(ours["version"], theirs["version"], "{place}");
        let (theirs, ours) = (&theirs["block"]["attributes"], &ours["block"]["attributes"]);
        for (name, old) in theirs.as_object().context(place)? {
            let settable = |a: &Value| a["required"] == true || a["optional"] == true;
            assert_eq!(ours[name]["type"], old["type"], "{place}/{name}");
            assert_eq!(ours[name]["sensitive"], old["sensitive"], "{place}/{name}");
            assert!(settable(&ours[name]) || !settable(old), "{place}/{name} cannot be set");
        }
        for (name, new) in ours.as_object().context(place)? {
            let newly_required = new["required"] == true && theirs[name]["required"] != true;
            assert!(!newly_required, "{place}/{name} is required");
        }
    }
    Ok(())
}
