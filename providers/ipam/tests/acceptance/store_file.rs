//! Store files that people, editors and git have had their hands on.

use std::fs::{self, File};

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(
    a_bom_and_crlf_read_as_a_clean_store,
    an_empty_file_is_an_empty_store,
    foreign_keys_and_namespaces_survive_a_write,
    a_damaged_store_is_never_overwritten,
    an_absurdly_large_store_is_refused,
    a_read_only_store_plans_but_refuses_writes,
);
#[cfg(unix)]
both_clis!(a_write_keeps_the_symlink_and_the_mode);

fn a_bom_and_crlf_read_as_a_clean_store(cli: Cli) -> Result<()> {
    let (ws, store) = applied(cli, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;
    let saved = format!("\u{feff}{}\r\n", store.text()?.replace('\n', "\r\n"));
    store.write(&saved)?;
    mentions(&ws.apply()?.text(), &["No changes."])?;
    assert_eq!(store.text()?, saved, "the store was written though nothing changed");

    ws.write("more.tf", allocation("b", "size = 24"))?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/24", "10.0.1.0/24"]);
    Ok(())
}

fn an_empty_file_is_an_empty_store(cli: Cli) -> Result<()> {
    let (ws, store) = workspace(cli, pool("10.0.0.0/16") + &allocation("a", "size = 24"))?;
    store.write("")?;
    // What a writer leaves when it is killed before its rename.
    fs::write(store.beside(".interlock-tmp"), "{\"root\": {\"10.")?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/24"]);
    assert!(!store.beside(".interlock-tmp").exists());
    Ok(())
}

fn foreign_keys_and_namespaces_survive_a_write(cli: Cli) -> Result<()> {
    let (ws, store) = applied(cli, pool("10.0.0.0/16"))?;
    let (owner, other) = (json!({ "team": ["net"] }), store.json()?["root"].take());
    store.edit(|json| {
        json["root"]["10.0.0.0/16"]["Owner"] = owner.clone();
        json["other"] = other.clone();
    })?;
    ws.write("more.tf", allocation("a", "size = 24"))?;
    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/24"]);
    assert_eq!(store.record("10.0.0.0/16")?["Owner"], owner);
    assert_eq!(store.json()?["other"], other);
    Ok(())
}

/// A new pool for the default store, and one for a healthy store that must not be held up.
fn two_stores(cli: Cli) -> Result<(Workspace, Store)> {
    let healthy = block(r#"provider "ipam""#, r#"alias = "ok"; file = "ok.json""#)
        + &block(r#"resource "ipam_pool" "ok""#, r#"provider = ipam.ok; cidr = "10.0.0.0/8""#);
    workspace(cli, pool("172.16.0.0/12") + &healthy)
}

fn a_damaged_store_is_never_overwritten(cli: Cli) -> Result<()> {
    let good = Store::at(fixture("for-each").join(DEFAULT_FILE)).text()?;
    let entry = r#""10.0.1.0/24": false"#;
    let cases: [(String, &[&str]); 4] = [
        (good[..good.len() / 2].to_owned(), &["line "]),
        (good.replace(entry, &format!("\n<<<<<<< HEAD\n{entry}")), &["line "]),
        (good.replace(entry, &format!("{entry}, {entry}")), &["10.0.1.0/24"]),
        (good.replace(entry, r#""10.0.0.0/23": false"#), &["10.0.0.0/23", "overlap"]),
    ];
    let (ws, store) = two_stores(cli)?;
    for (damaged, phrases) in cases {
        store.write(&damaged)?;
        let errors = ws.apply_error()?;
        mentions(&errors, &["default.ipam.json is damaged", "Repair"])?;
        mentions(&errors, phrases)?;
        assert_eq!(store.text()?, damaged);
        assert_eq!(ws.state()?.addresses(), ["ipam_pool.ok"]);
    }
    Ok(())
}

fn an_absurdly_large_store_is_refused(cli: Cli) -> Result<()> {
    let (ws, store) = two_stores(cli)?;
    let length = (128 << 20) + 1;
    File::create(store.path())?.set_len(length)?;
    mentions(&ws.apply_error()?, &[DEFAULT_FILE, "128 MiB", "split"])?;
    assert_eq!(fs::metadata(store.path())?.len(), length);
    assert_eq!(ws.state()?.addresses(), ["ipam_pool.ok"]);
    Ok(())
}

fn a_read_only_store_plans_but_refuses_writes(cli: Cli) -> Result<()> {
    let (ws, store) = two_stores(cli)?;
    ws.apply_with(&["-target=ipam_pool.p"])?;
    let before = store.text()?;
    let mut permissions = fs::metadata(store.path())?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(store.path(), permissions)?;

    ws.write("more.tf", allocation("a", "size = 24"))?;
    assert_eq!(ws.plan()?.actions(), [("ipam_allocation.a", "create"), ("ipam_pool.ok", "create")]);
    mentions(&ws.apply_error()?, &[DEFAULT_FILE, "read-only", "writable"])?;
    assert_eq!(store.text()?, before);
    assert_eq!(ws.state()?.addresses(), ["ipam_pool.ok", "ipam_pool.p"]);
    Ok(())
}

#[cfg(unix)]
fn a_write_keeps_the_symlink_and_the_mode(cli: Cli) -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mode = |store: &Store| anyhow::Ok(fs::metadata(store.path())?.permissions().mode() & 0o777);

    let (_owner, store) = applied(cli, pool("10.0.0.0/16"))?;
    assert_eq!(mode(&store)?, 0o600);
    fs::set_permissions(store.path(), fs::Permissions::from_mode(0o664))?;
    let (ws, link) = workspace(cli, allocation_from(r#""10.0.0.0/16""#, "a", "size = 24"))?;
    symlink(store.path(), link.path())?;

    ws.apply()?;
    assert_eq!(store.held()?, ["10.0.0.0/24"]);
    assert_eq!(mode(&store)?, 0o664);
    assert!(link.path().is_symlink());
    assert!(!link.beside(".lock").exists(), "a lock beside the link keeps no other writer out");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_limit_on_file_sizes_fails_the_write_and_spares_the_provider() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let (ws, store) = applied(Cli::Tofu, pool("10.0.0.0/16"))?;
    let before = store.text()?;
    let provider = interlock_test::cargo::provider("ipam")?;
    let limited = ws.path("limited");
    fs::write(&limited, format!("#!/bin/sh\nulimit -f 1\nexec {provider:?}\n"))?;
    fs::set_permissions(&limited, fs::Permissions::from_mode(0o755))?;
    ws.mirror(&interlock_test::mirror::address("ipam"), &limited)?;
    fs::remove_file(ws.path(".terraform.lock.hcl"))?;
    ws.lose_data_folder()?;

    ws.write(
        "more.tf",
        allocation("a", &format!("size = 24; description = {:?}", "x".repeat(1000))),
    )?;
    mentions(&ws.apply_error()?, &["The store is unchanged", "ulimit -f"])?;
    assert_eq!(store.text()?, before);
    assert!(!store.beside(".interlock-tmp").exists());
    Ok(())
}
