//! An API server that throttles, loses replies or restarts in the middle of an apply.

use std::collections::HashMap;

use super::relay::is_write;
use super::*;

fn release(number: u8) -> Vec<Value> {
    let map = |n| config_map(&format!("map-{n}"), json!({format!("since{number}"): "yes"}));
    let labels = json!({"metadata": {"labels": {"release": number.to_string()}}});
    let others = [
        with(
            &service("front", json!([{"port": 80, "nodePort": 30081}])),
            json!({"spec": {"type": "NodePort"}}),
        ),
        workload("Deployment", "web"),
        widget("faults.example.com/v1", "gear", json!({})),
    ];
    (0..6).map(map).chain(others.map(|object| with(&object, labels.clone()))).collect()
}

fn declare(site: &Site, objects: &[Value]) -> Result<()> {
    let mut alternately = objects.iter().zip([false, true].into_iter().cycle());
    alternately.try_for_each(|(it, on)| site.declare(it, &format!("server_side_apply = {on}")))
}

fn expect_live(site: &Site, objects: &[Value]) -> Result<()> {
    for object in objects {
        site.uid(object)?;
        let live = site.live(object)?;
        assert_eq!(live["data"], object["data"]);
        assert_eq!(live["metadata"]["labels"], object["metadata"]["labels"]);
    }
    Ok(())
}

/// Throttles each request once, and then loses the replies to as many writes as one route can get.
fn unreliable() -> impl FnMut(&str) -> Option<Fault> {
    let mut attempts = HashMap::<String, u8>::new();
    move |request| {
        let attempt = attempts.entry(request.to_owned()).and_modify(|n| *n += 1).or_insert(1);
        let last_lost =
            if request.starts_with("POST") && request.contains("configmaps") { 4 } else { 2 };
        match *attempt {
            1 if is_write(request) => Some(refuse(429)),
            1 if request.ends_with("/api/v1") => Some(refuse(503)),
            n if n <= last_lost && is_write(request) => Some(Fault::LoseReply),
            _ => None,
        }
    }
}

#[test]
fn throttling_and_lost_replies_lose_nothing() -> Result<()> {
    let site = Site::new("faults")?;
    site.create(&widget_definition("faults.example.com", &[("v1", true)]))?;
    let relay = site.relay()?;
    for objects in [release(1), release(2)] {
        relay.spoil(unreliable());
        declare(&site, &objects)?;
        site.apply()?;
        expect_live(&site, &objects)?;
        assert!(relay.take().iter().filter(|it| is_write(it)).count() > objects.len());
    }

    // No reply ever comes, and the stamp shows that the object was made.
    let made = config_map("made", json!({"by": "us"}));
    site.declare(&made, "")?;
    relay.spoil(|request| is_write(request).then_some(Fault::LoseReply));
    site.apply()?;
    site.uid(&made)?;

    relay.spoil(unreliable());
    site.ws.destroy()?;
    for object in release(2).iter().chain([&made]) {
        assert!(!site.exists(object)?, "{object}");
    }
    Ok(())
}

#[test]
fn a_refusal_after_a_lost_reply_does_not_disown_the_object() -> Result<()> {
    let site = Site::new("disowned")?;
    let (relay, map) = (site.relay()?, config_map("made", json!({})));
    site.declare(&map, "")?;
    let mut has_written = false;
    relay.spoil(move |request| {
        if has_written {
            return Some(refuse(401));
        }
        has_written = is_write(request);
        has_written.then_some(Fault::LoseReply)
    });
    expect_about(&site.ws.apply_error()?, "made", &["401", "is unknown"])?;
    assert!(site.exists(&map)?);
    relay.spoil(|_| None);
    site.ws.destroy()?;
    assert!(!site.exists(&map)?);
    Ok(())
}

#[test]
fn a_restart_of_the_api_server_loses_nothing() -> Result<()> {
    let mut site = Site::on(Arc::new(ControlPlane::start()?), Cli::Tofu, "restart")?;
    site.create(&widget_definition("faults.example.com", &[("v1", true)]))?;
    let (objects, waiter) = (release(1), widget("faults.example.com/v1", "waiter", json!({})));
    site.declare(&waiter, "wait_for = [\"Ready\"]")?;
    let gate =
        "provisioner \"local-exec\" { command = \"until [ -e open ]\\ndo sleep 0.05\\ndone\" }";
    site.ws.config(block("resource \"terraform_data\" \"gate\"", gate))?;
    objects.iter().try_for_each(|it| site.declare(it, "depends_on = [terraform_data.gate]"))?;

    let mut apply = site.ws.spawn_apply(&["-parallelism=50"])?;
    apply.wait_until("the first object", || site.exists(&waiter))?;
    // The other creates begin as the server dies.
    site.ws.write("open", "")?;
    Arc::get_mut(&mut site.plane).context("the plane is shared")?.restart_api_server()?;
    assert!(!apply.has_exited()?, "{}", apply.wait()?);
    site.edit(
        &waiter,
        "operator",
        json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
    )?;
    apply.wait()?.success()?;
    expect_live(&site, &objects)?;
    site.ws.expect_no_changes()
}
