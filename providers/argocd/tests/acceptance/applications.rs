//! `argocd_application`, as a resource and as a data source.

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(an_application_is_synced_pruned_and_destroyed_with_its_workloads);

const A: &str = "argocd_application.a";

/// One application on a server, with a namespace to deploy to.
struct Shop {
    argo: Argo,
    name: String,
    namespace: String,
}

impl Shop {
    fn new() -> Result<Self> {
        let argo = Argo::start()?;
        Ok(Self { name: unique("shop"), namespace: argo.namespace("shop")?, argo })
    }

    fn spec(&self, path: &str, source: &str) -> String {
        deploying(&self.argo.git_url(), path, &self.namespace, source)
    }

    fn plain(&self, metadata: &str, more: &str) -> String {
        application(&self.name, metadata, &self.spec("plain", ""), more)
    }

    fn live(&self) -> Result<Value> {
        self.argo.application(&self.name)?.context("no application")
    }

    fn has(&self, config_map: &str) -> Result<bool> {
        self.argo.is_deployed(&self.namespace, config_map)
    }

    /// Changes the application as someone else would.
    fn edit(&self, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut live = self.live()?;
        change(&mut live);
        self.argo.api.call("PUT", &format!("/api/v1/applications/{}", self.name), &live).map(drop)
    }
}

fn an_application_is_synced_pruned_and_destroyed_with_its_workloads(cli: Cli) -> Result<()> {
    let shop = Shop::new()?;
    let config = |path| {
        let spec = shop.spec(path, "") + r#"; sync_policy { sync_options = ["Prune=true"] }"#;
        application(&shop.name, "", &spec, "sync = true; wait = true")
            + "output \"status\" { value = argocd_application.a.status[0] }"
    };
    let ws = shop.argo.applied(cli, config("two"))?;
    assert!(shop.has("demo")? && shop.has("extra")?);
    assert_eq!(shop.live()?["spec"]["syncPolicy"], json!({"syncOptions": ["Prune=true"]}));
    assert_eq!(ws.state()?.string(A, "id")?, format!("{}:", shop.name));

    ws.config(config("plain"))?;
    ws.apply()?;
    assert!(shop.has("demo")? && !shop.has("extra")?);
    let status = &ws.outputs()?["status"];
    assert_eq!(status["health"][0]["status"], "Healthy");
    assert_eq!(status["sync"][0]["revision"], shop.live()?["status"]["sync"]["revision"]);
    assert_eq!(status["resources"].as_array().map(Vec::len), Some(1));
    assert_eq!(status["resources"][0]["sync_wave"], "0");
    mentions(&status["operation_state"][0]["finished_at"].to_string(), &[" +0000 UTC"])?;
    assert!(ws.plan()?.actions().is_empty());

    ws.destroy()?;
    assert!(!shop.has("demo")? && shop.argo.application(&shop.name)?.is_none());
    Ok(())
}

#[test]
fn without_cascade_the_workloads_stay() -> Result<()> {
    let shop = Shop::new()?;
    let finalizer = r#"finalizers = ["resources-finalizer.argocd.argoproj.io"]"#;
    let config = shop.plain(finalizer, "sync = true; wait = true; cascade = false");
    shop.argo.applied(Cli::Tofu, config)?.destroy()?;
    assert!(shop.has("demo")? && shop.argo.application(&shop.name)?.is_none());
    Ok(())
}

#[test]
fn a_failed_sync_ends_the_wait_with_its_cause_and_the_next_apply_tries_again() -> Result<()> {
    let shop = Shop::new()?;
    let config =
        |path| application(&shop.name, "", &shop.spec(path, ""), "sync = true; wait = true");
    let ws = shop.argo.applied(Cli::Terraform, config("plain"))?;
    ws.config(config("broken"))?;
    let error = ws.apply_error()?;
    let cause = shop.live()?["status"]["operationState"]["message"].take();
    let cause = cause.as_str().and_then(|cause| cause.split(',').next()).context("no cause")?;
    mentions(&error, &["The sync of application", cause])?;
    assert_eq!(ws.plan()?.actions(), [(A, "update")]);
    mentions(&ws.apply_error()?, &["The sync of application"])?;
    ws.config(config("two"))?;
    ws.apply()?;
    ws.expect_no_changes()
}

