//! `argocd_project`.

use std::fs;

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(
    every_block_reaches_the_server_and_imports,
    an_update_keeps_all_that_is_not_ours,
    drift_is_noticed_and_repaired,
    spellings_that_the_server_drops_are_kept,
);

fn every_block_reaches_the_server_and_imports(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("full"));
    let recorded = |file| fs::read_to_string(fixture("project-full-v7.16.0").join(file));
    let rename = |text: String| {
        text.replace("= \"full\"", &format!("= \"{name}\""))
            .replace("proj:full:", &format!("proj:{name}:"))
            .replace(" full/", &format!(" {name}/"))
    };
    let ws = argo.applied(cli, rename(recorded("main.tf")?))?;
    ws.expect_no_changes()?;

    // The Go provider made this object from the same configuration.
    let theirs: Value = serde_json::from_str(&rename(recorded("objects.json")?))?;
    let (theirs, mut ours) = (&theirs["projects"][0], argo.project(&name)?);
    let annotations = ours["metadata"]["annotations"].as_object_mut();
    assert!(annotations.and_then(|all| all.remove(STAMP)).is_some());
    assert_eq!(comparable(&ours["spec"]), comparable(&theirs["spec"]));
    for field in ["namespace", "labels", "annotations"] {
        assert_eq!(ours["metadata"][field], theirs["metadata"][field], "{field}");
    }
    let state = ws.state()?;
    assert_eq!(
        state.attributes("argocd_project.full")?["metadata"][0]["uid"],
        ours["metadata"]["uid"]
    );

    ws.run(&["state", "rm", "argocd_project.full"])?;
    ws.import("argocd_project.full", &name)?;
    ws.expect_no_changes()?;
    ws.destroy()?;
    assert_eq!(argo.find(&name)?, None);
    Ok(())
}

/// Without tokens, and with the lists that HCL holds as sets in one order.
fn comparable(spec: &Value) -> Value {
    let mut spec = spec.clone();
    for role in spec["roles"].as_array_mut().into_iter().flatten() {
        role["jwtTokens"] = Value::Null;
    }
    for (field, value) in spec.as_object_mut().into_iter().flatten() {
        if let Some(list) = value.as_array_mut().filter(|_| field != "sourceRepos") {
            list.sort_by_key(Value::to_string);
        }
    }
    spec
}

fn an_update_keeps_all_that_is_not_ours(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("kept"));
    let window = r#"sync_window { kind = "deny"; schedule = "0 1 * * *"; duration = "1h"
                    applications = ["*"] }"#;
    let config = |description: &str, names: &[&str]| {
        project(&name, &format!(r#"description = "{description}"; {}{window}"#, roles(names)))
            + &role_token("b")
            + &role_token("c")
    };
    let ws = argo.applied(cli, config("before", &["a", "b", "c"]))?;
    let (tokens, uid) = (jwts(&ws)?, argo.project(&name)?["metadata"]["uid"].clone());

    let owner = json!([{"apiVersion": "example.com/v1", "kind": "Team", "name": "t", "uid": "1"}]);
    argo.edit(&name, |project| {
        project["metadata"]["finalizers"] = json!(["example.com/hold"]);
        project["metadata"]["ownerReferences"] = owner.clone();
        project["metadata"]["labels"] = json!({"app.kubernetes.io/instance": "root"});
        project["metadata"]["annotations"] = json!({"notified.notifications.argoproj.io": "{}"});
        project["spec"]["permitOnlyProjectScopedClusters"] = true.into();
        project["spec"]["syncWindows"][0]["description"] = "nightly".into();
    })?;
    ws.expect_no_changes()?;

    // The first role goes and another comes. One token is newer than the plan.
    ws.config(config("after", &["b", "c", "d"]))?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    let late = argo.mint(&name, "b")?;
    ws.run(&["apply", "saved.tfplan"])?;
    assert_eq!(jwts(&ws)?, tokens);
    argo.expect_accepted(tokens.iter().chain([&late]))?;

    let project = argo.project(&name)?;
    let (metadata, spec) = (&project["metadata"], &project["spec"]);
    assert_eq!(spec["description"], "after");
    assert_eq!(role_names(spec), ["b", "c", "d"]);
    assert_eq!(metadata["uid"], uid);
    assert_eq!(metadata["finalizers"], json!(["example.com/hold"]));
    assert_eq!(metadata["ownerReferences"], owner);
    assert_eq!(metadata["labels"]["app.kubernetes.io/instance"], "root");
    assert_eq!(metadata["annotations"]["notified.notifications.argoproj.io"], "{}");
    assert_eq!(spec["permitOnlyProjectScopedClusters"], true);
    assert_eq!(spec["syncWindows"][0]["description"], "nightly");
    ws.expect_no_changes()
}

fn role_names(spec: &Value) -> Vec<&str> {
    let roles = spec["roles"].as_array().into_iter().flatten();
    let mut names: Vec<_> = roles.filter_map(|role| role["name"].as_str()).collect();
    names.sort_unstable();
    names
}

fn drift_is_noticed_and_repaired(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("drift"));
    let spec = format!(r#"source_repos = ["*"]; {}"#, roles(&["ci"]));
    let ws = argo.applied(cli, project(&name, &spec) + &role_token("ci"))?;
    argo.edit(&name, |project| {
        project["metadata"]["labels"] = json!({"team": "other"});
        project["spec"]["description"] = "edited".into();
        project["spec"]["sourceRepos"] = json!([]);
        project["spec"]["roles"] = json!([{"name": "other"}]);
    })?;
    assert_eq!(
        ws.plan()?.actions(),
        [("argocd_project.p", "update"), ("argocd_project_token.ci", "create")]
    );
    ws.apply()?;
    let repaired = argo.project(&name)?;
    assert_eq!(repaired["metadata"].get("labels"), None);
    assert_eq!(repaired["spec"].get("description"), None);
    assert_eq!(repaired["spec"]["sourceRepos"], json!(["*"]));
    assert_eq!(role_names(&repaired["spec"]), ["ci"]);
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?.len(), 1);

    argo.api.delete(&project_path(&name))?;
    assert_eq!(
        ws.plan()?.actions(),
        [("argocd_project.p", "create"), ("argocd_project_token.ci", "create")]
    );
    // Without a refresh, both deletes meet a project that is already gone.
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert!(ws.state()?.addresses().is_empty());
    Ok(())
}

