//! `push` and `pull`.

use std::process::Command;

use interlock_test::cargo;
use interlock_test::{DEADLINE, Output, Running, mentions};

use super::*;

fn copy(verb: &str, file: &Store, url: &str) -> Result<Output> {
    let mut command = Command::new(cargo::provider("ipam")?);
    command.env_clear().env("HOME", file.path().with_file_name("")).env(URL_VARIABLE, url);
    command.arg(verb).arg(file.path());
    let output = Running::start(command, DEADLINE)?.wait()?;
    ensure!(!output.text().contains(PASSWORD), "the password is shown: {output}");
    Ok(output)
}

#[test]
fn a_file_pushed_and_pulled_back_changes_no_block_and_no_state() -> Result<()> {
    let config = |count| {
        blocks(count)
            + &allocation("site", r#"size = 20; name = "it's"; description = "Zürich <\\>""#)
            + &allocation_from("ipam_allocation.site.id", "link", "size = 31")
            + &block(r#"resource "ipam_pool" "six""#, r#"cidr = "2001:db8::/48""#)
    };
    let (mut ws, file) = applied(Cli::Terraform, config(3))?;
    ws.config(config(2))?;
    ws.apply()?;
    let (before, state) = (file.text()?, ws.state()?.strings("ipam_", "id")?);
    let (url, store) = database(Postgres::shared()?)?;

    mentions(&copy("push", &file, &url)?.success()?.text(), &["6 of 6"])?;
    mentions(&copy("push", &file, &url)?.success()?.text(), &["0 of 6"])?;
    assert_eq!((store.json()?, file.text()?), (file.json()?, before.clone()));
    file.remove()?;
    ws.env(URL_VARIABLE, &url).expect_no_changes()?;

    copy("pull", &file, &url)?.success()?;
    assert_eq!((store.json()?, file.text()?), (file.json()?, before));
    ws.env_remove(URL_VARIABLE).expect_no_changes()?;
    assert_eq!(ws.state()?.strings("ipam_", "id")?, state);
    Ok(())
}

#[test]
fn upstreams_files_come_back_byte_for_byte() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for name in ["for-each/default", "released/default", "nested/network"] {
        let original = Store::at(fixture(&format!("{name}.ipam.json")));
        let (url, file) =
            (Postgres::shared()?.create_database()?, Store::at(folder.path().join("a")));
        file.write(original.text()?)?;
        copy("push", &file, &url)?.success()?;
        file.remove()?;
        copy("pull", &file, &url)?.success()?;
        assert_eq!(file.text()?, original.text()?, "{name}");
    }
    Ok(())
}

#[test]
fn unrelated_pools_are_kept_and_a_conflicting_target_is_refused_unchanged() -> Result<()> {
    let (_ws, file) = applied(Cli::Terraform, blocks(1))?;
    let (url, store) = database(Postgres::shared()?)?;
    client(&url, blocks(1).replace("10.0.", "10.1."))?.apply()?;
    copy("push", &file, &url)?.success()?;
    assert_eq!(store.held()?, ["10.0.0.0/24", "10.1.0.0/24"]);
    assert_eq!(file.held()?, ["10.0.0.0/24"]);
    copy("pull", &file, &url)?.success()?;
    assert_eq!(file.json()?, store.json()?);

    let agreed = file.text()?;
    let refused_both_ways = |cidr: &str| {
        let before = (file.text()?, store.text()?);
        for verb in ["push", "pull"] {
            mentions(&copy(verb, &file, &url)?.failure()?.text(), &[cidr, "Nothing was written"])?;
            assert_eq!((file.text()?, store.text()?), before);
        }
        anyhow::Ok(())
    };
    file.edit(|json| json["root"]["10.0.0.0/24"]["Meta"]["Claim"] = "another".into())?;
    refused_both_ways("10.0.0.0/24")?;
    // go-ipam has marked a block as held, and died before it wrote the block's record.
    file.write(&agreed)?;
    file.edit(|json| json["root"][RANGE]["AvailableChildPrefixes"]["10.0.7.0/24"] = false.into())?;
    refused_both_ways("10.0.")?;
    file.write(r#"{"root": {"10.0.0.0/8": {"Cidr": "10.0.0.0/8"}}}"#)?;
    refused_both_ways("10.")?;
    file.write(&agreed)?;
    client(&url, tenant(1))?.apply()?;
    refused_both_ways("10.0.1.0/24")
}

#[test]
fn a_push_whose_reply_is_lost_still_succeeds() -> Result<()> {
    let (_ws, file) = applied(Cli::Terraform, blocks(2))?;
    let (url, store) = database(Postgres::shared()?)?;
    let relay = Relay::to(&url, Postgres::shared()?.port())?;
    relay.cut_next_commit(Lose::Reply);
    copy("push", &file, &relay.url)?.success()?;
    relay.mend();
    assert_eq!(store.json()?, file.json()?);
    Ok(())
}

#[test]
fn a_copy_that_cannot_work_says_why_and_makes_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = Store::at(folder.path().join("nets.json"));
    let (url, store) = database(Postgres::shared()?)?;
    let error = |verb, url| anyhow::Ok(copy(verb, &file, url)?.failure()?.text());
    mentions(&error("push", "")?, &[URL_VARIABLE])?;
    mentions(&error("push", &url)?, &["nets.json", "missing or empty"])?;
    mentions(&error("pull", &url)?, &[&store.name()?, "missing or empty"])?;
    assert!(!file.exists()?);

    file.write(r#"{"root": {"10.0.0.0/8": {"Cidr": "10.0.0.0/8", "Meta": {"Name": "a\u0000"}}}}"#)?;
    mentions(&error("push", &url)?, &["10.0.0.0/8", "NUL"])?;
    assert!(!store.exists()?);
    Ok(())
}
