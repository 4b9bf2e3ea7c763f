//! Objects that others hold, and moving objects into and out of a stack.

use super::*;

both_clis!(objects_move_from_resources_to_a_stack_and_on_to_another_with_their_uids);

fn objects_move_from_resources_to_a_stack_and_on_to_another_with_their_uids(
    cli: Cli,
) -> Result<()> {
    let site = Site::on(
        shared_plane()?,
        cli,
        if cli == Cli::Tofu { "stack-move-tofu" } else { "stack-move" },
    )?;
    let (volume, web) = (claim("volume"), workload("Deployment", "web"));
    site.declare_all([&volume, &with(&web, json!({"spec": {"minReadySeconds": 5}}))])?;
    site.apply()?;
    let uids = || anyhow::Ok([site.live_uid(&volume)?, site.live_uid(&web)?]);
    let before = uids()?;

    site.stack("a", &[&volume, &web], "")?;
    mentions(&site.ws.plan_error()?, &["held by a kustomization_resource", "`adopt`"])?;
    site.stack("a", &[&volume, &web], r#"adopt = ["*"]"#)?;
    mentions(&site.ws.plan_error()?, &["declared twice"])?;
    site.undeclare("web")?;
    mentions(&site.ws.plan_error()?, &["`removed` block"])?;
    for label in ["volume", "web"] {
        let removed = format!("from = {}; lifecycle {{ destroy = false }}", address(label));
        site.ws.write(format!("{label}.tf"), block("removed", &removed))?;
    }
    site.ws.apply()?;
    site.ws.expect_no_changes()?;
    assert_eq!(
        (uids()?, &site.live(&web)?["spec"]["minReadySeconds"]),
        (before.clone(), &Value::Null)
    );

    let id = format!("[{:?}]", site.id(&volume));
    site.stack("a", &[&web], &format!("keep = {id}"))?;
    site.stack("b", &[&volume], r#"adopt = ["*"]"#)?;
    mentions(&site.ws.plan_error()?, &["held by another stack"])?;
    // The two stacks may be applied in either order.
    site.stack("b", &[&volume], &format!("adopt = {id}; depends_on = [{STACK}]"))?;
    site.apply()?;
    site.stack("a", &[&web, &volume], &format!("adopt = {id}"))?;
    site.stack_of("b", &format!("manifests = {{}}; keep = {id}; depends_on = [{STACK}]"))?;
    site.apply()?;
    site.ws.expect_no_changes()?;
    assert_eq!(uids()?, before);
    assert_eq!(
        site.live(&volume)?["metadata"]["labels"][PART_OF],
        site.ws.state()?.string(STACK, "id")?
    );

    site.declare(&web, "")?;
    mentions(&site.ws.plan_error()?, &["already exists"])
}

#[test]
fn another_state_must_import_a_stack() -> Result<()> {
    let site = Site::new("stack-import")?;
    let login = secret("login", json!({"password": "fake-password"}));
    let web = workload("Deployment", "web");
    site.stack("a", &[&web, &login], "")?;
    site.apply()?;

    let mut ws = interlock_services::workspace(Cli::Terraform, &[PROVIDER])?;
    ws.env("KUBECONFIG_PATH", site.plane.kubeconfig());
    let rival = Site { ws, plane: site.plane.clone(), namespace: site.namespace };
    let relay = rival.relay()?;
    rival.stack("a", &[&web, &login], "")?;
    mentions(&rival.ws.plan_error()?, &["already exists", "'stack-import/a'"])?;
    assert!(rival.ws.import(STACK, "stack-import/none").is_err());
    rival.ws.import(STACK, "stack-import/a")?;
    assert_eq!(
        rival.ws.state()?.attributes(STACK)?["objects"],
        site.ws.state()?.attributes(STACK)?["objects"]
    );
    rival.apply()?;
    assert_eq!(written(&relay), ["kustomization-stack-a"]);
    rival.ws.expect_no_changes()?;

    site.ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert!(site.exists(&web)? && site.exists(&inventory("a"))?);
    Ok(())
}

#[test]
fn what_others_hold_is_not_deleted_even_with_its_namespace_or_kind() -> Result<()> {
    let site = Site::new("stack-others")?;
    let definition = widget_definition("stack-others.example.com", &[("v1", true)]);
    let namespace = |name| new("v1", "Namespace", name, json!({}));
    let (shared, own) = (namespace("stack-others-shared"), namespace("stack-others-own"));
    let (taken, helms) = (
        settings("taken", "1"),
        json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "x"}}}),
    );
    let released = with(&settings("released", "1"), helms.clone());
    site.create(&released)?;
    site.stack("a", &[&settings("released", "2")], r#"adopt = ["*"]"#)?;
    mentions(&site.ws.plan_error()?, &["held by Helm"])?;

    // The inventory is in a namespace of the stack itself.
    site.stack("a", &[&definition, &shared, &own, &taken], "")?;
    site.ws.write(
        "a.tf",
        site.ws.read("a.tf")?.replace(r#""stack-others""#, r#""stack-others-own""#),
    )?;
    site.apply()?;
    site.edit(&taken, "helm", helms.clone())?;
    let gear = with(&widget("stack-others.example.com/v1", "gear", json!({})), helms);
    poll_until("the kind", || Ok(site.create(&gear).is_ok()))?;
    site.plane.kubectl(&[
        "create",
        "configmap",
        "theirs",
        "--save-config",
        "-n",
        "stack-others-shared",
    ])?;

    let warnings = site.ws.run(&["destroy", "-auto-approve", "-json"])?.warnings();
    mentions(
        &warnings,
        &["Helm has marked it", "also delete Widget gear", "also delete ConfigMap theirs"],
    )?;
    assert!(
        site.exists(&taken)?
            && site.exists(&gear)?
            && site.exists(&shared)?
            && !site.exists(&own)?
    );
    Ok(())
}