fn spellings_that_the_server_drops_are_kept(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("empties"));
    let config = |more: &str| {
        let spec = format!(
            r#"description = ""; source_repos = []; source_namespaces = []; signature_keys = []
               cluster_resource_whitelist {{ kind = "Namespace" }}
               namespace_resource_blacklist {{ group = ""; kind = "Secret" }}
               destination_service_account {{ server = "*"; default_service_account = "sa" }}
               orphaned_resources {{ warn = false; ignore {{ kind = "Job" }} }}
               role {{ name = "idle"; description = ""; groups = []; policies = []
                       jwt_tokens = [{{ iat = 1 }}] }}
               role {{ name = "ci"; policies = [
                   "p,proj:{name}:ci,applications,  get,{name}/*,allow",
                   "p, proj:{name}:ci, applications, sync, {name}/team/*, allow",
                   "p, proj:{name}:ci, applications, delete/*/Pod/*, {name}/*, allow"] }}
               {more}"#
        );
        project_with(&name, "labels = {}; annotations = {}", &spec)
    };
    // No destination, a namespaced object and a `delete/` action: the server allows them all.
    let ws = argo.applied(cli, config(""))?;
    ws.expect_no_changes()?;
    let spec = &argo.project(&name)?["spec"];
    assert_eq!(spec["orphanedResources"], json!({"warn": false, "ignore": [{"kind": "Job"}]}));
    assert!(argo.token_ids(&name)?.is_empty(), "jwt_tokens was sent");

    ws.config(config(r#"destination { server = "*"; name = ""; namespace = "web" }"#))?;
    ws.apply()?;
    let spec = &argo.project(&name)?["spec"];
    assert_eq!(spec["destinations"], json!([{"server": "*", "namespace": "web"}]));
    ws.expect_no_changes()
}

#[test]
fn an_existing_project_is_taken_over_only_with_adopt() -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("theirs", &["ci"])?;
    let theirs = argo.project(&name)?;
    // The server would accept this create, since the spec is the same.
    let config = project_with(&name, r#"labels = { team = "b" }"#, &roles(&["ci"]));
    let ws = argo.workspace(Cli::Terraform, &config)?;
    mentions(&ws.plan_error()?, &[&name, "already exists", "adopt = true"])?;
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert_eq!(argo.project(&name)?, theirs);

    let adopting = config.replacen("{\n", "{\nadopt = true\n", 1);
    ws.config(adopting.replace("\"ci\"", "\"cd\""))?;
    mentions(&ws.plan()?.warnings, &[&name, "will be adopted"])?;
    ws.apply()?;
    let ours = argo.project(&name)?;
    assert_eq!(ours["metadata"]["uid"], theirs["metadata"]["uid"]);
    assert_eq!(ours["metadata"]["labels"], json!({"team": "b"}));
    assert_eq!(role_names(&ours["spec"]), ["cd"]);
    ws.expect_no_changes()?;

    // A project of our own is no obstacle to its replacement.
    ws.config(config)?;
    ws.apply_with(&["-replace=argocd_project.p"])?;
    assert_ne!(argo.project(&name)?["metadata"]["uid"], theirs["metadata"]["uid"]);
    Ok(())
}
