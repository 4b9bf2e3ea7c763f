//! What upstream lacks, or crashes on.

use super::*;

both_clis!(what_crashes_upstream_builds, the_provider_block_needs_no_cluster);

fn what_crashes_upstream_builds(cli: Cli) -> Result<()> {
    let ws = workspace(cli)?;
    let config_maps = |names: &[&str]| {
        Vec::from_iter(names.iter().map(|name| object("v1", "ConfigMap", name))).join("---\n")
    };
    ws.write("slash.yaml", object("rbac.authorization.k8s.io/v1", "ClusterRole", "a/b"))?;
    ws.write("collide.yaml", config_maps(&["cm-2499", "cm-20123"]))?;
    ws.write("two.yaml", config_maps(&["two", "three"]))?;
    ws.write(
        "versions.yaml",
        ["a.test/v2", "a.test/v1"].map(|v| object(v, "A", "a")).join("---\n"),
    )?;
    ws.write("patch.yaml", "- {op: add, path: /data, value: {patched: here}}")?;
    ws.config(
        [
            build("bare_options", r#"path = "base"; kustomize_options {}"#),
            overlay("slash", r#"resources = ["slash.yaml"]"#),
            overlay("collide", r#"resources = ["collide.yaml"]; namespace = "default""#),
            overlay("versions", r#"resources = ["versions.yaml"]"#),
            overlay(
                "bare_target",
                r#"resources = ["two.yaml"]; patches { path = "patch.yaml"; target {} }"#,
            ),
            overlay(
                "inline",
                r#"resources = ["base"]; name_prefix = "p-"
                inline_resources = [
                  "\ufeff${replace(file("two.yaml"), "\n", "\r\n")}",
                  jsonencode({apiVersion = "v1", kind = "Namespace", metadata = {name = "json"}}),
                ]"#,
            ),
            overlay("inline_alone", r#"inline_resources = [file("two.yaml")]"#),
            overlay("from_file", r#"resources = ["two.yaml"]"#),
            build(
                "ignored",
                r#"path = "base"; kustomize_options { enable_star = true; load_restrictor = "None" }"#,
            ),
        ]
        .concat(),
    )?;
    let warnings = ws.apply_with(&["-json"])?.warnings();
    expect_about(&warnings, "versions", &["Two objects have the id a.test/A/_/a", "version v1"])?;
    mentions(&warnings, &["enable_star` is deprecated", r#""None"` has no effect"#])?;

    let state = ws.state()?;
    let of = |label: &str| state.attributes(&format!("data.kustomization_overlay.{label}"));
    let bare = state.attributes("data.kustomization_build.bare_options")?;
    assert_eq!(bare["ids"], json!(["_/ConfigMap/_/one"]));
    assert_eq!(of("slash")?["ids"], json!(["rbac.authorization.k8s.io/ClusterRole/_/a/b"]));
    let both = json!(["_/ConfigMap/default/cm-20123", "_/ConfigMap/default/cm-2499"]);
    assert_eq!([&of("collide")?["ids"], &of("collide")?["ids_prio"][1]], [&both; 2]);
    for id in ["_/ConfigMap/_/two", "_/ConfigMap/_/three"] {
        assert_eq!(manifest(of("bare_target")?, id)?["data"]["patched"], "here");
    }
    let maps = ["_/ConfigMap/_/p-one", "_/ConfigMap/_/p-three", "_/ConfigMap/_/p-two"];
    assert_eq!(of("inline")?["ids_prio"], json!([["_/Namespace/_/json"], maps, []]));
    assert_eq!(of("inline_alone")?["id"], of("from_file")?["id"]);
    Ok(())
}

/// Each of these fails upstream: no source, two sources, a missing file and a broken kubeconfig.
fn the_provider_block_needs_no_cluster(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    let providers = [
        ("none", "gzip_last_applied_config = false; kubeconfig_incluster = false"),
        ("missing", r#"kubeconfig_path = "missing"; context = "any""#),
        ("broken", r#"kubeconfig_raw = "[not a kubeconfig""#),
        ("unknown", "kubeconfig_raw = terraform_data.cluster.id; legacy_id_format = true"),
    ];
    let mut config = block("resource \"terraform_data\" \"cluster\"", "");
    for (alias, arguments) in providers {
        config += &block("provider \"kustomization\"", &format!("alias = {alias:?}; {arguments}"));
        config += &build(alias, &format!("provider = kustomization.{alias}; path = \"base\""));
        config += &block(
            &format!("output {alias:?}"),
            &format!("value = one(data.kustomization_build.{alias}.ids)"),
        );
    }
    ws.config(config)?;
    ws.env("KUBECONFIG_PATH", "also-missing");
    let planned = &ws.plan_json()?["planned_values"]["outputs"];
    let id = "_/ConfigMap/_/one";
    assert_eq!(
        providers.map(|(alias, _)| &planned[alias]["value"]),
        [id, id, id, "~G_v1_ConfigMap|~X|one"]
    );
    Ok(())
}

/// The recorded case whose results 5.8.1 changes, with `helm` found on PATH.
#[cfg(unix)]
#[test]
fn kustomize_version_opts_in_to_the_newer_results() -> Result<()> {
    let mut ws = interlock_services::workspace(Cli::Tofu, &[PROVIDER])?;
    copy_tree(&fixture("older-library"), ws.dir())?;
    fs::remove_file(ws.path("terraform.tfstate"))?;
    let newer = r#"kustomize_version = "5.8.1""#;
    let config = (ws.read("main.tf")?)
        .replace("kbst/kustomization", &interlock_test::mirror::address(PROVIDER))
        .replace(r#"helm_path   = "bin/helm""#, newer)
        .replace("  replacements {", &format!("kustomize_options {{ {newer} }}\nreplacements {{"));
    ws.config(config)?;
    let path = format!("{}:{}", ws.path("bin").display(), std::env::var("PATH")?);
    ws.env("PATH", path).apply()?;

    let state = ws.state()?;
    let chart = state.attributes("data.kustomization_overlay.chart")?;
    assert_eq!(chart["ids"], json!(["_/ConfigMap/_/bare", "_/ConfigMap/elsewhere/placed"]));
    assert_eq!(manifest(chart, "_/ConfigMap/_/bare")?["data"]["releaseNamespace"], "shop");
    let manifests = state.attributes("data.kustomization_overlay.selector")?["manifests"].clone();
    assert_eq!(manifests.to_string().matches(r#"{\"from\":\"source\"}"#).count(), 3);
    Ok(())
}

/// The way around unknown `for_each` keys that the docs give, and paths in a child module.
#[test]
fn a_second_overlay_gives_keys_before_a_value_is_known() -> Result<()> {
    let ws = workspace(Cli::Terraform)?;
    let with = |label, value: &str| {
        overlay(
            label,
            &format!(
                r#"resources = ["${{path.module}}/../base"]
                config_map_generator {{ name = "late"; literals = ["id={value}"]
                options {{ disable_name_suffix_hash = true }} }}"#
            ),
        )
    };
    let module = [
        block("resource \"terraform_data\" \"late\"", ""),
        with("keys", "placeholder"),
        with("real", "${terraform_data.late.id}"),
        block(
            "resource \"terraform_data\" \"object\"",
            "for_each = data.kustomization_overlay.keys.ids
            input = data.kustomization_overlay.real.manifests[each.key]",
        ),
        ws.read("required_providers.tf")?,
    ];
    ws.write("child/main.tf", module.concat())?;
    ws.config(block("module \"child\"", r#"source = "./child""#))?;
    ws.apply()?;
    let state = ws.state()?;
    let made = state.attributes(r#"module.child.terraform_data.object["_/ConfigMap/_/late"]"#)?;
    mentions(
        &made["input"].to_string(),
        &[&state.string("module.child.terraform_data.late", "id")?],
    )
}
