//! Whose an object is. The rules are the SDK's, and a cluster group shows them soonest.

use interlock_sim::StateBackend;
use interlock_test::both_clis;

use super::*;

const GROUP: &str = "tanzu-mission-control_cluster_group";

fn labelled(label: &str, more: &str) -> String {
    interlock_test::hcl::resource(GROUP, label, &format!(r#"name = "g"; {more}"#))
}

fn uid(tmc: &Service) -> Result<Value> {
    Ok(tmc.object(Kind::Group, "g")?["meta"]["uid"].clone())
}

fn stamp(tmc: &Service) -> Result<Value> {
    Ok(tmc.object(Kind::Group, "g")?["meta"]["annotations"]["interlock.terraform/stamp"].clone())
}

fn another_state_is_refused_in_the_plan(cli: Cli) -> Result<()> {
    let (tmc, mut ws) = applied(cli, group("g"))?;
    let taken = ["already exists", "another Terraform state", "terraform import", "'g'"];
    mentions(&tmc.workspace(cli, group("g"))?.plan_error()?, &taken)?;
    mentions(&ws.expect_failure(&["plan", "-state=other.tfstate"])?, &taken[..1])?;
    ws.write("a.tftest.hcl", "run \"apply\" {}\n")?;
    mentions(&ws.try_run(&["test"])?.failure()?.text(), &taken[..1])?;
    ws.run(&["workspace", "new", "staging"])?;
    mentions(&ws.plan_error()?, &taken)?;
    mentions(&ws.env("INTERLOCK_OWNER", "someone").plan_error()?, &taken)?;
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}

fn a_rename_is_refused_until_it_has_a_moved_block(cli: Cli) -> Result<()> {
    let (tmc, ws) = applied(cli, labelled("old", ""))?;
    ws.config(labelled("new", ""))?;
    mentions(&ws.apply_error()?, &["Cluster group g", "`moved`"])?;
    mentions(&ws.expect_failure(&["plan", "-refresh=false"])?, &["`moved`"])?;
    ws.config(labelled("old", "") + &labelled("new", ""))?;
    mentions(&ws.apply_error()?, &["declared twice"])?;

    ws.config(
        labelled("new", "") + &format!("moved {{\nfrom = {GROUP}.old\nto = {GROUP}.new\n}}"),
    )?;
    ws.apply()?;
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}

fn a_replacement_rebuilds_unless_it_creates_first(cli: Cli) -> Result<()> {
    let (tmc, ws) = applied(cli, labelled("g", ""))?;
    let (first, address) = (uid(&tmc)?, format!("{GROUP}.g"));
    ws.apply_with(&["-replace", &address])?;
    let second = uid(&tmc)?;
    // The claim decides, so a tainted object is deleted even once the default owner has changed.
    ws.lose_data_folder()?;
    ws.run(&["taint", &address])?;
    ws.apply()?;
    let third = uid(&tmc)?;
    assert!(first != second && second != third);

    ws.config(labelled("g", "lifecycle { create_before_destroy = true }"))?;
    ws.apply_with(&["-replace", &address])?;
    assert_eq!(uid(&tmc)?, third);
    ws.expect_no_changes()?;
    ws.destroy()?;
    assert_eq!(tmc.names(Kind::Group), ["default"]);
    Ok(())
}

fn a_destroy_spares_what_has_taken_the_name(cli: Cli) -> Result<()> {
    for flags in [&[][..], &["-refresh=false"]] {
        let (tmc, ws) = applied(cli, group("g"))?;
        tmc.remove(Kind::Group, "g")?;
        tmc.add(Kind::Group, json!({"fullName": {"name": "g"}}))?;
        ws.run(&[&["destroy", "-auto-approve"], flags].concat())?;
        assert_eq!((tmc.writes().len(), ws.state()?.addresses().len()), (0, 0));
    }
    Ok(())
}

both_clis!(
    another_state_is_refused_in_the_plan,
    a_rename_is_refused_until_it_has_a_moved_block,
    a_replacement_rebuilds_unless_it_creates_first,
    a_destroy_spares_what_has_taken_the_name,
);

#[test]
fn one_name_declared_twice_fails_and_is_made_once() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Tofu, labelled("a", "") + &labelled("b", ""))?;
    mentions(&ws.apply_error()?, &["declared twice"])?;
    let creates = tmc.journal().calls(route::CREATE_GROUP);
    assert_eq!(Vec::from_iter(creates.iter().filter_map(|call| call.status)), [200, 409]);
    assert_eq!((tmc.writes().len(), ws.state()?.addresses().len()), (2, 1));
    Ok(())
}

#[test]
fn the_owner_is_the_backend_or_the_given_name() -> Result<()> {
    let (tmc, backend) = (Service::start()?, StateBackend::start()?);
    let at = |state: &str| -> Result<Workspace> {
        let ws = tmc.workspace(Cli::Terraform, group("g"))?;
        ws.write("backend.tf", backend.block(state)).map(|()| ws)
    };
    at("a")?.apply()?;
    mentions(&at("b")?.plan_error()?, &["already exists"])?;
    at("a")?.destroy()?;

    at("a")?.env("INTERLOCK_OWNER", "prod").apply()?;
    let (first, named) = (uid(&tmc)?, tmc.workspace(Cli::Tofu, group("g"))?);
    named
        .write("provider.tf", named.read("provider.tf")?.replacen('{', "{\nowner = \"prod\"", 1))?;
    mentions(&named.apply_with(&["-json"])?.warnings(), &["Resumed an earlier run"])?;
    assert_eq!(uid(&tmc)?, first);
    Ok(())
}

#[test]
fn an_import_takes_the_stamp_at_its_next_write_and_no_sooner() -> Result<()> {
    let tmc = Service::start()?;
    tmc.add(Kind::Group, json!({"fullName": {"name": "g"}}))?;
    let mut stamps = vec![Value::Null];
    let mut owners = Vec::new();
    for description in ["first", "second"] {
        let ws = tmc.workspace(Cli::Tofu, labelled("g", ""))?;
        ws.import(&format!("{GROUP}.g"), "g")?;
        ws.expect_no_changes()?;
        assert_eq!(stamps.last(), Some(&stamp(&tmc)?));
        ws.config(labelled("g", &format!(r#"meta {{ description = "{description}" }}"#)))?;
        ws.apply()?;
        ws.expect_no_changes()?;
        assert!(!stamps.contains(&stamp(&tmc)?));
        stamps.push(stamp(&tmc)?);
        owners.push(ws);
    }
    owners[0].destroy()?;
    uid(&tmc)?;
    owners[1].destroy()?;
    assert_eq!(tmc.names(Kind::Group), ["default"]);
    Ok(())
}