#[test]
fn empty_blocks_are_accepted_and_plan_no_changes() -> Result<()> {
    let shop = Shop::new()?;
    let policy =
        "sync_policy { automated {}; managed_namespace_metadata {}; retry { backoff {} } }";
    let spec = format!("{}; {policy}", shop.spec("plain", "helm {}; kustomize {}; directory {}"));
    let ws = shop.argo.applied(Cli::Tofu, application(&shop.name, "", &spec, ""))?;
    ws.expect_no_changes()?;
    assert!(shop.live()?["spec"]["syncPolicy"]["automated"].is_object());

    let spec = format!(r#"{}; sync_policy {{}}; project = """#, shop.spec("plain", "plugin {}"));
    ws.config(application(&shop.name, r#"namespace = """#, &spec, "validate = false"))?;
    assert_eq!(ws.plan()?.actions(), [(A, "update")]);
    ws.apply()?;
    ws.expect_no_changes()?;
    let spec = &shop.live()?["spec"];
    assert_eq!((&spec["syncPolicy"], &spec["source"]["plugin"]), (&Value::Null, &json!({})));
    Ok(())
}

#[test]
fn an_update_changes_our_keys_and_keeps_those_of_others() -> Result<()> {
    let shop = Shop::new()?;
    let first = r#"labels = { a = "1", b = "1" }; annotations = { x = "1" }; finalizers = ["example.com/ours"]"#;
    let ws = shop.argo.applied(Cli::Terraform, shop.plain(first, ""))?;
    let hidden = "notified.notifications.argoproj.io";
    shop.edit(|live| {
        live["metadata"]["annotations"][hidden] = "sent".into();
        live["metadata"]["finalizers"] =
            json!(["example.com/ours", "resources-finalizer.argocd.argoproj.io"]);
    })?;
    ws.expect_no_changes()?;

    ws.config(shop.plain(r#"labels = { b = "2", c = "" }"#, ""))?;
    ws.apply()?;
    let metadata = &shop.live()?["metadata"];
    assert_eq!(metadata["labels"], json!({"b": "2", "c": ""}));
    assert_eq!(
        (&metadata["annotations"]["x"], &metadata["annotations"][hidden]),
        (&Value::Null, &json!("sent"))
    );
    assert_eq!(metadata["finalizers"], json!(["resources-finalizer.argocd.argoproj.io"]));

    shop.edit(|live| live["spec"]["source"]["path"] = "two".into())?;
    assert_eq!(ws.plan()?.actions(), [(A, "update")]);
    ws.apply()?;
    assert_eq!(shop.live()?["spec"]["source"]["path"], "plain");
    Ok(())
}

#[test]
fn the_fields_that_the_go_provider_lacks_are_sent_and_read() -> Result<()> {
    let shop = Shop::new()?;
    let repository = shop.argo.git_url();
    let config = |values: &str| {
        let helm = format!(
            r#"helm {{ values_object = {values}; namespace = "n"; kube_version = "1.34"; api_versions = ["a/v1"]; skip_tests = true }}"#
        );
        let kustomize = r#"kustomize { namespace = "n"; components = ["c"]; label_without_selector = true; replicas { name = "web"; count = "2" }; patches { path = "p.yaml" } }"#;
        let plugin = r#"plugin { parameter { name = "p"; array = ["x"] } }"#;
        let others = [kustomize, plugin]
            .map(|tool| format!(r#"source {{ repo_url = "{repository}"; {tool} }}"#));
        let policy = r#"sync_policy { automated { enabled = false }; retry { limit = "0"; refresh = true } }"#;
        let spec = format!("{}; {}; {policy}", shop.spec("plain", &helm), others.join("; "));
        application(&shop.name, "", &spec, "validate = false")
    };
    let ws = shop.argo.applied(Cli::Tofu, config("jsonencode({unset = null, n = [1]})"))?;
    let spec = &shop.live()?["spec"];
    let [helm, kustomize, plugin] = [0, 1, 2].map(|index| &spec["sources"][index]);
    let expected = json!({
        "valuesObject": {"unset": null, "n": [1]}, "namespace": "n", "kubeVersion": "1.34",
        "apiVersions": ["a/v1"], "skipTests": true,
    });
    assert_eq!(helm["helm"], expected);
    assert_eq!(kustomize["kustomize"]["replicas"], json!([{"name": "web", "count": 2}]));
    assert_eq!(kustomize["kustomize"]["patches"], json!([{"path": "p.yaml"}]));
    assert_eq!(plugin["plugin"]["parameters"], json!([{"name": "p", "array": ["x"]}]));
    assert_eq!(
        spec["syncPolicy"],
        json!({"automated": {"enabled": false}, "retry": {"refresh": true}})
    );

    ws.config(config(&quoted(r#"{"n": [1.0],  "unset": null}"#)))?;
    ws.expect_no_changes()
}

#[test]
fn a_ref_without_a_path_is_warned_of_and_an_empty_path_is_honoured() -> Result<()> {
    let shop = Shop::new()?;
    let config = |path: &str| {
        let values =
            format!(r#"source {{ repo_url = "{}"; ref = "values"; {path} }}"#, shop.argo.git_url());
        application(&shop.name, "", &format!("{}; {values}", shop.spec("plain", "")), "")
    };
    let ws = shop.argo.workspace(Cli::Terraform, config(""))?;
    mentions(&warnings(&ws, "plan")?, &["`ref` and no `path`"])?;
    ws.config(config(r#"path = """#))?;
    assert_eq!(warnings(&ws, "apply")?, "");
    assert_eq!(shop.live()?["spec"]["sources"][1]["path"], Value::Null);
    ws.expect_no_changes()
}

#[test]
fn an_application_of_another_state_is_imported_or_adopted_and_never_taken_silently() -> Result<()> {
    let shop = Shop::new()?;
    let first = shop.argo.applied(Cli::Tofu, shop.plain("", ""))?;
    let uid = shop.live()?["metadata"]["uid"].take();
    for id in [shop.name.clone(), format!("{}:", shop.name), format!("{}:argocd", shop.name)] {
        reimport(&first, A, &id)?;
    }

    let second = shop.argo.workspace(Cli::Tofu, shop.plain("", ""))?;
    mentions(
        &second.plan_error()?,
        &["already exists", "terraform import", &format!("'{}'", shop.name)],
    )?;
    second.config(shop.plain("", "adopt = true"))?;
    second.apply()?;
    first.destroy()?;
    assert_eq!(shop.live()?["metadata"]["uid"], uid);

    shop.argo.api.call(
        "DELETE",
        &format!("/api/v1/applications/{}?cascade=false", shop.name),
        &json!({}),
    )?;
    second.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    let error = second.expect_failure(&["import", A, &shop.name])?;
    mentions(&error, &["does not exist"])
}

#[test]
fn two_namespaces_hold_one_name_apart() -> Result<()> {
    let shop = Shop::new()?;
    let team = shop.argo.namespace("team-")?;
    let name = unique("tenants");
    let rules = r#"source_repos = ["*"]; source_namespaces = ["team-*"]; destination { server = "*"; namespace = "*" }"#;
    let spec = format!("project = argocd_project.p.id; {}", shop.spec("two", ""));
    let tenant =
        application(&shop.name, &format!(r#"namespace = "{team}""#), &spec, "wait = false");
    let config = project(&name, rules) + &shop.plain("", "") + &tenant.replace("\"a\"", "\"b\"");
    let ws = shop.argo.applied(Cli::Terraform, config)?;
    ws.expect_no_changes()?;
    let live = shop.argo.application_in(&team, &shop.name)?.context("no application")?;
    assert_eq!(
        [&live, &shop.live()?].map(|it| it["spec"]["source"]["path"].clone()),
        ["two", "plain"]
    );
    reimport(&ws, "argocd_application.b", &format!("{}:{team}", shop.name))?;
    ws.destroy().map(drop)
}

#[test]
fn bad_input_fails_at_its_attribute_and_makes_nothing() -> Result<()> {
    let shop = Shop::new()?;
    let plain = shop.spec("plain", "");
    let source = format!(r#"source {{ repo_url = "{}" }}"#, shop.argo.git_url());
    let ws = shop.argo.workspace(Cli::Terraform, "")?;
    for (metadata, spec, phrases) in [
        (
            "",
            format!("destination {{}}; {source}"),
            ["exactly one of `server` and `name`", "destination"],
        ),
        ("", r#"destination { name = "local" }"#.into(), ["at least one of `source`", "spec"]),
        ("", shop.spec("", r#"chart = "c""#), ["needs a `target_revision`", "source"]),
        (
            "",
            shop.spec("p", r#"helm { values_object = "a: 1" }"#),
            ["expected JSON", "values_object"],
        ),
        (
            "",
            plain.clone() + r#"; sync_policy { retry { limit = "x" } }"#,
            ["whole number", "limit"],
        ),
        (r#"labels = { a = "no spaces" }"#, plain.clone(), ["label's value", r#"labels["a"]"#]),
    ] {
        ws.config(application(&shop.name, metadata, &spec, ""))?;
        mentions(&ws.plan_error()?, &phrases)?;
    }
    let misplaced = format!(r#"namespace = "{}""#, shop.namespace);
    for (metadata, spec, phrases) in [
        (
            "",
            plain.clone() + r#"; project = "absent""#,
            ["Create the project", r#"project = "absent""#],
        ),
        ("", plain.replace("local", "absent"), ["destination spec", "destination {"]),
        ("", shop.spec("absent", ""), ["is invalid", "spec {"]),
        (&misplaced, plain.clone(), ["--application-namespaces", &misplaced]),
    ] {
        ws.config(application(&shop.name, metadata, &spec, ""))?;
        mentions(&ws.expect_failure(&["apply", "-auto-approve"])?, &phrases)?;
        assert!(ws.state()?.addresses().is_empty() && shop.argo.application(&shop.name)?.is_none());
    }
    Ok(())
}

#[test]
fn the_data_source_reads_absent_flags_as_false_and_names_a_missing_application() -> Result<()> {
    let shop = Shop::new()?;
    let lookup = |name: &str| {
        let arguments =
            format!(r#"metadata = {{ name = "{name}" }}; depends_on = [argocd_application.a]"#);
        interlock_test::hcl::data("argocd_application", "d", &arguments)
    };
    let spec = shop.spec("plain", "")
        + r#"; sync_policy { automated { prune = true }; retry { limit = "2" } }"#;
    let config = application(&shop.name, "", &spec, "wait = true");
    let ws = shop.argo.applied(Cli::Tofu, config.clone() + &lookup(&shop.name))?;
    let state = ws.state()?;
    let found = state.attributes("data.argocd_application.d")?;
    let policy = &found["spec"]["sync_policy"];
    assert_eq!(
        (&policy["automated"]["self_heal"], &policy["retry"]["limit"]),
        (&json!(false), &json!(2))
    );
    assert_eq!(found["spec"]["sources"][0]["path"], "plain");
    assert_eq!(
        found["status"]["sync"]["revisions"],
        json!([shop.live()?["status"]["sync"]["revision"]])
    );
    assert_eq!(found["metadata"]["annotations"], Value::Null);

    ws.config(config + &lookup("absent"))?;
    mentions(&ws.plan_error()?, &[r#"There is no application "absent""#])
}

/// No recording has such state, so this ages a new one.
#[test]
fn state_of_every_schema_version_plans_no_changes() -> Result<()> {
    let shop = Shop::new()?;
    let policy = r#"sync_policy { automated { prune = true }; retry { limit = "2"; backoff { factor = "3" } } }"#;
    let spec = format!("{}; {policy}", shop.spec("plain", ""));
    let ws = shop.argo.applied(Cli::Tofu, application(&shop.name, "", &spec, ""))?;
    let stored = ws.state()?.json;
    let aged = |version: u32, ksonnet: Value| {
        let mut state = stored.clone();
        let instance = &mut state["resources"][0]["instances"][0];
        instance["schema_version"] = version.into();
        instance["attributes"]["id"] =
            if version < 3 { shop.name.clone() } else { format!("{}:argocd", shop.name) }.into();
        let spec = &mut instance["attributes"]["spec"][0];
        spec["source"][0]["ksonnet"] = ksonnet;
        spec["sync_policy"][0]["automated"] = json!({"prune": "true"});
        spec["sync_policy"][0]["retry"][0]["backoff"] = json!({"factor": "3"});
        ws.write("terraform.tfstate", state.to_string())
    };
    for version in 0..4 {
        aged(version, json!([]))?;
        assert!(ws.plan_with(&["-refresh=false"])?.actions().is_empty(), "version {version}");
        ws.apply_with(&["-refresh-only"])?;
        assert_eq!(ws.state()?.string(A, "id")?, format!("{}:argocd", shop.name));
    }
    aged(1, json!([{"environment": "e"}]))?;
    mentions(&ws.plan_error()?, &["ksonnet"])
}

#[test]
fn the_sync_action_deploys_reports_progress_and_fails_with_the_sync() -> Result<()> {
    let shop = Shop::new()?;
    let config = |path: &str, target: &str| {
        let arguments = format!("name = {target:?}; prune = true");
        application(&shop.name, "", &shop.spec(path, ""), "")
            + &interlock_test::hcl::action("argocd_application_sync", "s", &arguments)
    };
    let invoke = ["apply", "-auto-approve", "-invoke=action.argocd_application_sync.s"];
    let ws = shop.argo.applied(Cli::Terraform, config("two", &shop.name))?;
    assert!(!shop.has("demo")?);
    mentions(&ws.run(&invoke)?.text(), &["Started a sync of", "is synced and healthy"])?;
    assert!(shop.has("demo")? && shop.has("extra")?);

    ws.config(config("broken", &shop.name))?;
    ws.apply()?;
    mentions(&ws.expect_failure(&invoke)?, &["The sync of application"])?;
    ws.config(config("broken", "absent"))?;
    mentions(&ws.expect_failure(&invoke)?, &[r#""absent" does not exist"#])
}
