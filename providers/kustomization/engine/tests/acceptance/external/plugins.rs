//! Exec functions and the older exec plugins.

use std::fs;

use anyhow::Result;
use interlock_services::kustomize::Program;

use super::{Site, config_map};

pub(super) const ON: &[&str] = &["--enable-alpha-plugins", "--enable-exec"];

/// A plugin config that declares `function`.
pub(super) fn declaring(function: &str) -> String {
    format!(
        "apiVersion: example.test/v1
kind: Tool
metadata:
  name: tool
  annotations:
    config.kubernetes.io/function: |
      {function}
spec: {{b: 1, a: [x]}}
"
    )
}

/// A site whose `app` has three ConfigMaps and names `tool.yaml` under `field`.
fn site_using(field: &str, config: &str) -> Result<Site> {
    let site = Site::new()?;
    let maps = ["c", "b", "a"].map(|name| config_map(name, "old"));
    site.write("app/maps.yaml", maps.join("---\n"))?;
    site.write("app/tool.yaml", config)?;
    site.kustomization("app", format!("resources: [maps.yaml]\n{field}: [tool.yaml]\n"))?;
    Ok(site)
}

const AS_LOADED: &[&str] = &["--enable-alpha-plugins", "--enable-exec", "--reorder=none"];

/// Prints an object that asks for a hash, and one that merges into `a`.
const WISHES: &str = "cat <<END
apiVersion: v1
kind: ConfigMap
metadata: {name: made, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a, annotations: {kustomize.config.k8s.io/behavior: merge}}
data: {added: '$*'}
END";

#[test]
fn a_function_gets_the_input_that_kustomize_gives() -> Result<()> {
    let function = "exec: {path: ./tool, args: [a b, 1], envs: [KEPT=yes, LOST=a=b]}";
    for field in ["transformers", "generators"] {
        let site = site_using(field, &declaring(function))?;
        site.script("app/tool", r#"echo "$1|$2|$KEPT|$LOST" > seen; tee -a seen"#)?;
        let seen = |program| {
            let output = site.start(program, "app", ON)?.wait()?.success()?;
            anyhow::Ok(fs::read_to_string(site.path("app/seen"))? + &output.stdout)
        };
        let ours = seen(Program::Engine)?;
        assert!(ours.starts_with("a b|1|yes|\napiVersion: config.kubernetes.io/v1\n"), "{ours}");
        assert_eq!(ours, seen(Program::Oracle)?);
    }
    Ok(())
}

#[test]
fn a_function_can_change_rename_add_and_drop_objects() -> Result<()> {
    let site = site_using("transformers", &declaring("exec: {path: tool}"))?;
    let bare = |names: &[&str]| {
        let maps: Vec<_> = names.iter().map(|name| config_map(name, "bare")).collect();
        format!("cat <<END\n{}END", maps.join("---\n"))
    };
    for (script, names) in [
        ("sed 's/value: old/value: new/; s/^    name: c/    name: z/'", "baz"),
        (&bare(&["p", "a", "c"]), "cap"),
        (r#"echo '{"kind": "ResourceList", "items": []}'"#, ""),
        ("true", ""),
    ] {
        site.script("bin/tool", script)?;
        let text = site.builds("app", AS_LOADED, &[])?;
        let found: String = text.lines().filter_map(|line| line.strip_prefix("  name: ")).collect();
        assert_eq!(found, names);
    }
    let results = "echo '{kind: ResourceList, items: [], results: [{message: too few}]}'";
    for (script, phrases) in [
        (&*bare(&["a", "a"]), &["duplicate resource"][..]),
        ("echo 'kind: Nameless'", &["the function's output"]),
        (&format!("{results}; echo sorry >&2; exit 3"), &["Tool 'tool'", "sorry", "too few"]),
    ] {
        site.script("bin/tool", script)?;
        site.refuses("app", ON, phrases)?;
    }
    Ok(())
}

#[test]
fn history_survives_a_function() -> Result<()> {
    let site = site_using("transformers", &declaring("exec: {path: cat}"))?;
    site.write(
        "app/pod.yaml",
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{configMap: {name: g}}]}}",
    )?;
    site.kustomization(
        "app",
        "resources: [pod.yaml]\nnamePrefix: x-\nconfigMapGenerator: [{name: g}]\n\
         transformers: [tool.yaml]\nvalidators: [tool.yaml]",
    )?;
    assert_eq!(site.builds("app", ON, &[])?.matches("name: x-g-").count(), 2);
    Ok(())
}

#[test]
fn a_generator_can_ask_for_a_hash_or_a_merge() -> Result<()> {
    let site = site_using("generators", &declaring("exec: {path: ./tool, args: [hello]}"))?;
    site.script("app/tool", WISHES)?;
    site.builds("app", AS_LOADED, &["name: made-", "added: hello"])?;
    site.script("app/tool", &WISHES.replace("'true'", "maybe"))?;
    site.refuses("app", ON, &["needs-hash", "maybe"]).map(drop)
}

#[test]
fn what_is_off_or_unsupported_is_an_error() -> Result<()> {
    let site = site_using("transformers", &declaring("exec: {path: ./tool}"))?;
    site.script("app/tool", "touch ran; cat")?;
    site.refuses("app", &[], &["external plugins disabled", "--enable-alpha-plugins"])?;
    site.refuses("app", &ON[1..], &["external plugins disabled"])?;
    site.we_refuse("app", &ON[..1], &["--enable-exec"])?;
    assert!(!fs::exists(site.path("app/ran"))?);
    for (function, phrase) in [
        ("container: {image: tool}", "container functions are not supported"),
        ("starlark: {path: tool.star}", "starlark functions are not supported"),
        ("exec: {}", "no exec.path"),
        ("exec: {path: ./tool, env: []}", "unknown field \"env\""),
        ("exec: {path: ./tool, args: one}", "exec.args must be a list"),
        ("exec: {path: ./absent}", "cannot run"),
    ] {
        site.write("app/tool.yaml", declaring(function))?;
        site.we_refuse("app", ON, &[phrase])?;
    }
    Ok(())
}

#[test]
fn plugins_are_found_under_the_plugin_home() -> Result<()> {
    let config = r#"apiVersion: example.test/v1
kind: Tool
metadata: {name: tool}
argsOneLiner: 'one "t w\o" '''' th\ ree #four'
argsFromFile: arguments
"#;
    let plugin = "home/.config/kustomize/plugin/example.test/v1/tool/Tool";
    let flags = ["--enable-alpha-plugins", "--reorder=none"];

    let site = site_using("generators", config)?;
    site.write("app/arguments", "  five 5\n\nsix\n")?;
    site.refuses("app", &flags, &["KUSTOMIZE_PLUGIN_HOME"])?;
    site.write(&format!("{plugin}.so"), "")?;
    site.we_refuse("app", &flags, &["Go plugins are not supported"])?;
    let checks = r#"[ "$(cat "$1")" = "$(printf %s "$KUSTOMIZE_PLUGIN_CONFIG_STRING")" ]
[ "$KUSTOMIZE_PLUGIN_CONFIG_ROOT" = "$(pwd -P)" ]; shift; set -- "$(printf '%s|' "$@")""#;
    site.script(plugin, &format!("{checks}\n{WISHES}"))?;
    site.builds("app", &flags, &["name: made-", "one|t wo|th ree|five 5|six|"])?;

    site.kustomization("app", "resources: [maps.yaml]\ntransformers: [tool.yaml]")?;
    site.script(plugin, "sed 's/value: old/value: new/; s/^  name: c/  name: z/'")?;
    site.builds("app", &flags, &["value: new", "name: z"]).map(drop)
}
