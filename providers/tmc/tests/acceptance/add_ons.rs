//! Helm and package repositories.

use interlock_sim::tmc::PACKAGE_NAMESPACE;

use super::*;

const ON_DEFAULT: &str = r#"scope { cluster_group { name = "default" } }"#;

#[test]
fn a_new_label_never_disables_helm() -> Result<()> {
    let config = |team: &str| {
        let meta = format!(r#"meta {{ description = "{team}"; labels = {{ team = "{team}" }} }}"#);
        helm("cluster", &format!("{ON_EDGE}; {meta}")) + &helm("group", ON_DEFAULT)
    };
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Terraform, config("red"))?;
    ws.apply()?;
    assert_eq!(tmc.writes(), ["POST fluxcd/helm"; 2]);
    assert_eq!(attributes(&ws, "helm_feature", "cluster")?["status"], json!({"phase": "Enabled"}));
    assert_eq!(attributes(&ws, "helm_feature", "group")?["status"], json!({"phase": "APPLIED"}));

    tmc.journal().clear();
    ws.config(config("blue"))?;
    said_of(&ws.apply_with(&["-json"])?.warnings(), "cluster", &["TMC keeps the old labels"])?;
    assert_eq!(tmc.writes(), [""; 0]);
    assert_eq!(tmc.object(Kind::Helm, "edge/")?["meta"]["labels"]["team"], "red");
    assert_eq!(attributes(&ws, "helm_feature", "cluster")?["meta"][0]["labels"]["team"], "blue");

    tmc.remove(Kind::Helm, "default/")?;
    assert_eq!(planned(&ws)?, ["group create"]);
    Ok(())
}

#[test]
fn helm_that_someone_else_enabled_gives_the_import_command() -> Result<()> {
    let tmc = Service::start()?;
    tmc.add(Kind::Helm, json!({"fullName": {"clusterGroupName": "default"}}))?;
    let ws = tmc.workspace(Cli::Tofu, helm("h", ON_DEFAULT))?;
    let command = ["already exists", "_helm_feature.<name>' 'cluster_group/default'"];
    said_of(&ws.plan_error()?, "h", &command)?;

    // It is enabled after both plans have looked, and the POST gets a 409 or a 200.
    let hide_from_plans =
        || tmc.fault(route::LIST_HELM, 2, Fault::Reply(Reply::json(200, &json!({}))));
    tmc.configure(|settings| settings.repeated_enabling_conflicts = true);
    hide_from_plans();
    said_of(&ws.apply_error()?, "h", &command)?;
    assert_eq!(ws.state()?.addresses(), [""; 0]);

    tmc.configure(|settings| settings.repeated_enabling_conflicts = false);
    hide_from_plans();
    ws.apply()?;
    let replies = tmc.journal().calls(route::ENABLE_HELM);
    assert_eq!(Vec::from_iter(replies.iter().filter_map(|call| call.status)), [409, 200]);
    ws.expect_no_changes()
}

#[test]
fn a_repository_waits_for_its_namespace_once_and_sends_only_what_changed() -> Result<()> {
    let tmc = Service::start()?;
    tmc.script("edge", Outcome::PackagesPending);
    let before = repository("both", "v1", "") + &repository("paused", "v1", "");
    let ws = tmc.workspace(Cli::Terraform, before)?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    tmc.journal().clear();
    let mut apply = ws.spawn(&["apply", "saved.tfplan"])?;
    // Each of the two asks at most once as it is planned again, and once as it is created.
    apply.wait_until("a repeated poll", || Ok(tmc.journal().count(route::GET_PACKAGES) > 4))?;
    tmc.script("edge", Outcome::Ready);
    apply.wait()?.success()?;
    assert_eq!(attributes(&ws, "package_repository", "both")?["namespace_name"], PACKAGE_NAMESPACE);

    tmc.journal().clear();
    let described = repository("both", "v2", r#"meta { description = "New" }"#);
    ws.config(described + &repository("paused", "v1", "disabled = true"))?;
    ws.apply()?;
    assert_eq!(tmc.writes(), ["POST repositories:setavailability/paused", "PUT repositories/both"]);
    assert_eq!(tmc.journal().count(route::GET_PACKAGES), 0);
    let both = tmc.object(Kind::Repository, "both")?;
    assert_eq!(both["meta"]["description"], "New");
    assert_eq!(both["spec"]["imgpkgBundle"]["image"], "registry.example.com/packages:v2");
    let state = json!([{
        "package_repository_phase": "Reconcile succeeded",
        "disabled": true,
        "managed": false,
        "subscribed": false,
    }]);
    assert_eq!(attributes(&ws, "package_repository", "paused")?["state"], state);

    tmc.edit(Kind::Repository, "paused", |it| it["status"] = json!({}))?;
    assert_eq!(planned(&ws)?, ["paused update"]);
    Ok(())
}

#[test]
fn a_repository_that_cannot_be_disabled_is_in_state_as_tainted() -> Result<()> {
    let tmc = Service::start()?;
    tmc.fault(route::SET_AVAILABILITY, 1, refusal("no disabling"));
    let ws = tmc.workspace(Cli::Tofu, repository("r", "v1", "disabled = true"))?;
    said_of(&ws.apply_error()?, "r", &["no disabling"])?;
    assert!(ws.state()?.is_tainted(&format!("{PROVIDER}_package_repository.r"))?);
    assert_eq!(attributes(&ws, "package_repository", "r")?["disabled"], false);
    ws.apply()?;
    assert_eq!(tmc.object(Kind::Repository, "r")?["status"]["disabled"], true);
    Ok(())
}
