//! Switching from argoproj-labs/argocd. Each fixture is a configuration, the state that the named
//! version wrote for it, and the objects that were then on the server.

use std::fs;
use std::io::BufReader;

use flate2::read::GzDecoder;
use interlock_services::argocd::Store;
use interlock_test::cargo;
use interlock_test::{State, both_clis, mirror, schema};

use super::*;

both_clis!(
    every_upstream_state_plans_no_changes,
    only_our_types_move_and_move_back,
    the_schema_accepts_all_that_upstreams_does,
);

const UPSTREAM: &str = "registry.terraform.io/argoproj-labs/argocd";

fn every_upstream_state_plans_no_changes(cli: Cli) -> Result<()> {
    let mut states = 0;
    for entry in fs::read_dir(fixture(""))? {
        let case = entry?.path();
        for state in ["terraform.tfstate", "refreshed.tfstate"].map(|name| case.join(name)) {
            if state.exists() {
                check_switch(cli, &case, &state).with_context(|| state.display().to_string())?;
                states += 1;
            }
        }
    }
    assert_eq!(states, 35);
    Ok(())
}

fn check_switch(cli: Cli, case: &Path, state: &Path) -> Result<()> {
    let argo = Argo::exclusive()?;
    let objects: Value = serde_json::from_str(&fs::read_to_string(case.join("objects.json"))?)?;
    argo.restore(&objects)?;
    let ws = argo.workspace(cli, fs::read_to_string(case.join("main.tf"))?)?;
    argo.configure(&ws, &format!(r#"auth_token = "{}""#, argo.sign_in("ops")?))?;
    take_state(&ws, state, argo.store())?;

    let tokens = jwts(&ws)?;
    ws.expect_no_changes()?;
    argo.expect_accepted(&tokens)?;
    if case.file_name().is_some_and(|name| name.to_string_lossy().starts_with("tokens-")) {
        ws.destroy()?;
        argo.expect_refused(&tokens)?;
    }
    Ok(())
}

/// Gives `ws` the state that upstream wrote, under our address.
///
/// A real Kubernetes gave the restored objects new ids, which the state gets too.
pub fn take_state(ws: &Workspace, state: &Path, store: Option<Store<'_>>) -> Result<()> {
    let mut text = fs::read_to_string(state)?;
    let state = State::parse(&text)?;
    for address in state.addresses() {
        let plural = match address.split('.').next() {
            Some("argocd_project") => "appprojects",
            Some("argocd_application") => "applications",
            Some("argocd_application_set") => "applicationsets",
            _ => continue,
        };
        let metadata = &state.attributes(address)?["metadata"][0];
        if let Some(store) = store
            && let [Some(namespace), Some(name), Some(uid)] =
                ["namespace", "name", "uid"].map(|member| metadata[member].as_str())
        {
            let stored = store.find(plural, namespace, name)?.context(address.to_owned())?;
            text = text.replace(uid, stored["metadata"]["uid"].as_str().context("no uid")?);
        }
    }
    ws.write("terraform.tfstate", text)?;
    let ours = mirror::address("argocd");
    let replace = ["state", "replace-provider", "-auto-approve", UPSTREAM, &ours];
    ws.run_without_init(&replace)?.success().map(drop)
}

/// No recording has such state, so this ages a new one.
#[test]
fn state_of_schema_version_0_plans_no_changes() -> Result<()> {
    let argo = Argo::start()?;
    let ws =
        argo.applied(Cli::Tofu, project(&unique("old"), "orphaned_resources { warn = true }"))?;
    let mut state = ws.state()?.json;
    let instance = &mut state["resources"][0]["instances"][0];
    instance["schema_version"] = 0.into();
    instance["attributes"]["spec"][0]["orphaned_resources"] = serde_json::json!({"warn": true});
    ws.write("terraform.tfstate", state.to_string())?;
    // A refresh would repair whatever the upgrade lost.
    assert_eq!(ws.plan_with(&["-refresh=false"])?.actions(), []);
    Ok(())
}

/// One binary plays both providers, and the account token stands for a type that we lack.
fn only_our_types_move_and_move_back(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::exclusive()?, unique("moved"));
    let (ours, binary) = (mirror::address("argocd"), cargo::provider("argocd")?);
    let mut ws = interlock_services::workspace(cli, &[])?;
    ws.provider("argocd", UPSTREAM, &binary)?;
    argo.configure(&ws, &argo.credentials())?;
    let movable = project(&name, &roles(&["ci"])) + &role_token("ci");
    ws.config(&movable)?;
    ws.write("stays.tf", account_token("stays", r#"account = "deploy""#))?;
    ws.apply()?;
    let tokens = jwts(&ws)?;

    let switch = |ws: &Workspace, owner: &str| -> Result<()> {
        ws.expect_no_changes()?;
        ws.apply()?;
        let state = ws.state()?;
        let resources = state.json["resources"].as_array().context("no resources")?;
        let owners = Vec::from_iter(resources.iter().map(|resource| resource["provider"].clone()));
        assert_eq!(owners, [UPSTREAM, owner, owner].map(|owner| format!("provider[\"{owner}\"]")));
        assert_eq!(jwts(ws)?, tokens);
        argo.expect_accepted(&tokens)
    };
    ws.provider("interlock", &ours, &binary)?;
    let settings = ws.read("provider.tf")?.replace("\"argocd\"", "\"interlock\"");
    let moved = movable.replace("\" {\n", "\" {\nprovider = interlock\n");
    ws.config(moved + &settings)?;
    switch(&ws, &ours)?;

    ws.config(&movable)?;
    ws.write("required_providers.tf", mirror::required_providers(&[("argocd", UPSTREAM)]))?;
    switch(&ws, UPSTREAM)?;
    ws.destroy()?;
    argo.expect_refused(&tokens)
}

fn the_schema_accepts_all_that_upstreams_does(cli: Cli) -> Result<()> {
    let recorded = GzDecoder::new(fs::File::open(fixture("schema-full.json.gz"))?);
    let mut theirs =
        serde_json::from_reader::<_, Value>(BufReader::new(recorded))?["provider_schemas"]
            [UPSTREAM]
            .take();
    // Upstream's schema has these as optional, and its apply fails without them.
    for place in [
        "argocd_application/block/block_types/metadata/block/attributes/name",
        "argocd_application_set/block/block_types/metadata/block/attributes/name",
        "argocd_cluster/block/attributes/server",
    ] {
        theirs["resource_schemas"].pointer_mut(&format!("/{place}")).context(place)?["required"] =
            true.into();
    }
    let schemas = interlock_services::workspace(cli, &["argocd"])?.schemas()?;
    let ours = &schemas["provider_schemas"][mirror::address("argocd")];
    let mut compared = 0;
    for kind in ["resource_schemas", "data_source_schemas"] {
        for (name, theirs) in theirs[kind].as_object().context(kind)? {
            schema::expect_superset(name, theirs, &ours[kind][name])?;
            compared += 1;
        }
    }
    assert_eq!(compared, 11);
    schema::expect_superset("provider", &theirs["provider"], &ours["provider"])
}
