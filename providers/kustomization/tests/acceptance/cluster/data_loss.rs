//! Objects that hold data are replaced only on request, and leave state only on the server's word.

use super::*;

const GROUP: &str = "data-loss.example.com";

/// Defines `Widget` with a field `fixed` under the stock rule, and `engine` under its author's.
fn definition() -> Value {
    let mut definition = widget_definition(GROUP, &[("v1", true)]);
    let rule = json!({"rule": "self == oldSelf", "message": "Pick once, and live with it"});
    let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["properties"]["engine"] =
        json!({"type": "string", "x-kubernetes-validations": [rule]});
    definition
}

/// Forbids a new `data.region` in the ConfigMaps of `namespace`, as an admission webhook would.
fn install_policy(site: &Site) -> Result<()> {
    let version = "admissionregistration.k8s.io/v1";
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]});
    let namespace = json!({"matchLabels": {"kubernetes.io/metadata.name": site.namespace}});
    let expression = "object.?data.region == oldObject.?data.region";
    let policy = json!({"spec": {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": namespace},
        "validations": [{"expression": expression, "message": "Stay put", "reason": "Forbidden"}],
    }});
    let binding = json!({"spec": {"policyName": site.namespace, "validationActions": ["Deny"]}});
    site.create(&new(version, "ValidatingAdmissionPolicy", site.namespace, policy))?;
    site.create(&new(version, "ValidatingAdmissionPolicyBinding", site.namespace, binding))?;
    let canary = config_map("canary", json!({"region": "0"}));
    site.create(&canary)?;
    let mut region = 0;
    poll_until("the policy to hold", || {
        region += 1;
        Ok(site.edit(&canary, "test", json!({"data": {"region": region.to_string()}})).is_err())
    })
}

/// Each object, a change to it, and the field that the plan must name.
fn changes() -> Vec<(Value, Value, &'static str)> {
    let disk = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.io", "volumeHandle": "a"}});
    let class = |name| json!({"metadata": {"annotations": {"volume.beta.kubernetes.io/storage-class": name}}});
    let template = json!({"metadata": {"name": "data"}, "spec": claim("data")["spec"]});
    let policy = json!({"whenDeleted": "Delete"});
    let claims = json!({"spec": {"volumeClaimTemplates": [template], "persistentVolumeClaimRetentionPolicy": policy}});
    let version = format!("{GROUP}/v1");
    vec![
        (claim("modes"), json!({"spec": {"accessModes": ["ReadWriteMany"]}}), "spec.accessModes"),
        (with(&claim("class"), class("gp2")), class("gp3"), "storage-class"),
        (claim("renamed"), json!({"metadata": {"name": "renamed-2"}}), "metadata.name"),
        (
            new("v1", "PersistentVolume", "data-loss", json!({"spec": disk})),
            json!({"spec": {"volumeMode": "Block"}}),
            "volumeMode",
        ),
        (
            widget_definition("scope.example.com", &[("v1", true)]),
            json!({"spec": {"scope": "Cluster"}}),
            "spec.scope",
        ),
        (
            with(&workload("StatefulSet", "database"), claims),
            json!({"spec": {"serviceName": "other"}}),
            "spec.serviceName",
        ),
        (
            widget(&version, "stock", json!({"fixed": "a"})),
            json!({"spec": {"fixed": "b"}}),
            "spec.fixed",
        ),
        (
            widget(&version, "worded", json!({"engine": "a"})),
            json!({"spec": {"engine": "b"}}),
            "Pick once",
        ),
        (
            config_map("policy", json!({"region": "a"})),
            json!({"data": {"region": "b"}}),
            "data.region",
        ),
    ]
}

