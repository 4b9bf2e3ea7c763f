//! Workspaces and namespaces.

use interlock_sim::tmc::{CREATOR_LABEL, FAILURE_MESSAGE};

use super::*;

fn workspace_of(tmc: &Service, namespace: &str) -> Result<Value> {
    Ok(tmc.object(Kind::Namespace, namespace)?["spec"]["workspaceName"].take())
}

#[test]
fn no_edit_of_the_spec_replaces_a_namespace() -> Result<()> {
    let in_shop = format!("spec {{ workspace_name = {PROVIDER}_workspace.shop.name }}");
    let shop = resource("workspace", "shop", "");
    let before = [
        namespace("bare", ""),
        namespace("spelt", ""),
        namespace("strayed", ""),
        namespace("joins", ""),
        namespace("unknown", ""),
        namespace("leaves", &in_shop),
        namespace("attaches", ""),
        namespace("detaches", "spec { attach = true }"),
    ];
    let (tmc, ws) = applied(Cli::Terraform, before.concat() + &shop)?;
    assert_eq!(workspace_of(&tmc, "bare")?, "default");
    tmc.edit(Kind::Namespace, "strayed", |it| it["spec"]["workspaceName"] = "shop".into())?;

    let after = [
        namespace("bare", ""),
        namespace("spelt", r#"spec { workspace_name = "default" }"#),
        namespace("strayed", ""),
        namespace("joins", &in_shop.replace(" }", "; attach = true }")),
        namespace("unknown", "spec { workspace_name = terraform_data.later.output }"),
        namespace("leaves", ""),
        namespace("attaches", "spec { attach = true }"),
        namespace("detaches", ""),
    ];
    ws.config(after.concat() + &shop + r#"resource "terraform_data" "later" { input = "shop" }"#)?;
    let updated = ["attaches", "detaches", "joins", "leaves", "strayed", "unknown"];
    let mut expected = Vec::from(updated.map(|name| format!("{name} update")));
    expected.push("later create".to_owned());
    expected.sort();
    assert_eq!(planned(&ws)?, expected);

    ws.run(&["plan", "-out=saved.tfplan"])?;
    tmc.journal().clear();
    ws.run(&["apply", "saved.tfplan"])?;
    let moved = ["joins", "leaves", "strayed", "unknown"];
    assert_eq!(tmc.writes(), moved.map(|name| format!("PUT namespaces/{name}")));
    assert_eq!(tmc.journal().count(route::API), 2 * moved.len());
    for (name, workspace) in moved.into_iter().zip(["shop", "default", "default", "shop"]) {
        assert_eq!(tmc.object(Kind::Namespace, name)?["spec"], json!({"workspaceName": workspace}));
    }
    assert_eq!(attributes(&ws, "namespace", "attaches")?["spec"][0]["attach"], true);
    ws.expect_no_changes()
}

#[test]
fn an_update_sends_annotations_keeps_unknown_fields_and_retries_conflicts() -> Result<()> {
    let config = |meta: &str| {
        let meta = format!("meta {{ {meta} }}");
        namespace("n", &meta) + &resource("workspace", "w", &meta) + &repository("r", "v1", &meta)
    };
    let (tmc, ws) = applied(Cli::Tofu, config(r#"labels = { old = "1" }"#))?;
    tmc.edit(Kind::Namespace, "n", |it| it["spec"]["novelty"] = true.into())?;
    tmc.configure(|settings| settings.conflicts = 2);
    ws.config(config(r#"labels = { new = "2" }; annotations = { note = "3" }"#))?;
    ws.apply()?;
    assert_eq!(tmc.writes().len(), 3 + 2);
    for (kind, name) in [(Kind::Namespace, "n"), (Kind::Workspace, "w"), (Kind::Repository, "r")] {
        let meta = &tmc.object(kind, name)?["meta"];
        assert_eq!(meta["labels"], json!({"new": "2", CREATOR_LABEL: "operator"}));
        assert_eq!(meta["annotations"]["note"], "3");
    }
    assert_eq!(tmc.object(Kind::Namespace, "n")?["spec"]["novelty"], true);
    ws.expect_no_changes()
}

#[test]
fn a_namespace_is_never_tainted_and_a_failed_one_is_a_warning() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Terraform, namespace("apps", "spec { attach = true }"))?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    tmc.script("apps", Outcome::Error);
    tmc.fault(route::CREATE_NAMESPACE, 1, Fault::LoseReply);
    let down = Fault::Reply(Reply::status(503).header("Retry-After", "3600"));
    tmc.fault(route::GET_NAMESPACE, ALWAYS, down);
    mentions(&ws.expect_failure(&["apply", "saved.tfplan"])?, &["unknown"])?;
    assert_eq!(ws.state()?.addresses(), [""; 0]);
    let made = tmc.object(Kind::Namespace, "apps")?;

    tmc.clear_faults();
    tmc.clock().advance(1);
    mentions(&ws.apply_with(&["-json"])?.warnings(), &["Resumed an earlier run"])?;
    assert_eq!(attributes(&ws, "namespace", "apps")?["id"], made["meta"]["uid"]);
    assert_eq!(tmc.journal().count("DELETE /**"), 0);
    let plan = ws.plan()?;
    assert_eq!(plan.actions(), []);
    said_of(&plan.warnings, "apps", &["phase ERROR", FAILURE_MESSAGE])
}

#[test]
fn first_writes_outlast_a_new_namespace_and_a_workspace_outlasts_its_last() -> Result<()> {
    let tmc = Service::start()?;
    tmc.script("apps", Outcome::NeverReady);
    tmc.configure(|settings| settings.namespace_delete_time = Duration::from_secs(100));
    let name = format!("{PROVIDER}_namespace.apps.name");
    let secret =
        format!(r#"namespace_name = {name}; {ON_EDGE}; spec {{ opaque = {{ k = "v" }} }}"#);
    let scope = format!(r#"namespace {{ name = {name}; cluster_name = "edge" }}"#);
    let config = [
        resource("workspace", "shop", ""),
        namespace("apps", &format!("spec {{ workspace_name = {PROVIDER}_workspace.shop.name }}")),
        resource("kubernetes_secret", "s", &secret),
        policy("p", &scope, &binding("edit", &["ada"])),
    ];
    let ws = tmc.workspace(Cli::Tofu, config.concat())?;
    let was_refused = |route: &str, status: u16| {
        tmc.journal().calls(route).iter().any(|call| call.status == Some(status))
    };
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("both 404s", || {
        Ok(was_refused(route::CREATE_SECRET, 404) && was_refused("GET /**/namespaces:iam/*", 404))
    })?;
    tmc.script("apps", Outcome::Ready);
    apply.wait()?.success()?;
    assert_eq!(attributes(&ws, "namespace", "apps")?["status"]["phase"], "CREATING");
    assert_eq!(tmc.names(Kind::Secret), ["s"]);
    assert_eq!(tmc.grants("namespace/edge/apps"), [FOREIGN_GRANT, "edit USER ada"]);

    let mut destroy = ws.spawn_apply(&["-destroy"])?;
    destroy.wait_until("a refusal", || Ok(was_refused(route::DELETE_WORKSPACE, 400)))?;
    tmc.clock().advance(100);
    destroy.wait()?.success()?;
    assert_eq!(tmc.names(Kind::Workspace), ["default"]);
    Ok(())
}
