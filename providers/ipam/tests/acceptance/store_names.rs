//! Every name for a store file reaches that file, or fails with the cause.

use std::fs;

use interlock_test::mentions;

use super::*;

fn tenant(count: usize) -> String {
    allocation_from(r#""10.0.0.0/16""#, "a", &format!("count = {count}; size = 24"))
}

fn use_file(ws: &Workspace, name: &str) -> Result<()> {
    provider(ws, &format!("file = {}", serde_json::to_string(name)?))
}

#[test]
fn space_round_the_name_a_tilde_and_a_linked_folder_reach_the_one_file() -> Result<()> {
    let (owner, store) = applied(Cli::Terraform, pool("10.0.0.0/16"))?;
    let (mut ws, _) = workspace(Cli::Terraform, tenant(0))?;
    ws.init()?;
    std::os::unix::fs::symlink(owner.dir(), ws.path("linked"))?;
    ws.env("HOME", owner.dir());
    let names = [
        format!("{} ", store.name()?),
        format!("\u{feff} {}\r\n", store.name()?),
        format!("~/{DEFAULT_FILE}"),
        format!("linked/{DEFAULT_FILE}\n"),
    ];
    for (count, name) in (1..).zip(names) {
        use_file(&ws, &name)?;
        ws.config(tenant(count))?;
        ws.apply()?;
        assert_eq!(agreed_blocks(&store, &[&ws])?, count, "{name:?}");
    }
    Ok(())
}

#[test]
fn a_store_whose_name_ends_in_a_newline_is_not_abandoned() -> Result<()> {
    let (ws, store) = applied(Cli::Tofu, pool("10.0.0.0/16"))?;
    fs::rename(store.path(), store.beside("\n"))?;
    use_file(&ws, &format!("{DEFAULT_FILE}\n"))?;
    mentions(&ws.plan_error()?, &[r#""default.ipam.json\n""#, "Rename"])?;
    fs::rename(store.beside("\n"), store.path())?;
    ws.expect_no_changes()
}

#[test]
fn a_hard_linked_store_is_not_split() -> Result<()> {
    let (owner, store) = applied(Cli::Terraform, pool("10.0.0.0/16"))?;
    let (ws, link) = workspace(Cli::Tofu, tenant(1))?;
    fs::hard_link(store.path(), link.path())?;
    let before = store.text()?;
    owner.write("more.tf", tenant(1))?;
    for each in [&owner, &ws] {
        mentions(&each.apply_error()?, &[DEFAULT_FILE, "2 hard links", "symbolic"])?;
    }
    assert_eq!([store.text()?, link.text()?], [before.as_str(); 2]);

    link.remove()?;
    std::os::unix::fs::symlink(store.path(), link.path())?;
    owner.apply()?;
    ws.apply()?;
    assert_eq!(agreed_blocks(&store, &[&owner, &ws])?, 2);
    Ok(())
}

#[test]
fn an_empty_url_does_not_fall_back_to_a_file() -> Result<()> {
    use std::os::unix::ffi::OsStrExt;
    let (mut ws, store) = workspace(Cli::Terraform, pool("10.0.0.0/16"))?;
    for value in [&b""[..], b" \n", b"\xff"] {
        ws.env(URL_VARIABLE, std::ffi::OsStr::from_bytes(value));
        mentions(&ws.apply_error()?, &["empty"])?;
    }
    provider(&ws, r#"postgres_url = """#)?;
    mentions(&ws.env_remove(URL_VARIABLE).apply_error()?, &["empty"])?;
    assert!(!store.exists()?);

    use_file(&ws, DEFAULT_FILE)?;
    ws.env(URL_VARIABLE, "").apply()?;
    assert!(store.exists()?);
    Ok(())
}
