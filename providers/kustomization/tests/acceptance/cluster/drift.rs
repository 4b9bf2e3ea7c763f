//! Live changes to declared fields.

use super::*;

#[test]
fn drift_is_warned_of_repaired_or_ignored() -> Result<()> {
    let site = Site::new("drift")?;
    let image = "spec.template.spec.containers[web].image";
    let ignoring = format!("on_drift = \"repair\"; ignore_fields = [\"spec.replicas\", {image:?}]");
    let cases = [
        ("edited", "kubectl-edit", ""),
        ("scaled", "autoscaler", ""),
        ("unheeded", "kubectl", "on_drift = \"ignore\""),
        ("repaired", "autoscaler", "on_drift = \"repair\""),
        ("reclaimed", "autoscaler", "on_drift = \"repair\"; server_side_apply = true"),
        ("excused", "kubectl-edit", &ignoring),
    ];
    let deployment = |name| workload("Deployment", name);
    for (name, _, arguments) in cases {
        site.declare(&deployment(name), arguments)?;
    }
    // The server spells these otherwise, which is no drift.
    let container =
        json!({"name": "web", "image": "web:1", "env": [], "resources": {"limits": {"cpu": 0.5}}});
    let template =
        json!({"spec": {"template": {"spec": {"containers": [container]}}}, "status": {}});
    let mut respelled = with(&deployment("respelled"), template);
    respelled["metadata"]["creationTimestamp"] = Value::Null;
    site.declare(&respelled, "on_drift = \"repair\"")?;
    let mut hook = dead_webhook("drift-hook")?;
    hook["webhooks"][0]["clientConfig"]["caBundle"] = "Cg==".into();
    let bundle = "on_drift = \"repair\"; ignore_fields = [\"webhooks[*].clientConfig.caBundle\"]";
    site.declare(&hook, bundle)?;
    site.apply()?;

    for (name, manager, _) in cases {
        site.edit(&deployment(name), manager, json!({"spec": {"replicas": 7}}))?;
    }
    let edit = [
        "set",
        "image",
        "--namespace=drift",
        "deployment/edited",
        "deployment/excused",
        "web=web:9",
    ];
    site.plane.kubectl(&edit)?;
    site.edit(&respelled, "kubectl-label", json!({"metadata": {"labels": {"undeclared": "yes"}}}))?;
    let mut injected = site.live(&hook)?["webhooks"].take();
    injected[0]["clientConfig"]["caBundle"] = "YQ==".into();
    site.edit(&hook, "injector", json!({"webhooks": injected}))?;

    let plan = site.ws.plan()?;
    assert_eq!(planned(&plan, "update"), ["reclaimed", "repaired"]);
    expect_about(&plan.warnings, "edited", &["spec.replicas", "kubectl-edit", image])?;
    assert_eq!(plan.warnings.lines().count(), 1, "{}", plan.warnings);
    mentions(&site.ws.run(&["plan"])?.text(), &[r#""spec.replicas" = "(changed)""#])?;

    let labels = json!({"metadata": {"labels": {"release": "2"}}});
    site.declare(&with(&deployment("excused"), labels.clone()), &ignoring)?;
    site.declare(&with(&deployment("edited"), labels.clone()), "")?;
    site.declare(&with(&hook, labels), bundle)?;
    site.apply()?;
    for ((name, ..), replicas) in cases.into_iter().zip([2, 7, 7, 2, 2, 7]) {
        assert_eq!(site.live(&deployment(name))?["spec"]["replicas"], replicas, "{name}");
    }
    let excused = site.live(&deployment("excused"))?;
    assert_eq!(excused["spec"]["template"]["spec"]["containers"][0]["image"], "web:9");
    assert_eq!(excused["metadata"]["labels"]["release"], "2");
    assert_eq!(site.live(&hook)?["webhooks"], injected);
    let plan = site.ws.plan()?;
    assert_eq!((plan.actions(), plan.warnings.as_str()), (vec![], ""));
    Ok(())
}

#[test]
fn a_refresh_follows_the_annotation_and_survives_its_loss() -> Result<()> {
    let mut site = Site::new("refresh")?;
    site.ws.write(
        "config",
        with(&site.kubeconfig()?, json!({"current-context": "other"})).to_string(),
    )?;
    site.ws.env("KUBECONFIG_PATH", "config").env("KUBECONFIG_CONTEXT", "loopback");
    let maps = ["reapplied", "replaced", "damaged"].map(|name| config_map(name, json!({"a": "1"})));
    let ([reapplied, replaced, damaged], owner) = (&maps, job("owner"));
    site.declare_all(maps.iter().chain([&owner]))?;
    site.apply()?;

    let theirs = with(reapplied, json!({"data": {"a": "2", "b": "3"}}));
    site.ws.write("theirs.json", site.placed(&theirs).to_string())?;
    site.plane.kubectl(&["apply", "-f", &site.ws.path("theirs.json").to_string_lossy()])?;
    site.plane.api().call("PUT", &site.path(replaced), &site.placed(replaced))?;
    let annotations = json!({LAST_APPLIED: "{", GZIP: "not base64"});
    site.edit(damaged, "operator", json!({"metadata": {"annotations": annotations}}))?;
    let reference =
        json!({"apiVersion": "batch/v1", "kind": "Job", "name": "owner", "uid": site.uid(&owner)?});
    let dependent =
        new("v1", "ConfigMap", "dependent", json!({"metadata": {"ownerReferences": [reference]}}));
    site.create(&dependent)?;
    site.undeclare("owner")?;

    mentions(&site.apply()?.stdout, &["0 added, 1 changed, 1 destroyed"])?;
    assert_eq!(site.live(reapplied)?["data"], reapplied["data"]);
    site.uid(replaced)?;
    poll_until("what the Job owned to go", || Ok(!site.exists(&dependent)?))
}
