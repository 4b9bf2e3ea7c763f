//! Mistakes get an error that names the argument or the file.

use super::*;

both_clis!(a_bad_argument_fails_validation, a_failed_build_names_its_cause);

fn a_bad_argument_fails_validation(cli: Cli) -> Result<()> {
    let cases = [
        (r#"resources = ["base", ""]"#, "`resources[1]`: expected some text, but found none Wrap"),
        ("components = [null]", "`components[0]`: expected a string, but found null"),
        (r#"config_map_generator { literals = [""] }"#, "`config_map_generator[0].literals[0]`"),
        (r#"config_map_generator { behavior = "mix" }"#, "one of create, replace, merge"),
        (r#"helm_charts { values_merge = "mix" }"#, "one of override, replace, merge"),
        ("replicas { count = 1.5 }", "`replicas[0].count`: expected a whole number"),
        (r#"kustomize_options { kustomize_version = "4" }"#, "one of 5.7.1, 5.8.1"),
    ];
    let ws = workspace(cli)?;
    let blocks = cases.iter().enumerate().map(|(n, case)| overlay(&format!("o{n}"), case.0));
    ws.config(blocks.collect::<String>())?;
    mentions(&ws.plan_error()?, &cases.map(|case| case.1))
}

fn a_failed_build_names_its_cause(cli: Cli) -> Result<()> {
    let ws = workspace(cli)?;
    ws.write("twice/kustomization.yaml", "namespace: a\nresources:\n- twice.yaml")?;
    ws.write("twice/twice.yaml", object("v1", "ConfigMap", "a") + "data:\n  k: a\n  k: b\n")?;
    ws.write("outside/kustomization.yaml", "resources: [../base/one.yaml]")?;
    ws.write("charts/demo/values.yaml", "")?;
    let chart = |values| format!(r#"helm_charts {{ name = "demo"; values_inline = "{values}" }}"#);
    let (broken, list) = (chart("a: [b"), chart("- a"));
    let overlays: [(&str, &str, &[&str]); 10] = [
        ("empty", "resources = []; images {}", &["is empty"]),
        ("missing", r#"resources = ["base", "gone.yaml"]"#, &["resources[1]", "gone.yaml"]),
        ("repeated_key", r#"resources = ["twice"]"#, &["twice.yaml"]),
        ("root", r#"resources = ["."]"#, &["resources[0]", "cycle"]),
        (
            "bad_patch",
            r#"resources = ["base"]; patches {}; patches { patch = "nonsense" }"#,
            &["patches[1]"],
        ),
        (
            "sourceless",
            "replacements { target {} }",
            &["`replacements[0]`", "`path` or a `source`"],
        ),
        ("broken_values", &broken, &["`helm_charts[0].values_inline`", "line"]),
        ("list_values", &list, &["`helm_charts[0].values_inline`", "expected a YAML map"]),
        ("no_helm", r#"helm_charts { name = "demo" }"#, &["enable_helm"]),
        (
            "bad_inline",
            r#"inline_resources = [file("base/one.yaml"), "a: [b"]"#,
            &["inline_resources[1]"],
        ),
    ];
    let builds: [(&str, &str, &[&str]); 3] = [
        ("nowhere", r#"path = "nowhere""#, &["nowhere"]),
        ("plain", r#"path = "charts""#, &["charts", "kustomization.yaml"]),
        ("outside", r#"path = "outside""#, &["outside/kustomization.yaml:1", "load_restrictor"]),
    ];
    let blocks = [
        overlays.map(|(label, arguments, _)| overlay(label, arguments)).concat(),
        builds.map(|(label, arguments, _)| build(label, arguments)).concat(),
    ];
    ws.config(blocks.concat())?;
    let errors = ws.plan_error()?;
    for (label, _, phrases) in overlays.iter().chain(&builds) {
        expect_about(&errors, label, phrases)?;
    }

    ws.write("kustomization.yml", "resources: [base]")?;
    ws.config(overlay("crowded", r#"resources = ["base"]"#))?;
    expect_about(&ws.plan_error()?, "crowded", &["kustomization.yml"])
}
