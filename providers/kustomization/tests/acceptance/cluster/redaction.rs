//! A Secret in a plain `manifest` shows its keys in plans, and never its values.

use super::*;

both_clis!(plans_show_keys_and_no_values, a_placeholder_never_reaches_the_cluster);

/// Each with its base64.
const VALUES: [[&str; 2]; 3] =
    [["hunter2", "aHVudGVyMg=="], ["swordfish", "c3dvcmRmaXNo"], ["letmein", "bGV0bWVpbg=="]];
const PLACEHOLDER: &str = "(hidden secret value, version";

fn login(password: usize) -> Value {
    let values =
        json!({"data": {"kept": VALUES[0][1]}, "stringData": {"password": VALUES[password][0]}});
    new("v1", "Secret", "login", values)
}

fn site(cli: Cli, names: [&'static str; 2]) -> Result<Site> {
    Site::on(shared_plane()?, cli, names[usize::from(cli == Cli::Tofu)])
}

fn expect_password(site: &Site, password: usize) -> Result<()> {
    let data = json!({"kept": VALUES[0][1], "password": VALUES[password][1]});
    assert_eq!(site.live(&login(0))?["data"], data);
    Ok(())
}

/// Rewrites the state as kbst/kustomization and our first release stored it.
fn store_in_clear(site: &Site) -> Result<()> {
    let mut state: Value = serde_json::from_str(&site.ws.read("terraform.tfstate")?)?;
    let instance = &mut state["resources"][0]["instances"][0];
    let attributes = instance["attributes"].as_object_mut().context("no attributes")?;
    attributes["manifest"] = attributes.remove("sensitive_manifest").context("not redacted")?;
    site.ws.write("terraform.tfstate", state.to_string())
}

fn plans_show_keys_and_no_values(cli: Cli) -> Result<()> {
    let site = site(cli, ["redaction-terraform", "redaction-tofu"])?;
    site.declare(&login(1), "")?;
    let mut shown = site.ws.apply()?.text();
    mentions(&shown, &[&format!("+ password = \"{PLACEHOLDER} 1)\"")])?;
    expect_password(&site, 1)?;
    // kbst/kustomization reads its manifest back from here.
    let applied = &site.live(&login(1))?["metadata"]["annotations"][LAST_APPLIED];
    assert_eq!(*applied, site.placed(&login(1)).to_string());

    store_in_clear(&site)?;
    site.ws.expect_no_changes()?;
    shown += &site.ws.run(&["plan", "-destroy", "-refresh=false"])?.text();
    site.declare(&login(2), "")?;
    let update = site.ws.apply()?.text();
    mentions(&update, &[&format!("~ password = \"{PLACEHOLDER} 1)\" -> \"{PLACEHOLDER} 2)\"")])?;
    omits(&update, &["~ kept"]);
    expect_password(&site, 2)?;

    // A failed wait leaves a checkpoint in state, which is redacted too.
    site.declare(&login(1), "wait_for = [\"Ready\"]; timeouts { update = \"1s\" }")?;
    shown += &site.ws.expect_failure(&["apply", "-auto-approve"])?;
    shown += &site.ws.run(&["show"])?.text();

    // This manifest is unknown until apply.
    site.ws.write("login.json", site.placed(&login(2)).to_string())?;
    site.resource(
        "login",
        "manifest = terraform_data.late.id == \"\" ? \"\" : file(\"login.json\")",
    )?;
    site.ws.config("resource \"terraform_data\" \"late\" {}")?;
    shown += &site.ws.apply()?.text();
    expect_password(&site, 2)?;

    site.declare(&with(&login(1), json!({"type": "example.com/other"})), "")?;
    shown += &site.ws.apply()?.text();
    mentions(&shown, &["must be replaced", "data.password"])?;
    expect_password(&site, 1)?;
    shown += &site.ws.destroy()?.text();
    omits(&(shown + &update), VALUES.as_flattened());
    Ok(())
}

fn a_placeholder_never_reaches_the_cluster(cli: Cli) -> Result<()> {
    let site = site(cli, ["placeholder-terraform", "placeholder-tofu"])?;
    let repair = "on_drift = \"repair\"; lifecycle { ignore_changes = [manifest] }";
    site.declare(&login(1), repair)?;
    site.apply()?;
    site.declare(&login(2), "on_drift = \"repair\"; lifecycle { ignore_changes = all }")?;
    site.ws.expect_no_changes()?;
    site.declare(&login(2), repair)?;
    site.ws.expect_no_changes()?;
    site.edit(&login(1), "operator", json!({"data": {"password": "eA=="}}))?;
    mentions(&site.apply()?.stdout, &["0 added, 1 changed"])?;
    expect_password(&site, 1)?;

    let copy = r#"manifest = jsonencode({apiVersion = "v1", kind = "ConfigMap", metadata = {name = "copy", namespace = "default"}, data = jsondecode(kustomization_resource.login.manifest).stringData})"#;
    site.resource("copy", copy)?;
    expect_about(&site.ws.plan_error()?, "copy", &["placeholder", "sensitive_manifest"])?;
    site.undeclare("copy")?;

    site.undeclare("login")?;
    site.ws.write("terraform.tfstate", "")?;
    let id = format!("_/Secret/{}/login", site.namespace);
    site.ws.config(block(
        "import",
        &format!("to = {}; id = {id:?}; provider = kustomization", address("login")),
    ))?;
    let generated = site.ws.run(&["plan", "-generate-config-out=login.tf"])?.text();
    omits(&(generated + &site.ws.read("login.tf")?), VALUES.as_flattened());
    site.ws.config(block("import", &format!("to = {}; id = {id:?}", address("login"))))?;
    mentions(&site.apply()?.stdout, &["1 imported, 0 added, 0 changed"])?;
    expect_password(&site, 1)?;
    site.ws.config("")?;
    site.plane.api().delete(&site.path(&login(1)))?;
    expect_about(&site.ws.apply_error()?, "login", &["placeholder"])?;
    assert!(!site.exists(&login(1))?);
    Ok(())
}

#[test]
fn the_documented_way_to_hide_secrets_keeps_them() -> Result<()> {
    let site = Site::new("hiding")?;
    let page = fs::read_to_string(in_repository("docs/kustomization-guide.md"))?;
    let mut blocks = page.split("```hcl").filter_map(|rest| rest.split("```").next());
    let recipe =
        blocks.find(|block| block.contains(".sensitive_manifests[")).context("no recipe")?;
    site.ws.config(recipe)?;
    let mut shown = String::new();
    for hides in [false, true] {
        let secret = json!([site.placed(&login(1)).to_string()]);
        let arguments = format!("inline_resources = {secret}\nhide_secrets = {hides}");
        site.ws.write("shop.tf", overlay("shop", &arguments))?;
        shown += &site.ws.apply()?.text();
    }
    mentions(&shown, &["0 added, 1 changed, 0 destroyed"])?;
    omits(&shown, VALUES.as_flattened());
    expect_password(&site, 1)
}
