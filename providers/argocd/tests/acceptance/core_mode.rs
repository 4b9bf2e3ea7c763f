//! `core = true`, on a real API server with no Argo CD program running.

use std::fs;

use interlock_services::argocd::{NAMESPACE, Settings, Store, install};
use interlock_services::kube::ControlPlane;
use interlock_services::pki::Authority;
use interlock_test::mentions;
use serde_json::json;

use super::trust::{armored, chain, gpg_key, host_key, key_data};
use super::*;

const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";

fn installed() -> Result<ControlPlane> {
    let kube = ControlPlane::start()?;
    install(&kube, &Settings::default())?;
    Ok(kube)
}

fn core(cli: Cli, kube: &ControlPlane, config: impl AsRef<str>) -> Result<Workspace> {
    let mut ws = workspace(cli, "", config)?;
    provider(&ws, "core = true")?;
    ws.env("KUBECONFIG", kube.kubeconfig());
    Ok(ws)
}

fn plain() -> String {
    deploying("http://127.0.0.1:1/demo.git", "plain", "shop", "")
}

#[test]
fn what_the_server_stored_for_the_go_provider_plans_no_changes() -> Result<()> {
    let kube = installed()?;
    let mut states = 0;
    for case in [
        "application-helm",
        "cluster",
        "repository",
        "certificates-and-keys",
        "set-other-generators",
        "project-minimal",
    ] {
        let case = fixture(&format!("{case}-v7.16.0"));
        Store(&kube)
            .restore(&serde_json::from_str(&fs::read_to_string(case.join("objects.json"))?)?)?;
        let ws = core(Cli::Tofu, &kube, fs::read_to_string(case.join("main.tf"))?)?;
        upstream::take_state(&ws, &case.join("terraform.tfstate"), Some(Store(&kube)))?;
        ws.expect_no_changes().with_context(|| case.display().to_string())?;
        states += 1;
    }
    assert_eq!(states, 6);
    Ok(())
}

#[test]
fn secrets_and_config_maps_are_stored_as_the_server_stores_them() -> Result<()> {
    let kube = installed()?;
    let store = Store(&kube);
    for (case, kinds) in
        [("cluster", &["cluster"][..]), ("repository", &["repository", "repo-creds"])]
    {
        let case = fixture(&format!("{case}-v7.16.0"));
        let ws = core(Cli::Terraform, &kube, fs::read_to_string(case.join("main.tf"))?)?;
        ws.apply()?;
        ws.expect_no_changes()?;
        let recorded: Value =
            serde_json::from_str(&fs::read_to_string(case.join("objects.json"))?)?;
        let ours =
            kinds.iter().map(|kind| store.secrets(kind)).collect::<Result<Vec<_>>>()?.concat();
        let theirs = recorded["secrets"].as_array().context("no secrets")?;
        assert_eq!(ours.len(), theirs.len());
        for expected in theirs {
            let name = &expected["metadata"]["name"];
            let found =
                ours.iter().find(|it| it["metadata"]["name"] == *name).context(name.to_string())?;
            assert_eq!(comparable(&found["data"])?, comparable(&expected["stringData"])?, "{name}");
            assert_eq!(found["metadata"]["labels"], expected["metadata"]["labels"]);
        }
        ws.destroy()?;
        assert!(store.secrets(kinds[0])?.is_empty());
    }

    let case = fixture("certificates-and-keys-v7.16.0");
    let ws = core(Cli::Tofu, &kube, fs::read_to_string(case.join("main.tf"))?)?;
    ws.apply()?;
    let theirs =
        interlock_test::State::parse(&fs::read_to_string(case.join("terraform.tfstate"))?)?;
    let ours = ws.state()?;
    for address in theirs.addresses() {
        let mut attributes = ours.attributes(address)?.clone();
        attributes.as_object_mut().and_then(|all| all.remove("adopt"));
        assert_eq!(&attributes, theirs.attributes(address)?);
    }
    Ok(())
}

/// A Secret's data, with the JSON in it parsed. Go always writes `insecure`.
fn comparable(data: &Value) -> Result<Value> {
    let mut data = data.clone();
    if let Some(config) = data["config"].as_str() {
        let mut config: Value = serde_json::from_str(config)?;
        config["tlsClientConfig"]["insecure"] =
            (config["tlsClientConfig"]["insecure"] == true).into();
        data["config"] = config;
    }
    Ok(data)
}

