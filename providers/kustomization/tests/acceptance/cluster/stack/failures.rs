//! Applies that fail or are killed.

use interlock_test::Blow;

use super::*;

both_clis!(one_bad_object_holds_up_no_other_and_taints_nothing);

fn one_bad_object_holds_up_no_other_and_taints_nothing(cli: Cli) -> Result<()> {
    let site = Site::on(
        shared_plane()?,
        cli,
        if cli == Cli::Tofu { "stack-bad-tofu" } else { "stack-bad" },
    )?;
    let relay = site.relay()?;
    let (volume, web) = (claim("volume"), workload("Deployment", "web"));
    let door = |port: u32| service("door", json!([{"port": port}]));
    site.stack("a", &[&volume, &door(70_000), &web], "")?;
    mentions(&site.ws.plan()?.warnings, &["may fail", "objects.yaml:3"])?;
    let errors = site.ws.apply_error()?;
    mentions(
        &errors,
        &[&site.id(&door(0)), "objects.yaml:3", "spec.ports[0].port", "1 of the 3 objects"],
    )?;
    let uids = [site.live_uid(&volume)?, site.live_uid(&web)?];

    site.stack("a", &[&volume, &door(80), &web], "")?;
    assert_eq!(site.ws.plan()?.actions(), [(STACK, "create")]);
    relay.take();
    site.apply()?;
    assert_eq!(written(&relay), ["kustomization-stack-a", "door"]);
    assert_eq!([site.live_uid(&volume)?, site.live_uid(&web)?], uids);

    // After a failed update, what is done is in state, and what may still be in use is not pruned.
    let added = settings("added", "1");
    site.stack("a", &[&volume, &door(70_000), &added], "")?;
    site.ws.apply_error()?;
    assert!(site.recorded()?.contains(&site.id(&added)) && site.exists(&web)?);
    assert!(!site.ws.state()?.is_tainted(STACK)?);
    site.stack("a", &[&volume, &door(81), &added], "")?;
    relay.take();
    site.apply()?;
    assert_eq!(written(&relay), ["door", "web", "kustomization-stack-a"]);
    site.ws.expect_no_changes()
}

#[test]
fn killed_runs_converge_and_leave_nothing_unlisted() -> Result<()> {
    let site = Site::new("stack-killed")?;
    let relay = site.relay()?;
    let kill_at = |object: &Value, command: &str| {
        let path = site.path(object);
        let is_its_write = move |request: &str| is_write(request) && request.contains(&path);
        let (is_seen, mut is_armed) = (is_its_write.clone(), true);
        relay.take();
        relay.spoil(move |request| {
            (is_its_write(request) && std::mem::take(&mut is_armed)).then_some(Fault::StallReply)
        });
        let mut run = site.ws.spawn(&[command, "-auto-approve"])?;
        run.wait_until("the write", || Ok(relay.take().iter().any(|request| is_seen(request))))?;
        run.end_with(Blow::KillBoth)
    };
    let [first, stray, second] = ["first", "stray", "second"].map(|name| settings(name, "1"));
    let [web, api] = ["web", "api"].map(|name| workload("Deployment", name));
    site.stack("a", &[&first, &stray, &web], "")?;
    kill_at(&web, "apply")?;
    let uid = site.live_uid(&first)?;
    site.stack("a", &[&first, &web], "")?;
    mentions(&site.ws.plan()?.warnings, &["will be resumed", "will be pruned", "stray"])?;
    site.apply()?;
    assert!(site.live_uid(&first)? == uid && !site.exists(&stray)?);

    site.stack("a", &[&first, &second, &web, &api], "")?;
    kill_at(&api, "apply")?;
    kill_at(&web, "destroy")?;
    site.ws.destroy()?;
    for object in [&first, &second, &web, &api, &inventory("a")] {
        assert!(!site.exists(object)?, "{object}");
    }
    Ok(())
}
