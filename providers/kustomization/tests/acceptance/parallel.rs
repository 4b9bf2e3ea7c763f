//! Builds run side by side, share nothing that they should not, and end at Ctrl-C.

use std::process::Command;

use anyhow::ensure;

use super::*;

both_clis!(
    one_builds_openapi_reaches_no_other,
    builds_overlap,
    ctrl_c_ends_running_and_waiting_builds,
    a_repository_is_fetched_once_and_removed,
);

fn one_builds_openapi_reaches_no_other(cli: Cli) -> Result<()> {
    let ws = workspace(cli)?;
    // A path without a namespace makes the kind cluster-scoped.
    let kind = json!({"group": "a.test", "version": "v1", "kind": "Widget"});
    let get = json!({"get": {"x-kubernetes-group-version-kind": kind, "responses": {}}});
    let schema =
        json!({"swagger": "2.0", "definitions": {}, "paths": {"/apis/a.test/v1/widgets": get}});
    ws.write("widget/kustomization.yaml", "resources: [widget.yaml]")?;
    ws.write("widget/widget.yaml", object("a.test/v1", "Widget", "w"))?;
    let plain = "namespace: shop\nresources: [../widget]\n";
    ws.write("plain/kustomization.yaml", plain)?;
    ws.write("custom/kustomization.yaml", format!("{plain}openapi: {{path: schema.json}}"))?;
    ws.write("custom/schema.json", schema.to_string())?;
    ws.config(
        build("mixed", r#"count = 40; path = count.index % 2 == 0 ? "custom" : "plain""#)
            + &build(
                "later",
                r#"path = data.kustomization_build.mixed[0].id == "" ? "" : "plain""#,
            ),
    )?;
    ws.apply_with(&["-parallelism=50"])?;

    let state = ws.state()?;
    let ids = |name: &str| {
        state.attributes(&format!("data.kustomization_build.{name}")).map(|all| all["ids"].clone())
    };
    let expected = [json!(["a.test/Widget/_/w"]), json!(["a.test/Widget/shop/w"])];
    for index in 0..40 {
        assert_eq!(ids(&format!("mixed[{index}]"))?, expected[index % 2], "build {index}");
    }
    assert_eq!(ids("later")?, expected[1]);
    Ok(())
}

/// `count` overlays whose helm writes its process id into `running/`, and then runs `body`.
fn charts(cli: Cli, count: usize, body: &str) -> Result<Workspace> {
    let ws = workspace(cli)?;
    ws.write("charts/demo/values.yaml", "")?;
    fs::create_dir(ws.path("running"))?;
    let start = format!(
        "[ $1 = version ] && echo v3.15.0 && exit\ncd '{}' && : >running/$$",
        ws.dir().display()
    );
    script(&ws, "helm", &format!("{start}\n{body}"))?;
    ws.config(overlay(
        "chart",
        &format!(
            r#"count = {count}; helm_charts {{ name = "demo"; release_name = "r${{count.index}}" }}
            kustomize_options {{ enable_helm = true; helm_path = "./helm" }}"#
        ),
    ))?;
    Ok(ws)
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

/// The folders in the workspace's TMPDIR. The CLIs put only sockets and files there.
fn temporary_folders(ws: &Workspace) -> Result<Vec<String>> {
    let folder = ws.path("../tmp");
    Ok(names_in(&folder)?.into_iter().filter(|name| folder.join(name).is_dir()).collect())
}

/// Neither helm ends until the other has started, so one build at a time would hang.
fn builds_overlap(cli: Cli) -> Result<()> {
    let ws = charts(
        cli,
        2,
        "until [ $(ls running | wc -l) -ge 2 ]; do sleep 0.02; done\ncat base/one.yaml",
    )?;
    ws.apply()?;
    assert_eq!(ws.state()?.strings("data.", "id")?.len(), 2);
    Ok(())
}

fn ctrl_c_ends_running_and_waiting_builds(cli: Cli) -> Result<()> {
    let turns = std::thread::available_parallelism()?.get().max(2);
    // The terminal's SIGINT reaches helm too; only the provider can end this one.
    let ws = charts(cli, turns + 3, "trap '' INT\nexec sleep 600")?;
    let mut plan = ws.spawn(&["plan", &format!("-parallelism={}", turns + 3)])?;
    for index in 0..turns + 3 {
        plan.wait_for_output(&format!("chart[{index}]: Reading..."))?;
    }
    plan.wait_until("helm", || Ok(names_in(&ws.path("running"))?.len() >= turns))?;
    assert_ne!(temporary_folders(&ws)?, [""; 0]);
    plan.interrupt()?;
    mentions(&plan.wait()?.failure()?.text(), &["Interrupted before it finished"])?;

    let started = names_in(&ws.path("running"))?;
    assert_eq!(started.len(), turns, "more builds than cores were started");
    for id in started {
        let signalled = nix::sys::signal::kill(nix::unistd::Pid::from_raw(id.parse()?), None);
        assert_eq!(signalled, Err(nix::errno::Errno::ESRCH), "helm is still running");
    }
    assert_eq!(temporary_folders(&ws)?, [""; 0]);
    Ok(())
}

fn a_repository_is_fetched_once_and_removed(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    ws.write("repo/app/kustomization.yaml", "resources: [far.yaml]")?;
    ws.write("repo/app/far.yaml", object("v1", "ConfigMap", "far"))?;
    let mut commit = Command::new("sh");
    commit.args([
        "-ec",
        "git init -qb main; git add .; git -c user.name=a -c user.email=a@a.test commit -qm a",
    ]);
    commit.env_clear().env("PATH", std::env::var("PATH")?).env("GIT_CONFIG_NOSYSTEM", "1");
    ensure!(commit.current_dir(ws.path("repo")).status()?.success(), "cannot make a repository");

    let url = format!("file://{}//app?ref=main", ws.path("repo").display());
    ws.config(
        build("remote", &format!("path = {url:?}"))
            + &overlay("remote", &format!("count = 8; resources = [{url:?}]")),
    )?;
    let trace = ws.path("git.log");
    ws.env("GIT_TRACE", &trace).apply()?;
    let state = ws.state()?;
    assert_eq!(state.addresses().len(), 9);
    for address in state.addresses() {
        assert_eq!(state.attributes(address)?["ids"], json!(["_/ConfigMap/_/far"]));
    }
    assert_eq!(fs::read_to_string(trace)?.matches("built-in: git fetch").count(), 1);
    assert_eq!(temporary_folders(&ws)?, [""; 0]);
    Ok(())
}
