//! Changes that only a new object can have.

use super::*;

/// Each object, and a change to it that the server refuses.
fn immutable_changes() -> Vec<(Value, Value)> {
    let relabelled = json!({"spec": {
        "selector": {"matchLabels": {"tier": "2"}},
        "template": {"metadata": {"labels": {"tier": "2"}}},
    }});
    let class =
        |name| new("storage.k8s.io/v1", "StorageClass", name, json!({"provisioner": "a.io/a"}));
    let rbac = "rbac.authorization.k8s.io";
    let role = json!({"roleRef": {"apiGroup": rbac, "kind": "Role", "name": "a"}});
    let fixed_port = json!([{"port": 80, "nodePort": 30080}]);
    let address = json!({"spec": {"type": "NodePort", "clusterIP": "10.0.0.5"}});
    vec![
        (workload("Deployment", "selector"), relabelled),
        (workload("StatefulSet", "stateful"), json!({"spec": {"serviceName": "other"}})),
        (job("template"), json!({"spec": {"template": {"spec": pod_spec("web:2")}}})),
        (job("completions"), json!({"spec": {"completions": 3}})),
        (new("v1", "Secret", "type", json!({})), json!({"type": "example.com/other"})),
        (
            new(&format!("{rbac}/v1"), "RoleBinding", "role", role),
            json!({"roleRef": {"name": "b"}}),
        ),
        (class("provisioner"), json!({"provisioner": "a.io/b"})),
        (class("parameters"), json!({"parameters": {"a": "b"}})),
        (class("reclaim"), json!({"reclaimPolicy": "Retain"})),
        (
            class("several"),
            json!({"provisioner": "a.io/b", "volumeBindingMode": "WaitForFirstConsumer"}),
        ),
        (new("v1", "ConfigMap", "frozen", json!({"immutable": true})), json!({"data": {"a": "b"}})),
        (
            new("scheduling.k8s.io/v1", "PriorityClass", "priority", json!({"value": 1})),
            json!({"value": 2}),
        ),
        (
            new("v1", "Pod", "pod", json!({"spec": pod_spec("web:1")})),
            json!({"spec": {"hostname": "b"}}),
        ),
        (
            with(&service("address", fixed_port), address),
            json!({"spec": {"clusterIP": "10.0.0.6"}}),
        ),
        (
            with(
                &service("headless", json!([{"port": 80}])),
                json!({"spec": {"clusterIP": "None"}}),
            ),
            json!({"spec": {"clusterIP": null}}),
        ),
        (config_map("kind", json!({})), json!({"kind": "Secret"})),
    ]
}

#[test]
fn immutable_changes_replace_and_name_their_field() -> Result<()> {
    let site = Site::new("replacement")?;
    let cases = immutable_changes();
    let (mixed, renamed) = (workload("StatefulSet", "mixed"), config_map("renamed", json!({})));
    let account = new("v1", "ServiceAccount", "default", json!({}));
    poll_until("the pod's account", || site.exists(&account))?;
    site.declare_all(cases.iter().map(|(old, _)| old).chain([&mixed, &renamed]))?;
    site.apply()?;
    let before = site.ws.state()?.strings("kustomization_resource.", "id")?;

    let changed: Vec<_> = cases.into_iter().map(|(old, change)| with(&old, change)).collect();
    // Replacing this one would delete it and then fail to make it.
    let invalid = with(&mixed, json!({"spec": {"serviceName": "other", "replicas": -1}}));
    site.declare_all(changed.iter().chain([&invalid]))?;
    let errors = site.ws.plan_error()?;
    expect_about(&errors, "mixed", &["spec.replicas"])?;
    assert_eq!(errors.lines().count(), 1, "{errors}");

    site.declare(&mixed, "")?;
    site.ws.write("renamed.json", site.placed(&config_map("new-name", json!({}))).to_string())?;
    let warnings = site.apply()?.warnings();
    for (label, field) in [
        ("selector", "spec.selector"),
        ("stateful", "spec.serviceName"),
        ("template", "spec.template"),
        ("role", "roleRef"),
        ("frozen", "data.a"),
        ("pod", "spec.hostname"),
        ("address", "spec.clusterIP"),
        ("headless", "spec.clusterIP"),
        ("kind", "kind: names"),
        ("renamed", "metadata.name"),
    ] {
        expect_about(&warnings, label, &["must be replaced", field])?;
    }
    assert_eq!(warnings.lines().count(), changed.len() + 1, "{warnings}");
    let after = site.ws.state()?.strings("kustomization_resource.", "id")?;
    let kept: Vec<_> =
        before.keys().filter(|address| before[*address] == after[*address]).collect();
    assert_eq!(kept, [&address("mixed")]);
    assert!(!site.exists(&renamed)? && !site.exists(&config_map("kind", json!({})))?);
    assert_ne!(site.live(&service("headless", json!([])))?["spec"]["clusterIP"], "None");
    changed.iter().try_for_each(|object| site.uid(object).map(drop))?;
    site.ws.expect_no_changes()
}
