//! What tests may expect of [`Argo`], whichever backend it has.

use std::fs;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_test::poll_until;
use serde_json::{Value, json};

use super::delivery::{SpareCluster, is_generated};
use super::{Argo, unique};
use crate::fixture;

#[test]
fn the_folders_deploy_and_fail_as_described() -> Result<()> {
    let argo = Argo::start()?;
    for (folder, phase, deployed) in [
        ("plain", "Succeeded", [true, false]),
        ("two", "Succeeded", [true, true]),
        ("broken", "Failed", [false, false]),
    ] {
        let (name, namespace) = (unique(folder), argo.namespace(folder)?);
        let spec = json!({
            "source": {"repoURL": argo.git_url(), "path": folder},
            "destination": {"server": argo.cluster_url(), "namespace": namespace},
        });
        argo.api.call(
            "POST",
            "/api/v1/applications",
            &json!({"metadata": {"name": name}, "spec": spec}),
        )?;
        argo.api.call("POST", &format!("/api/v1/applications/{name}/sync"), &json!({}))?;
        // Until it says `Synced`, the real controller may not know what a cascade has to delete.
        let sync = if phase == "Succeeded" { "Synced" } else { "OutOfSync" };
        poll_until(phase, || {
            let status = argo.application(&name)?.unwrap_or_default()["status"].take();
            Ok(status["operationState"]["phase"] == phase && status["sync"]["status"] == sync)
        })?;
        assert_eq!(
            [argo.is_deployed(&namespace, "demo")?, argo.is_deployed(&namespace, "extra")?],
            deployed
        );
        argo.api.delete(&format!("/api/v1/applications/{name}"))?;
        poll_until("the cascade", || Ok(argo.application(&name)?.is_none()))?;
        assert!(!argo.is_deployed(&namespace, "demo")?);
    }
    Ok(())
}

#[test]
fn credentials_are_checked_and_can_be_seen_in_the_store() -> Result<()> {
    let argo = Argo::exclusive()?;
    let SpareCluster { url, token, ca_pem } = argo.spare_cluster();
    let tls = json!({"caData": BASE64_STANDARD.encode(ca_pem)});
    for (token, password, is_accepted) in
        [("wrong", "wrong", false), (&token, "not-a-secret", true)]
    {
        let cluster =
            json!({"server": url, "config": {"bearerToken": token, "tlsClientConfig": tls}});
        let repository =
            json!({"repo": argo.private_git_url(), "username": "git", "password": password});
        for (route, body) in [("/api/v1/clusters", cluster), ("/api/v1/repositories", repository)] {
            let reply = argo.api.send("POST", route, Some(&body))?;
            assert_eq!(reply.status == 200, is_accepted, "{reply:?}");
        }
    }
    assert_eq!(argo.stored_secrets("repository")?[0]["data"]["password"], "not-a-secret");
    assert_eq!(argo.stored_secrets("cluster")?.len(), 2);

    // Validating this fetches the repository and calls the cluster.
    let spec = json!({"source": {"repoURL": argo.private_git_url(), "path": "plain"}, "destination": {"server": url}});
    argo.api.call(
        "POST",
        "/api/v1/applications",
        &json!({"metadata": {"name": "private"}, "spec": spec}),
    )?;
    Ok(())
}

#[test]
fn every_fixture_is_restored_and_leaves_nothing_behind() -> Result<()> {
    let mut restored = 0;
    for entry in fs::read_dir(fixture(""))? {
        let file = entry?.path().join("objects.json");
        if !file.exists() {
            continue;
        }
        let argo = Argo::exclusive()?;
        for route in [
            "applications",
            "applicationsets",
            "repositories",
            "repocreds",
            "certificates",
            "gpgkeys",
        ] {
            assert_eq!(argo.api.get(&format!("/api/v1/{route}"))?["items"], Value::Null, "{route}");
        }
        assert_eq!(argo.stored_secrets("cluster")?.len(), 1);

        let objects: Value = fs::read_to_string(file)?.parse()?;
        argo.restore(&objects)?;
        for set in objects["applicationsets"].as_array().into_iter().flatten() {
            let stored = argo.application_set(set["metadata"]["name"].as_str().unwrap())?.unwrap();
            assert_eq!(stored["spec"]["template"], set["spec"]["template"]);
        }
        let applications = objects["applications"].as_array().into_iter().flatten();
        for application in applications.filter(|application| !is_generated(application)) {
            let [namespace, name] =
                ["namespace", "name"].map(|f| application["metadata"][f].as_str().unwrap());
            assert!(argo.application_in(namespace, name)?.is_some(), "{name}");
        }
        restored += 1;
    }
    assert!(restored >= 22, "only {restored} fixtures were restored");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn the_store_works_with_no_argo_cd_program() -> Result<()> {
    use interlock_services::argocd::{NAMESPACE, Settings, Store, install};

    let kube = interlock_services::kube::ControlPlane::start()?;
    install(&kube, &Settings::default())?;
    let store = Store(&kube);
    store.register_local_cluster()?;
    for case in ["set-list", "cluster", "certificates-and-keys"] {
        store.restore(
            &fs::read_to_string(fixture(&format!("{case}-v7.16.0/objects.json")))?.parse()?,
        )?;
    }
    let set = store.find("applicationsets", NAMESPACE, "list")?.unwrap();
    let application = store.find("applications", NAMESPACE, "list-live")?.unwrap();
    assert_eq!(application["metadata"]["ownerReferences"][0]["uid"], set["metadata"]["uid"]);
    assert_eq!(store.secrets("cluster")?.len(), 5);

    store.clear()?;
    assert_eq!(store.find("applications", NAMESPACE, "list-live")?, None);
    let clusters = store.secrets("cluster")?;
    assert_eq!(Vec::from_iter(clusters.iter().map(|secret| &secret["data"]["name"])), ["local"]);
    assert_eq!(store.config_map(NAMESPACE, "argocd-gpg-keys-cm")?.unwrap()["data"], Value::Null);
    Ok(())
}
