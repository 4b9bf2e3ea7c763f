//! What a run did to the store, and its state never heard of.

use interlock_test::cargo;
use interlock_test::{Output, mentions};

use super::*;

const STATE: &str = "terraform.tfstate";

fn config() -> String {
    pool("10.0.0.0/16") + &allocation("kept", "size = 24")
}

fn leftovers(ws: &Workspace, flags: &[&str]) -> Result<Output> {
    ws.run_program(&cargo::provider("ipam")?, &[&["leftovers", STATE], flags].concat())
}

/// Runs `command` as if it were killed before it saved anything.
fn unsaved(ws: &Workspace, command: &[&str]) -> Result<()> {
    let saved = ws.read(STATE)?;
    ws.run(command)?;
    ws.write(STATE, saved)
}

fn named_blocks_are_resumed_and_the_others_listed_and_freed(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, config())?;
    let other = neighbour(on, &store, allocation_from(r#""10.0.0.0/16""#, "theirs", "size = 24"))?;
    other.apply()?;
    ws.config(
        config()
            + &allocation("named", r#"size = 24; name = "a""#)
            + &allocation("lost", "size = 20"),
    )?;
    unsaved(&ws, &["apply", "-auto-approve"])?;
    let lost = store.held()?.into_iter().find(|cidr| cidr.ends_with("/20")).unwrap_or_default();

    let warnings = ws.apply_with(&["-json"])?.warnings();
    mentions(&warnings, &["Resumed", "left 1 objects behind", &lost, "leftovers"])?;
    mentions(&leftovers(&ws, &[])?.success()?.stdout, &["1 objects", &lost])?;
    assert_eq!(store.held()?.len(), 5);
    mentions(&leftovers(&ws, &["--free"])?.success()?.stdout, &["Freed 1", &lost])?;
    assert_eq!(agreed_blocks(&store, &[&ws, &other])?, 4);

    ws.config(ws.read("main.tf")? + &allocation("later", "size = 24"))?;
    assert_eq!(ws.apply_with(&["-json"])?.warnings(), "");
    ws.write(STATE, other.read(STATE)?)?;
    mentions(&leftovers(&ws, &["--free"])?.failure()?.stderr, &["another workspace's"])?;
    assert_eq!(store.held()?.len(), 5);
    Ok(())
}

fn a_killed_destroy_is_finished_by_the_next(on: Setup) -> Result<()> {
    let (ws, store) = applied(on, config())?;
    unsaved(&ws, &["destroy", "-auto-approve"])?;
    ws.lose_data_folder()?;
    ws.destroy()?;
    assert_eq!(agreed_blocks(&store, &[&ws])?, 0);
    Ok(())
}

both_stores!(
    named_blocks_are_resumed_and_the_others_listed_and_freed,
    a_killed_destroy_is_finished_by_the_next,
);
