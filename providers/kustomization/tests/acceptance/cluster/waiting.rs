//! `wait`, `wait_for` and `timeouts`. There are no workload controllers, so the tests write status.

use super::*;

pub fn report(site: &Site, object: &Value, status: Value) -> Result<()> {
    let path = format!("{}/status", site.path(object));
    site.plane.api().call("PATCH", &path, &json!({"status": status})).map(drop)
}

pub fn rolled_out(generation: u8, updated: u8) -> Value {
    json!({
        "observedGeneration": generation,
        "replicas": 2,
        "readyReplicas": 2,
        "availableReplicas": 2,
        "updatedReplicas": updated,
    })
}

pub fn ended(conditions: [&str; 2]) -> Value {
    let time = "2025-01-01T00:00:00Z";
    let completion = conditions.contains(&"Complete").then_some(time);
    let conditions =
        conditions.map(|name| json!({"type": name, "status": "True", "reason": "TestSaysSo"}));
    json!({"startTime": time, "completionTime": completion, "conditions": conditions})
}

#[test]
fn waits_end_with_readiness_or_say_why_not_and_keep_the_object() -> Result<()> {
    let site = Site::new("waiting")?;
    let [web, stuck] = ["web", "stuck"].map(|name| workload("Deployment", name));
    let (database, agent) = (workload("StatefulSet", "database"), workload("DaemonSet", "agent"));
    let (done, failed) = (job("done"), job("failed"));
    let conditions =
        json!([{"type": "Ready", "status": "True"}, {"type": "Degraded", "status": "False"}]);
    let gear = widget("waiting.example.com/v1", "gear", json!({}));
    let held = with(
        &config_map("held", json!({})),
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    site.create(&widget_definition("waiting.example.com", &[("v1", true)]))?;
    for object in [&web, &database, &agent] {
        site.declare(object, "wait = true")?;
    }
    site.declare(&held, "wait = true; timeouts { delete = \"2s\" }")?;
    site.declare(&stuck, "wait = true; timeouts { create = \"3s\" }")?;
    site.declare(&done, "wait_for = [\"Complete\"]")?;
    site.declare(&failed, "wait_for = [\"Complete\"]; timeouts { create = \"1h\" }")?;
    site.declare(&gear, "wait_for = [\"Ready\", \"Degraded=False\"]")?;

    let mut apply = site.ws.spawn_apply(&["-json"])?;
    // By the time that one has given up, the others would have ended if they did not wait.
    apply.wait_for_output("apply_errored")?;
    for object in [&web, &database, &agent, &done, &failed, &gear] {
        apply.wait_until("an object", || site.exists(object))?;
    }
    assert_eq!(apply.stdout()?.matches("apply_complete").count(), 1, "{}", apply.stdout()?);
    report(&site, &web, rolled_out(1, 2))?;
    report(&site, &database, rolled_out(1, 2))?;
    let scheduled = json!({"observedGeneration": 1, "desiredNumberScheduled": 1, "updatedNumberScheduled": 1, "numberReady": 1});
    report(&site, &agent, scheduled)?;
    report(&site, &done, ended(["SuccessCriteriaMet", "Complete"]))?;
    report(&site, &failed, ended(["FailureTarget", "Failed"]))?;
    site.edit(&gear, "operator", json!({"status": {"conditions": conditions}}))?;
    let errors = apply.wait()?.failure()?.errors();
    expect_about(&errors, "stuck", &["apps/Deployment/waiting/stuck", "has not seen the change"])?;
    expect_about(&errors, "failed", &["The Job failed", "TestSaysSo"])?;
    assert_eq!(errors.lines().count(), 2, "{errors}");
    for object in [&stuck, &failed] {
        site.uid(object)?;
        assert!(site.ws.state()?.is_tainted(&address(&label(object)))?);
    }

    // Old replicas that are all available are no rollout.
    ["stuck", "failed", "held"].into_iter().try_for_each(|label| site.undeclare(label))?;
    report(&site, &web, rolled_out(2, 1))?;
    site.declare(&with_image(&web, "web:2"), "wait = true; timeouts { update = \"2s\" }")?;
    let errors = site.ws.apply_error()?;
    expect_about(&errors, "web", &["1 of 2 replicas are updated"])?;
    mentions(&errors, &["_/ConfigMap/waiting/held", "example.com/hold"])?;
    site.uid(&web)?;
    site.uid(&held)?;
    assert!(!site.exists(&stuck)? && !site.exists(&failed)?);
    Ok(())
}

#[test]
fn a_job_that_is_deleted_as_it_ends_counts_as_complete() -> Result<()> {
    let site = Site::new("waiting-ttl")?;
    let jobs = ["brief", "abandoned"].map(job);
    for job in &jobs {
        site.declare(job, "wait_for = [\"Complete\"]")?;
    }
    let mut apply = site.ws.spawn_apply(&["-json"])?;
    for job in &jobs {
        apply.wait_until("a Job", || site.exists(job))?;
    }
    report(&site, &jobs[0], ended(["SuccessCriteriaMet", "Complete"]))?;
    for job in &jobs {
        site.plane.api().delete(&site.path(job))?;
    }
    let errors = apply.wait()?.failure()?.errors();
    expect_about(&errors, "abandoned", &["It was deleted", "no condition Complete"])?;
    assert_eq!(errors.lines().count(), 1, "{errors}");
    Ok(())
}

#[test]
fn credentials_that_may_not_watch_poll() -> Result<()> {
    let site = Site::new("waiting-polled")?;
    let relay = site.relay()?;
    relay.spoil(|request| request.contains("watch=true").then(|| refuse(403)));
    let job = job("polled");
    site.declare(&job, "wait_for = [\"Complete\"]")?;
    let mut apply = site.ws.spawn_apply(&["-json"])?;
    let is_watch = |request: &String| request.contains("watch=true");
    apply.wait_until("the watch", || Ok(relay.take().iter().any(is_watch)))?;
    report(&site, &job, ended(["SuccessCriteriaMet", "Complete"]))?;
    apply.wait()?.success()?;
    assert!(!relay.take().iter().any(is_watch));
    Ok(())
}
