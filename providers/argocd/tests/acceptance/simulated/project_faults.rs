//! Projects, when calls fail or the server is not ready for them.

use interlock_sim::argocd::Application;

use super::*;

fn described(text: &str) -> String {
    project("app", &format!(r#"description = "{text}""#))
}

#[test]
fn a_lost_reply_to_any_write_is_survived() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, described("first"))?;
    let writes = [route::CREATE_PROJECT, route::UPDATE_PROJECT, route::DELETE_PROJECT];
    let lost = writes.map(|route| sim.fault(route, 1, Fault::LoseReply));
    ws.apply()?;
    assert!(!ws.state()?.is_tainted("argocd_project.p")?);
    ws.config(described("second"))?;
    ws.apply()?;
    assert_eq!(sim.project("app").context("no project")?["spec"]["description"], "second");
    ws.destroy()?;
    assert_eq!(sim.project("app"), None);
    assert_eq!(lost.map(|fault| fault.hits()), [1; 3]);
    Ok(())
}

#[test]
fn a_duplicate_or_bad_input_is_not_retried() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, described("first"))?;
    ws.config(described("second"))?;
    for (status, code, message) in
        [(409, 6, "role 'ci' already exists"), (500, 2, "cannot parse schedule 'x'")]
    {
        sim.journal().clear();
        sim.fault(route::UPDATE_PROJECT, 1, error(status, code, message));
        mentions(&ws.apply_error()?, &["PUT /api/v1/projects/app", &status.to_string(), message])?;
        assert_eq!(sim.journal().count(route::UPDATE_PROJECT), 1);
    }
    Ok(())
}

#[test]
fn create_waits_for_a_terminating_namesake() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, project("app", ""))?;
    sim.create_project(json!({"metadata": {"name": "app", "finalizers": ["a/b"]}, "spec": {}}))?;
    sim.delete_project("app")?;
    let old = sim.project("app").context("the finalizer did not hold")?;

    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("a second look", || Ok(sim.journal().count(route::GET_PROJECT) >= 2))?;
    sim.edit_project("app", |project| project["metadata"]["finalizers"] = json!([]))?;
    apply.wait()?.success()?;
    let new = sim.project("app").context("the dying project was adopted")?;
    assert_ne!(new["metadata"]["uid"], old["metadata"]["uid"]);
    Ok(())
}

#[test]
fn destroy_waits_for_applications_to_go() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, project("app", ""))?;
    sim.add_application("leaving", Application { project: "app".into(), ..Application::default() });
    let mut destroy = ws.spawn_apply(&["-destroy"])?;
    destroy.wait_until("a second try", || Ok(sim.journal().count(route::DELETE_PROJECT) >= 2))?;
    sim.remove_application("leaving")?;
    destroy.wait()?.success()?;
    assert_eq!(sim.project("app"), None);
    Ok(())
}

fn window(more: &str) -> String {
    let times = r#"kind = "allow"; schedule = "0 1 * * *"; duration = "1h"; clusters = ["*"]"#;
    format!("sync_window {{ {times}; {more} }}")
}

#[test]
fn a_field_that_an_old_server_would_drop_is_refused() -> Result<()> {
    let named = r#"cluster_resource_whitelist { kind = "Namespace"; name = "web" }"#;
    let (sim, ws) = simulated(Cli::Tofu, "")?;
    let both = window("use_and_operator = true");
    for (version, spec, phrases) in [
        ("v3.2.1+abc1234", named, ["needs Argo CD 3.3", "server is 3.2"]),
        ("v2.14.9", &both, ["use_and_operator` needs Argo CD 3.0", "server is 2.14"]),
        ("unknown", &both, ["use_and_operator", "does not give its version"]),
    ] {
        sim.configure(|settings| settings.version = version.into());
        ws.config(project("app", spec))?;
        mentions(&ws.plan_error()?, &phrases)?;
    }

    // A server that cannot be asked fails no plan, so the apply asks again.
    sim.configure(|settings| settings.version = "v2.14.9".into());
    sim.fault("GET /api/version", 2, Fault::Reply(Reply::text(404, "not installed yet")));
    ws.run(&["plan", "-out=saved.tfplan"])?;
    mentions(&ws.expect_failure(&["apply", "saved.tfplan"])?, &["use_and_operator"])?;
    assert_eq!(sim.project("app"), None);
    Ok(())
}

#[test]
fn a_zone_that_the_server_lacks_fails_the_apply() -> Result<()> {
    // The simulator knows no zone outside the usual areas.
    let (_sim, ws) = simulated(Cli::Terraform, project("app", &window(r#"timezone = "Japan""#)))?;
    mentions(&ws.apply_error()?, &["stored UTC", "Japan"])
}

#[test]
fn only_the_servers_word_about_an_object_drops_it() -> Result<()> {
    let account = account_token("a", r#"account = "deploy""#);
    let (sim, ws) = applied(Cli::Tofu, project("app", "") + &token("t", "web", "") + &account)?;
    let held = ws.state()?.addresses().len();
    for fault in [
        error(404, 5, "Not Found"),
        error(404, 5, r#"configmap "argocd-cm" not found"#),
        Fault::Reply(Reply::html(200, "<h1>Sign in</h1>")),
    ] {
        sim.fault(ANY, usize::MAX, fault);
        ws.expect_failure(&["apply", "-auto-approve", "-refresh-only"])?;
        ws.expect_failure(&["destroy", "-auto-approve", "-refresh=false"])?;
        assert_eq!(ws.state()?.addresses().len(), held);
        sim.clear_faults();
    }
    Ok(())
}
