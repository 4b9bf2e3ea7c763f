//! Clusters and repositories, when calls fail.

use interlock_sim::argocd::{CLUSTER_CA, CLUSTER_TOKEN, GIT_URL, SPARE_CLUSTER_URL};

use super::*;

fn cluster() -> String {
    let tls = format!("tls_client_config {{ ca_data = {} }}", quoted(CLUSTER_CA));
    let config = format!(r#"config {{ bearer_token = "{CLUSTER_TOKEN}"; {tls} }}"#);
    resource("argocd_cluster", "c", &format!(r#"server = "{SPARE_CLUSTER_URL}"; {config}"#))
}

fn repository(more: &str) -> String {
    resource("argocd_repository", "r", &format!(r#"repo = "{GIT_URL}"; {more}"#))
}

#[test]
fn a_cluster_is_in_state_as_soon_as_it_is_registered() -> Result<()> {
    let (sim, ws) = simulated(Cli::Terraform, cluster())?;
    ws.init()?;
    let gate = sim.hold_replies(route::CREATE_CLUSTER);
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("the create", || Ok(sim.secrets("cluster").len() == 2))?;
    sim.fault(route::LIST_CLUSTERS, usize::MAX, error(400, 3, "not now"));
    drop(gate);
    mentions(&apply.wait()?.success()?.warnings(), &["is stored, but cannot be read back"])?;
    sim.clear_faults();
    ws.expect_no_changes()
}

#[test]
fn lost_replies_orphan_nothing_and_no_delete_is_repeated() -> Result<()> {
    let template =
        |label, url| resource("argocd_repository_credentials", label, &format!(r#"url = "{url}""#));
    let kept = template("wide", "https://localhost");
    let (sim, ws) = applied(Cli::Tofu, &kept)?;
    let writes = [
        route::CREATE_CLUSTER,
        route::CREATE_REPOSITORY,
        route::CREATE_CREDENTIALS,
        route::DELETE_CLUSTER,
        route::DELETE_REPOSITORY,
        route::DELETE_CREDENTIALS,
    ];
    let lost = writes.map(|route| sim.fault(route, 1, Fault::LoseReply));
    ws.config(
        kept.clone() + &cluster() + &repository("") + &template("team", "https://localhost/team"),
    )?;
    ws.apply()?;
    ws.expect_no_changes()?;
    ws.config(&kept)?;
    ws.apply()?;
    assert_eq!(lost.map(|fault| fault.hits()), [1; 6]);
    assert_eq!(
        ["cluster", "repository", "repo-creds"].map(|kind| sim.secrets(kind).len()),
        [1, 0, 1]
    );
    assert_eq!(sim.journal().count(route::DELETE_CREDENTIALS), 1);
    Ok(())
}

#[test]
fn a_host_key_that_is_still_on_its_way_is_waited_for() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, repository(""))?;
    sim.configure(|settings| settings.unknown_host_keys = 2);
    ws.apply()?;
    assert_eq!(sim.journal().count(route::CREATE_REPOSITORY), 3);

    sim.configure(|settings| settings.unknown_host_keys = 2);
    ws.config(repository(r#"name = "renamed""#))?;
    assert_eq!(warnings(&ws, "apply")?, "");
    assert_eq!(ws.state()?.string("argocd_repository.r", "connection_state_status")?, "Successful");
    Ok(())
}

#[test]
fn one_list_serves_all_repositories_and_a_page_is_no_empty_list() -> Result<()> {
    let many = repository(r#"count = 20; project = "p${count.index}""#);
    let (sim, ws) = applied(Cli::Tofu, many)?;
    ws.expect_no_changes()?;
    assert_eq!(sim.journal().count(ANY), 1);
    sim.fault(
        route::LIST_REPOSITORIES,
        usize::MAX,
        Fault::Reply(Reply::json(200, &json!({"ok": true}))),
    );
    mentions(&ws.plan_error()?, &["is not a list"])
}
