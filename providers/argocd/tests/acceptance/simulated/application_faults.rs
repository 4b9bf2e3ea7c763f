//! Applications and sets, when calls fail, the controller lags or the server is large or old.

use interlock_sim::argocd::{Application, CLUSTER_URL, GIT_URL};

use super::*;

const A: &str = "argocd_application.a";

fn shop(path: &str, more: &str) -> String {
    application("shop", "", &deploying(GIT_URL, path, "default", ""), more)
}

fn many(count: usize) -> String {
    let spec = deploying(GIT_URL, "plain", "default", "");
    application("app-${count.index}", "", &spec, &format!("count = {count}"))
}

fn live(sim: &Argocd) -> Result<Value> {
    sim.application("argocd", "shop").context("no application")
}

#[test]
fn a_wait_trusts_no_old_status_and_outlasts_failed_polls() -> Result<()> {
    let automated = |path| {
        shop(path, "wait = true")
            .replace("destination", "sync_policy {\nautomated {}\n}\ndestination")
    };
    let (sim, ws) = applied(Cli::Terraform, automated("plain"))?;
    sim.pause_controller();
    ws.config(automated("two"))?;
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("the update", || Ok(sim.journal().count(route::UPDATE_APPLICATION) == 1))?;
    let denied = sim.fault(route::GET_APPLICATION, 2, error(403, 7, "permission denied"));
    apply.wait_until("a poll after the faults", || {
        Ok(denied.hits() == 2 && sim.journal().count(route::GET_APPLICATION) > 4)
    })?;
    assert_eq!(live(&sim)?["status"]["sync"]["status"], "Synced");
    sim.resume_controller();
    apply.wait()?.success()?;
    assert!(sim.is_deployed("default", "extra"));
    Ok(())
}

#[test]
fn a_wait_that_runs_out_says_what_it_waited_for() -> Result<()> {
    let (sim, ws) = simulated(
        Cli::Tofu,
        shop("plain", r#"sync = true; wait = true; timeouts { create = "2s" }"#),
    )?;
    sim.force_health("argocd", "shop", Some("Degraded"));
    mentions(&ws.apply_error()?, &["2s", "it is Synced and Degraded"])?;
    assert!(ws.state()?.is_tainted(A)?);
    Ok(())
}

#[test]
fn a_write_whose_reply_is_cut_off_is_read_back_and_not_repeated() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, shop("plain", ""))?;
    let writes = [route::CREATE_APPLICATION, route::UPDATE_APPLICATION, route::DELETE_APPLICATION];
    let lost = writes.map(|route| sim.fault(route, 1, Fault::LoseReply));
    ws.apply()?;
    ws.config(shop("two", ""))?;
    ws.apply()?;
    assert_eq!(live(&sim)?["spec"]["source"]["path"], "two");
    assert_eq!([writes[0], writes[1]].map(|route| sim.journal().count(route)), [1, 1]);
    ws.destroy()?;
    assert_eq!(lost.map(|fault| fault.hits()), [1; 3]);
    Ok(())
}

#[test]
fn only_a_real_change_writes_and_a_replacement_waits_for_the_old_cascade() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, shop("plain", ""))?;
    ws.config(shop("plain", "sync = true; wait = false; validate = false"))?;
    ws.apply()?;
    assert_eq!(
        sim.journal().count(route::UPDATE_APPLICATION)
            + sim.journal().count(route::SYNC_APPLICATION),
        0
    );

    let old = live(&sim)?["metadata"]["uid"].take();
    sim.pause_controller();
    let mut apply = ws.spawn_apply(&["-replace", A])?;
    apply.wait_until("a look at the old one", || {
        Ok(sim.journal().count(route::CREATE_APPLICATION) == 1
            && sim.journal().count(route::GET_APPLICATION) > 3)
    })?;
    sim.resume_controller();
    apply.wait()?.success()?;
    assert_ne!(live(&sim)?["metadata"]["uid"], old);
    Ok(())
}

