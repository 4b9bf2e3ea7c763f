//! Waiting for a whole stack.

use super::super::waiting::{ended, report, rolled_out};
use super::*;

#[test]
fn a_timeout_lists_what_is_not_ready_and_the_next_apply_waits_again() -> Result<()> {
    let site = Site::new("stack-waits")?;
    let mut definition = widget_definition("stack-waits.example.com", &[("v1", true)]);
    let column = json!({"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"});
    definition["spec"]["versions"][0]["additionalPrinterColumns"] = json!([column]);
    let gear = widget("stack-waits.example.com/v1", "gear", json!({}));
    let (web, task, old) = (workload("Deployment", "web"), job("task"), settings("old", "1"));
    site.stack("a", &[&definition, &gear, &web, &task, &old], "")?;
    site.apply()?;
    report(&site, &task, ended(["SuccessCriteriaMet", "Complete"]))?;

    site.stack(
        "a",
        &[&definition, &gear, &web, &task],
        r#"wait = true; timeouts { update = "5s" }"#,
    )?;
    let error = site.ws.apply_error()?;
    mentions(&error, &["Timed out", &site.id(&web), &site.id(&gear), "no condition Ready"])?;
    omits(&error, &[&site.id(&task)]);
    assert!(site.exists(&old)?);

    let brief = job("brief");
    site.stack("a", &[&definition, &gear, &web, &task, &brief], "wait = true")?;
    let mut apply = site.ws.spawn_apply(&["-json"])?;
    apply.wait_until("the Job", || site.exists(&brief))?;
    report(&site, &brief, ended(["SuccessCriteriaMet", "Complete"]))?;
    site.plane.api().delete(&site.path(&brief))?;
    report(&site, &web, rolled_out(1, 2))?;
    site.edit(
        &gear,
        "operator",
        json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
    )?;
    apply.wait()?.success()?;
    assert!(!site.exists(&old)?);

    let mut apply = site.ws.spawn_apply(&["-json"])?;
    apply.wait_until("the Job", || site.exists(&brief))?;
    report(&site, &brief, ended(["FailureTarget", "Failed"]))?;
    mentions(&apply.wait()?.failure()?.errors(), &[&site.id(&brief), "The Job failed"])?;
    assert_eq!(site.ws.plan()?.actions(), [(STACK, "update")]);
    Ok(())
}