#[test]
fn data_goes_only_on_request_whatever_the_rule_says() -> Result<()> {
    let site = Site::new("data-loss")?;
    site.create(&definition())?;
    install_policy(&site)?;
    let cases = changes();
    site.declare_all(cases.iter().map(|(old, ..)| old))?;
    site.apply()?;
    let before = site.ws.state()?.strings("kustomization_resource.", "id")?;

    let declare_changes = |arguments| {
        cases.iter().try_for_each(|(old, change, _)| {
            site.declare(old, arguments)?;
            let changed = site.placed(&with(old, change.clone()));
            site.ws.write(format!("{}.json", label(old)), changed.to_string())
        })
    };
    declare_changes("")?;
    let errors = site.ws.plan_error()?;
    for (old, _, field) in &cases {
        expect_about(&errors, &label(old), &["Only replacing", field, "allow_data_loss"])?;
    }

    declare_changes("allow_data_loss = true")?;
    let warnings = site.apply()?.warnings();
    let after = site.ws.state()?.strings("kustomization_resource.", "id")?;
    for (old, _, field) in &cases {
        expect_about(&warnings, &label(old), &["must be replaced", field])?;
        let address = address(&label(old));
        assert_ne!(before[&address], after[&address], "{address}");
    }
    Ok(())
}

#[test]
fn the_cli_cannot_recreate_a_claim_unasked() -> Result<()> {
    let site = Site::new("recreation")?;
    let claim = claim("orders");
    site.declare(&claim, "")?;
    site.apply()?;
    let uid = site.uid(&claim)?;

    site.ws.run(&["taint", &address("orders")])?;
    expect_about(&site.ws.plan_error()?, "orders", &["create it again", "untaint"])?;
    mentions(&site.ws.expect_failure(&["plan", "-refresh=false"])?, &["allow_data_loss"])?;
    site.ws.run(&["untaint", &address("orders")])?;

    site.undeclare("orders")?;
    site.resource("renamed", "manifest = file(\"orders.json\")")?;
    mentions(&site.ws.apply_error()?, &["`moved` block"])?;
    assert_eq!(site.uid(&claim)?, uid);
    Ok(())
}

#[test]
fn a_404_from_anything_but_the_api_server_drops_nothing() -> Result<()> {
    let site = Site::new("not-found")?;
    site.create(&widget_definition("not-found.example.com", &[("v1", true)]))?;
    let objects =
        [config_map("plain", json!({})), widget("not-found.example.com/v1", "gear", json!({}))];
    site.declare_all(&objects)?;
    site.apply()?;

    let relay = site.relay()?;
    let unknown_cluster =
        json!({"kind": "Status", "reason": "NotFound", "details": {"name": "c-1"}});
    let replies = [
        ("/", interlock_sim::Reply::text(404, "404 page not found")),
        ("/", interlock_sim::Reply::text(404, &unknown_cluster.to_string())),
        ("/", interlock_sim::Reply::text(200, "{}")),
        ("/v1", interlock_sim::Reply::text(404, "no route")),
        ("/namespaces/", interlock_sim::Reply::text(404, &unknown_cluster.to_string())),
    ];
    for (routes, reply) in replies {
        relay.spoil(move |request| request.contains(routes).then(|| Fault::Reply(reply.clone())));
        let errors = site.ws.plan_error()?;
        for label in ["plain", "gear"] {
            expect_about(&errors, label, &["Cannot read"])?;
        }
    }
    Ok(())
}

#[test]
fn an_update_whose_definition_was_deleted_fails_at_once() -> Result<()> {
    let site = Site::new("undefined")?;
    let definition = widget_definition("undefined.example.com", &[("v1", true)]);
    let gear = |size: u8| widget("undefined.example.com/v1", "gear", json!({"size": size}));
    site.create(&definition)?;
    site.declare(&gear(1), "")?;
    site.apply()?;
    // A wait for the kind would outlast the harness's deadline.
    site.declare(&gear(2), "timeouts { update = \"1h\" }")?;
    site.ws.run(&["plan", "-out=saved"])?;
    site.plane.api().delete(&site.path(&definition))?;
    poll_until("the definition to go", || Ok(!site.exists(&definition)?))?;
    let error = site.ws.expect_failure(&["apply", "saved"])?;
    mentions(&error, &["undefined.example.com/Widget/undefined/gear", "no longer exists"])
}
