//! Plans that a dry run cannot check, and that must not fail for it.

use super::*;

fn pod(name: &str, class: &str) -> Value {
    new(
        "v1",
        "Pod",
        name,
        json!({"spec": with(&pod_spec("web:1"), json!({"priorityClassName": class}))}),
    )
}

#[test]
fn read_only_credentials_plan_changes_and_warn_once() -> Result<()> {
    let site = Site::new("read-only")?;
    site.declare(&config_map("patched", json!({"a": "1"})), "")?;
    site.declare(&config_map("applied", json!({"a": "1"})), "server_side_apply = true")?;
    site.apply()?;
    for arguments in [
        "serviceaccount viewer",
        "role viewer --verb=get,list,watch --resource=configmaps",
        "rolebinding viewer --role=viewer --serviceaccount=read-only:viewer",
    ] {
        let arguments = format!("create --namespace=read-only {arguments}");
        site.plane.kubectl(&Vec::from_iter(arguments.split(' ')))?;
    }
    let token = site.plane.kubectl(&["create", "token", "viewer", "--namespace=read-only"])?.stdout;
    let path = json!(site.plane.kubeconfig());
    site.provider(&format!("kubeconfig_path = {path}; token = {:?}", token.trim()))?;

    site.declare(&config_map("patched", json!({"a": "2"})), "")?;
    site.declare(&config_map("applied", json!({"a": "2"})), "server_side_apply = true")?;
    site.declare(&config_map("new", json!({})), "")?;
    let plan = site.ws.plan()?;
    assert_eq!(planned(&plan, "update"), ["applied", "patched"]);
    assert_eq!(planned(&plan, "create"), ["new"]);
    mentions(&plan.warnings, &["unchecked"])?;
    assert_eq!(plan.warnings.lines().count(), 1, "{}", plan.warnings);
    expect_about(&site.ws.apply_error()?, "patched", &["403", "viewer"])
}

#[test]
fn a_change_that_the_same_run_makes_valid_is_applied() -> Result<()> {
    let site = Site::new("same-run")?;
    let definition = |tiers: Value| {
        let mut definition = widget_definition("same-run.example.com", &[("v1", true)]);
        let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        schema["properties"]["spec"]["properties"] =
            json!({"tier": {"type": "string", "enum": tiers}, "size": {"type": "integer"}});
        definition
    };
    let cache = |name, spec| widget("same-run.example.com/v1", name, spec);
    let after_definition = format!("depends_on = [{}]", address("widgets-same-run-example-com"));
    site.declare(&definition(json!(["small"])), "")?;
    site.declare(&cache("grown", json!({"tier": "small"})), &after_definition)?;
    site.apply()?;
    let uid = site.uid(&cache("grown", json!({})))?;

    site.declare(&definition(json!(["small", "large"])), "")?;
    site.declare(&cache("grown", json!({"tier": "large"})), &after_definition)?;
    site.declare(&cache("unordered", json!({"tier": "large"})), "")?;
    site.declare(
        &new("scheduling.k8s.io/v1", "PriorityClass", "same-run", json!({"value": 5})),
        "",
    )?;
    site.declare(&pod("urgent", "same-run"), "")?;
    let invalid = [
        (cache("unlisted", json!({"tier": "huge"})), "spec.tier"),
        (cache("mistyped", json!({"size": "big"})), "spec.size"),
        (pod("classless", "nobody-makes-this"), "nobody-makes-this"),
    ];
    for (object, _) in &invalid {
        site.declare(object, &after_definition)?;
    }
    let errors = site.ws.plan_error()?;
    assert_eq!(errors.lines().count(), invalid.len(), "{errors}");
    for (object, complaint) in &invalid {
        expect_about(&errors, &label(object), &[complaint])?;
        site.undeclare(&label(object))?;
    }

    site.apply()?;
    assert_eq!(site.uid(&cache("grown", json!({})))?, uid);
    for name in ["grown", "unordered"] {
        assert_eq!(site.live(&cache(name, json!({})))?["spec"]["tier"], "large");
    }
    assert_eq!(site.live(&pod("urgent", ""))?["spec"]["priority"], 5);
    Ok(())
}
