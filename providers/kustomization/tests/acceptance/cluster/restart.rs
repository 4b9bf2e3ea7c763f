//! The action `kustomization_restart`.

use interlock_test::hcl::action;

use super::waiting::{report, rolled_out};
use super::*;

const INVOKE: [&str; 3] = ["apply", "-auto-approve", "-invoke=action.kustomization_restart.r"];

#[test]
fn a_restart_waits_for_the_rollout_and_leaves_no_drift() -> Result<()> {
    let site = Site::new("restart")?;
    let restart = |id: &str| {
        site.ws
            .write("action.tf", action("kustomization_restart", "r", &format!("workload = {id:?}")))
    };
    let web = workload("Deployment", "web");
    site.declare(&web, "")?;
    site.apply()?;
    report(&site, &web, rolled_out(1, 2))?;

    restart("apps/Deployment/restart/web")?;
    let mut running = site.ws.spawn(&INVOKE)?;
    running.wait_for_output("Restarting apps/Deployment/restart/web")?;
    let live = site.live(&web)?;
    let annotations = &live["spec"]["template"]["metadata"]["annotations"];
    assert!(annotations["kubectl.kubernetes.io/restartedAt"].is_string(), "{live}");
    assert!(!running.stdout()?.contains("has rolled out"));
    report(&site, &web, rolled_out(2, 2))?;
    mentions(&running.wait()?.success()?.text(), &["has rolled out"])?;
    site.ws.expect_no_changes()?;

    restart("apps/Deployment/restart/absent")?;
    mentions(&site.ws.expect_failure(&INVOKE)?, &["does not exist"])?;
    restart("_/ConfigMap/restart/web")?;
    mentions(&site.ws.expect_failure(&["validate"])?, &["expected a Deployment"])
}
