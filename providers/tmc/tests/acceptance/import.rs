//! Import, and the plan after it. The examples' test imports every type once more.

use super::*;

#[test]
fn gitops_objects_import_in_both_scopes() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.recorded(Cli::Tofu, "gitops", Seed::Everything)?;
    let mut blocks = String::new();
    for (kind, on_cluster, on_group) in [
        ("repository_credential", "basic", "key"),
        ("git_repository", "flux/apps", "flux/base"),
        ("kustomization", "flux/apps", "flux/base"),
        ("kubernetes_secret", "apps/registry", "apps/settings"),
    ] {
        for (label, id) in [
            ("cluster", format!("cluster/attached/attached/edge/{on_cluster}")),
            ("group", format!("cluster_group/default/{on_group}")),
        ] {
            blocks += &format!("import {{\nto = {PROVIDER}_{kind}.{label}\nid = \"{id}\"\n}}\n");
        }
    }
    ws.write("import.tf", blocks)?;
    mentions(&ws.apply()?.text(), &["8 imported, 0 added, 4 changed, 0 destroyed"])?;
    let secrets =
        ["secrets/registry", "secrets/settings", "sourcesecrets/basic", "sourcesecrets/key"];
    assert_eq!(tmc.writes(), secrets.map(|secret| format!("PUT {secret}")));
    ws.expect_no_changes()
}

#[test]
fn a_cluster_imports_as_upstream_did_and_keeps_free_form_values() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.recorded(Cli::Terraform, "cluster-imported", Seed::Everything)?;
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let variables = [("bare", false, json!({"type": "object"})), ("open", false, open)];
    tmc.add_class("newer", &["node-pool"], &variables);
    tmc.add_cluster("free")?;
    tmc.edit(Kind::Cluster, "free", |cluster| {
        let topology = &mut cluster["spec"]["topology"];
        topology["clusterClass"] = "newer".into();
        topology["variables"] = json!([
            {"name": "bare", "value": {"a": {"b": 1}}},
            {"name": "open", "value": {"c": [true]}},
            {"name": "undeclared", "value": 1},
        ]);
    })?;
    let given = "jsonencode({ bare = { a = { b = 1 } }; open = { c = [true] } })";
    ws.write("free.tf", cluster("free").class("newer").raw_variables(given).hcl())?;

    for (id, phrase) in [("free", "PROVISIONER_NAME/NAME"), ("supervisor/tap/absent", "no cluster")]
    {
        mentions(&ws.expect_failure(&["import", &address("free"), id])?, &[phrase])?;
    }
    ws.import(&address("free"), "supervisor/tap/free")?;
    ws.import(&address("imported"), "supervisor/tap/minimal")?;
    ws.expect_no_changes()
}
