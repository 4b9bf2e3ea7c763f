//! A stack's life: order, plans, drift, replacement and pruning.

use super::*;

both_clis!(a_stack_is_applied_in_order_changed_pruned_and_destroyed_in_reverse);

fn a_stack_is_applied_in_order_changed_pruned_and_destroyed_in_reverse(cli: Cli) -> Result<()> {
    let namespace = if cli == Cli::Tofu { "stack-life-tofu" } else { "stack-life" };
    let site = Site::on(shared_plane()?, cli, namespace)?;
    let relay = site.relay()?;
    let group = format!("{namespace}.example.com");
    let mut definition = widget_definition(&group, &[("v1", true)]);
    let gear = widget(&format!("{group}/v1"), "gear", json!({}));
    let (web, old, hook) =
        (workload("Deployment", "web"), settings("old", "1"), dead_webhook(namespace)?);
    let login = secret("login", json!({"user": "fake-user", "password": "fake-password-1"}));
    site.stack("a", &[&hook, &gear, &web, &old, &login, &definition], "")?;
    omits(&site.shown_plan()?, &["fake-", "openAPIV3Schema"]);
    site.apply()?;
    let mut order = written(&relay);
    order.dedup();
    order[2..4].sort();
    assert_eq!(
        order,
        ["configmaps", &format!("widgets.{group}"), "login", "old", "web", "gear", namespace]
    );
    site.ws.expect_no_changes()?;
    let set = site.ws.state()?.string(STACK, "id")?;
    let members =
        ["get", "configmaps,secrets", "-n", namespace, "-oname", &format!("-l{PART_OF}={set}")];
    assert_eq!(site.plane.kubectl(&members)?.stdout, "configmap/old\nsecret/login\n");
    assert_eq!(site.live(&inventory("a"))?["metadata"]["labels"]["applyset.kubernetes.io/id"], set);

    // The object needs a field that its CRD gains in the same apply.
    let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["size"] = json!({"type": "integer"});
    let (gear, web) = (with(&gear, json!({"size": 3})), with_image(&web, "web:2"));
    let login = with(&login, json!({"stringData": {"password": "fake-password-2"}}));
    site.stack("a", &[&hook, &gear, &web, &login, &definition], "")?;
    let plan = site.shown_plan()?;
    let rotation =
        r#"password = "(hidden secret value, version 1)" -> "(hidden secret value, version 2)""#;
    mentions(&plan, &[r#""web:1" -> "web:2""#, rotation, "defines v1;", &site.id(&old)])?;
    omits(&plan, &["fake-", "openAPIV3Schema", "matchLabels", "user "]);
    site.apply()?;
    site.ws.expect_no_changes()?;
    assert_eq!(site.live(&gear)?["size"], 3);
    assert!(!site.exists(&old)? && site.recorded()?.len() == 5);
    let state = site.ws.read("terraform.tfstate")?;
    omits(&state, &["fake-", "ZmFrZS1"]);
    assert_eq!(site.ws.state()?.attributes(STACK)?["planned_build"], Value::Null);

    relay.take();
    site.ws.destroy()?;
    let reverse =
        [namespace, "gear", "web", "login", &format!("widgets.{group}"), "kustomization-stack-a"];
    assert_eq!(written(&relay), reverse);
    assert!(!site.exists(&definition)? && !site.exists(&web)?);
    Ok(())
}

#[test]
fn drift_in_declared_fields_is_repaired_and_nothing_else_is_drift() -> Result<()> {
    let site = Site::new("stack-drift")?;
    let respelled = json!({"name": "web", "image": "web:1", "args": ["-v"], "ports": [{"containerPort": 80}], "resources": {"requests": {"cpu": 0.5}}});
    let web = with(
        &workload("Deployment", "web"),
        json!({"spec": {"template": {"spec": {"containers": [respelled]}}}}),
    );
    let (plain, gone, unlabelled) =
        (settings("plain", "e\u{301}"), settings("gone", "1"), settings("unlabelled", "1"));
    let login = secret("login", json!({"password": "fake-password"}));
    let mut random = fastrand::Rng::with_seed(17);
    let noise = settings("noise", &String::from_iter((0..500_000).map(|_| random.alphanumeric())));
    let ignored = r#"ignore_fields = { "apps/Deployment/*/*" = ["spec.replicas"] }"#;
    site.stack("a", &[&web, &plain, &gone, &unlabelled, &login, &noise], ignored)?;
    site.apply()?;
    site.edit(&web, "autoscaler", json!({"spec": {"replicas": 7, "minReadySeconds": 3}}))?;
    site.edit(&plain, "operator", json!({"data": {"theirs": "1"}}))?;
    site.ws.expect_no_changes()?;

    let mut containers = site.live(&web)?["spec"]["template"]["spec"]["containers"].take();
    containers[0]["args"] = json!(["-v", "-x"]);
    site.edit(
        &web,
        "operator",
        json!({"spec": {"template": {"spec": {"containers": containers}}}}),
    )?;
    site.edit(&plain, "operator", json!({"data": {"key": null}}))?;
    site.edit(&login, "operator", json!({"stringData": {"password": "fake-other"}}))?;
    site.edit(&unlabelled, "operator", json!({"metadata": {"labels": null}}))?;
    site.plane.api().delete(&site.path(&gone))?;
    let plan = site.shown_plan()?;
    mentions(
        &plan,
        &["containers[web].args", "data.key", "data.password", PART_OF, &site.id(&gone)],
    )?;
    omits(&plan, &["fake-", "spec.replicas"]);
    site.apply()?;
    site.ws.expect_no_changes()?;
    let spec = &site.live(&web)?["spec"];
    assert_eq!(
        (&spec["replicas"], &spec["template"]["spec"]["containers"][0]["args"]),
        (&json!(7), &json!(["-v"]))
    );
    assert_eq!(site.live(&plain)?["data"], json!({"key": "e\u{301}", "theirs": "1"}));
    assert_eq!(site.live(&login)?["data"]["password"], "ZmFrZS1wYXNzd29yZA==");

    // This object is too large to carry its manifest.
    site.edit(&noise, "operator", json!({"data": {"key": "short"}}))?;
    site.plane.api().delete(&site.path(&inventory("a")))?;
    site.apply()?;
    assert_eq!(site.live(&noise)?["data"], noise["data"]);
    assert!(site.exists(&inventory("a"))?);
    site.ws.expect_no_changes()
}

#[test]
fn data_is_replaced_or_pruned_only_when_allowed_and_kept_objects_stay() -> Result<()> {
    let site = Site::new("stack-data")?;
    let (task, volume, listed) = (job("task"), claim("volume"), claim("listed"));
    let marked = with(
        &claim("marked"),
        json!({"metadata": {"annotations": {"interlock.terraform/keep": "true"}}}),
    );
    site.stack("a", &[&task, &volume, &listed, &marked], "")?;
    site.apply()?;
    let uids = [site.live_uid(&task)?, site.live_uid(&volume)?];

    let other_mode = with(&volume, json!({"spec": {"accessModes": ["ReadOnlyMany"]}}));
    site.stack("a", &[&task, &other_mode, &listed, &marked], "")?;
    mentions(&site.ws.plan_error()?, &[&site.id(&volume), "objects.yaml:3", "allow_data_loss"])?;
    site.stack("a", &[&task], "")?;
    let refusal = site.ws.plan_error()?;
    mentions(&refusal, &["would delete data", &site.id(&volume), &site.id(&listed)])?;
    omits(&refusal, &[&site.id(&marked)]);
    site.stack("a", &[&task, &volume, &listed, &marked], "")?;
    mentions(
        &site.ws.expect_failure(&["plan", &format!("-replace={STACK}")])?,
        &["destroy Stack", &site.id(&volume)],
    )?;
    site.ws.write("a.tf", site.ws.read("a.tf")?.replacen(r#"name = "a""#, r#"name = "b""#, 1))?;
    mentions(&site.ws.plan_error()?, &["destroy Stack", &site.id(&volume)])?;

    let task = with_image(&task, "web:2");
    site.stack("a", &[&task, &volume], &format!("keep = [{:?}]", site.id(&listed)))?;
    mentions(
        &site.ws.plan()?.warnings,
        &["must be replaced", "spec.template", "stay in the cluster"],
    )?;
    site.apply()?;
    assert!(site.live_uid(&task)? != uids[0] && site.live_uid(&volume)? == uids[1]);

    site.stack("a", &[&task, &other_mode], "allow_data_loss = true")?;
    site.apply()?;
    assert_ne!(site.live_uid(&volume)?, uids[1]);
    site.stack("a", &[&task], "allow_data_loss = true")?;
    site.apply()?;
    assert!(!site.exists(&volume)?);

    site.ws.write("a.tf", site.ws.read("a.tf")?.replacen(r#"name = "a""#, r#"name = "b""#, 1))?;
    site.apply()?;
    assert!(site.exists(&task)? && site.exists(&inventory("b"))? && !site.exists(&inventory("a"))?);
    site.ws.destroy()?;
    for kept in [&listed, &marked] {
        assert_eq!(site.live(kept)?["metadata"]["labels"], Value::Null);
    }
    Ok(())
}

#[test]
fn a_refresh_lists_each_kind_and_falls_back_to_gets() -> Result<()> {
    let site = Site::new("stack-calls")?;
    let relay = site.relay()?;
    let objects = Vec::from_iter((0..260).map(|n| settings(&format!("c{n}"), "1")));
    site.stack("a", &Vec::from_iter(&objects), "")?;
    site.apply()?;
    relay.take();
    site.ws.expect_no_changes()?;
    let calls = relay.take();
    assert_eq!(calls.iter().filter(|call| call.contains("labelSelector")).count(), 2);
    assert_eq!(calls.len(), 4, "{calls:?}");

    relay.spoil(|request| request.contains("labelSelector").then(|| refuse(403)));
    site.edit(&objects[7], "operator", json!({"data": {"key": "2"}}))?;
    site.apply()?;
    assert_eq!(written(&relay), ["c7"]);
    Ok(())
}