#[test]
fn drift_in_a_secret_is_repaired_and_a_write_only_value_stays_out_of_state() -> Result<()> {
    let kube = installed()?;
    let store = Store(&kube);
    let config = |secret: &str, name: &str| {
        resource(
            "argocd_repository",
            "r",
            &format!(r#"repo = "http://127.0.0.1:1/r"; name = "{name}"; {secret}"#),
        ) + &host_key("k", "localhost", &key_data(name.len().try_into().unwrap_or_default()))
    };
    let password = || anyhow::Ok(store.secrets("repository")?[0]["data"]["password"].clone());
    let others =
        chain("tls", "localhost", &Authority::new()?.pem()) + &gpg_key("g", &armored("nistp384")?);
    let ws = core(Cli::Terraform, &kube, config(r#"password = "first-password""#, "a"))?;
    ws.write("others.tf", others)?;
    let hosts = "/api/v1/namespaces/argocd/configmaps/argocd-ssh-known-hosts-cm";
    kube.api().call(
        "PATCH",
        hosts,
        &json!({"data": {"ssh_known_hosts": "# Ours\nother ssh-rsa AAAA\n"}}),
    )?;
    ws.apply()?;
    let name = store.secrets("repository")?[0]["metadata"]["name"].clone();
    let path = format!("/api/v1/namespaces/argocd/secrets/{}", name.as_str().unwrap_or_default());
    kube.api().call(
        "PATCH",
        &path,
        &json!({"stringData": {"password": "changed", "newer": "kept"}}),
    )?;
    ws.apply()?;
    assert_eq!(password()?, "first-password");

    ws.config(config(r#"password_wo = "second-password""#, "ab"))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    assert_eq!(
        (password()?, &store.secrets("repository")?[0]["data"]["newer"]),
        (json!("second-password"), &json!("kept"))
    );
    assert!(!ws.read("terraform.tfstate")?.contains("second-password"));
    let known_hosts = || anyhow::Ok(kube.api().get(hosts)?["data"]["ssh_known_hosts"].take());
    assert_eq!(
        known_hosts()?,
        format!("# Ours\nother ssh-rsa AAAA\nlocalhost ssh-ed25519 {}\n", key_data(2))
    );
    ws.destroy()?;
    assert_eq!(known_hosts()?, "# Ours\nother ssh-rsa AAAA\n");
    Ok(())
}

#[test]
fn custom_resources_are_synced_waited_for_and_deleted_in_cascade() -> Result<()> {
    let kube = installed()?;
    let spec = plain() + r#"; sync_policy { sync_options = ["Prune=true"] }"#;
    let generator = format!("generator {{ {} }}", list("stage", &["a"]));
    let templated = plain() + r#"; project = "{{stage}}""#;
    let config = |labels: &str| {
        application("shop", "", &spec, "sync = true; wait = true; validate = true")
            + &set("stages", &format!("labels = {{ {labels} }}"), &generator, &templated)
            + &project("team", r#"source_repos = ["*"]"#)
    };
    let ws = core(Cli::Tofu, &kube, config(r#"a = "1", b = "1""#))?;
    let path = format!("{APPLICATIONS}/shop");
    let live = || anyhow::Ok(kube.api().send("GET", &path, None)?.body);

    // The test plays the controller.
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("the sync", || Ok(live()?["operation"].is_object()))?;
    assert_eq!(live()?["operation"]["sync"], json!({"prune": true, "syncOptions": ["Prune=true"]}));
    let status = json!({"health": {"status": "Healthy"}, "sync": {"status": "Synced", "comparedTo": live()?["spec"]}});
    kube.api().call("PATCH", &path, &json!({"operation": null, "status": status}))?;
    mentions(&apply.wait()?.success()?.warnings(), &["`validate` has no effect"])?;

    ws.config(config(r#"b = "2""#))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let set = Store(&kube).find("applicationsets", NAMESPACE, "stages")?.context("no set")?;
    assert_eq!(set["metadata"]["labels"], json!({"b": "2"}));

    let mut destroy = ws.spawn_apply(&["-destroy"])?;
    destroy
        .wait_until("the delete", || Ok(live()?["metadata"]["deletionTimestamp"].is_string()))?;
    assert_eq!(
        live()?["metadata"]["finalizers"],
        json!(["resources-finalizer.argocd.argoproj.io"])
    );
    kube.api().call("PATCH", &path, &json!({"metadata": {"finalizers": null}}))?;
    destroy.wait()?.success()?;
    assert!(Store(&kube).find("appprojects", NAMESPACE, "team")?.is_none());

    ws.config(project("team", ""))?;
    ws.apply()?;
    provider(&ws, r#"core = true; core_namespace = "default""#)?;
    mentions(&ws.plan_error()?, &[r#""default" holds no Argo CD"#, "`core_namespace`"])
}