#[test]
fn a_run_that_is_killed_in_its_wait_is_resumed() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, shop("plain", "sync = true; wait = true"))?;
    ws.init()?;
    sim.pause_controller();
    let mut apply = ws.spawn_apply(&["-lock=false"])?;
    apply.wait_until("the sync", || Ok(sim.journal().count(route::SYNC_APPLICATION) == 1))?;
    apply.end_with(interlock_test::Blow::KillBoth)?;
    let uid = live(&sim)?["metadata"]["uid"].take();
    sim.resume_controller();
    mentions(&warnings(&ws, "apply")?, &["Resumed an earlier run"])?;
    assert!(live(&sim)?["metadata"]["uid"] == uid && sim.is_deployed("default", "demo"));
    Ok(())
}

#[test]
fn a_hundred_applications_are_refreshed_by_one_list() -> Result<()> {
    let (sim, ws) = simulated(Cli::Tofu, many(100))?;
    ws.apply()?;
    assert!(sim.journal().count(ANY) <= 130, "{}", sim.journal().count(ANY));
    sim.journal().clear();
    ws.expect_no_changes()?;
    assert!(sim.journal().count(ANY) <= 10, "{}", sim.journal().count(ANY));

    sim.edit_application("argocd", "app-98", |it| it["spec"]["source"]["path"] = "two".into())?;
    sim.remove_application("app-99")?;
    let expected = [("argocd_application.a[98]", "update"), ("argocd_application.a[99]", "create")];
    assert_eq!(ws.plan()?.actions(), expected);
    Ok(())
}

#[test]
fn a_few_applications_among_thousands_do_not_fetch_them_all() -> Result<()> {
    let (sim, ws) = applied(Cli::Tofu, many(12))?;
    sim.pause_controller();
    for index in 0..2000 {
        let other = Application {
            project: "default".into(),
            repo: GIT_URL.into(),
            server: CLUSTER_URL.into(),
            namespace: "default".into(),
        };
        sim.add_application(&format!("other-{index}"), other);
    }
    ws.expect_no_changes()?;
    let lists = sim.journal().calls(route::LIST_APPLICATIONS);
    let unnamed = Vec::from_iter(lists.iter().filter(|call| call.parameter("name").is_none()));
    assert_eq!(
        Vec::from_iter(unnamed.iter().map(|call| call.parameter("fields"))),
        [Some("items.metadata.name".into())]
    );
    Ok(())
}

#[test]
fn lost_rights_are_not_taken_for_a_deleted_application() -> Result<()> {
    let (sim, ws) = applied(Cli::Terraform, shop("plain", ""))?;
    let hidden = Reply::json(200, &json!({"metadata": {}, "items": null}));
    sim.fault(route::LIST_APPLICATIONS, usize::MAX, Fault::Reply(hidden));
    sim.fault(route::GET_APPLICATION, usize::MAX, error(403, 7, "permission denied"));
    mentions(&ws.plan_error()?, &["permission denied"])
}

#[test]
fn a_field_that_the_server_is_too_old_for_fails_the_plan() -> Result<()> {
    let paused = shop("plain", "")
        .replace("destination", "sync_policy {\nautomated {\nenabled = false\n}\n}\ndestination");
    let (sim, ws) = simulated(Cli::Tofu, paused)?;
    sim.configure(|settings| settings.version = "v3.0.6".into());
    mentions(
        &ws.plan_error()?,
        &["`sync_policy.automated.enabled` needs Argo CD 3.1", "the server is 3.0"],
    )
}

#[test]
fn an_old_server_that_cannot_update_a_set_is_blamed_and_the_state_stays() -> Result<()> {
    let config = |stage| {
        let generator = format!("generator {{ {} }}", list("stage", &[stage]));
        set("stages", "", &generator, &deploying(GIT_URL, "plain", "default", ""))
    };
    let (sim, ws) = applied(Cli::Tofu, config("a"))?;
    sim.fault(
        route::CREATE_SET,
        1,
        error(404, 5, r#"applicationsets.argoproj.io "stages" not found"#),
    );
    sim.fault(route::GENERATE, usize::MAX, error(500, 2, "the repository is down"));
    ws.config(config("b"))?;
    mentions(
        &warnings(&ws, "plan")?,
        &["Cannot tell which applications", "the repository is down"],
    )?;
    mentions(&ws.apply_error()?, &["up to 3.1", "exists and is unchanged"])?;
    assert_eq!(ws.state()?.addresses(), ["argocd_application_set.s"]);
    Ok(())
}
