//! Each check passes what is right and fails what is wrong.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde_json::json;

use super::*;

const LOG: &str = "[TRACE] provider.terraform-provider-ipam: Received\n";
const FAILED: i32 = 1 << 8;
const KILLED: i32 = 9;

fn live(id: &str, name: &str, text: &str) -> Live {
    Live { id: id.into(), name: name.into(), text: text.into() }
}

fn held(address: &str, key: &str) -> Held {
    Held { address: address.into(), key: key.into(), is_retiring: false }
}

fn output(status: i32, stdout: impl ToString) -> Output {
    let (command, stderr) = Default::default();
    Output { command, status: ExitStatus::from_raw(status), stdout: stdout.to_string(), stderr }
}

#[track_caller]
fn fails(check: &str, result: Result<()>) {
    let error = format!("{:#}", result.unwrap_err());
    assert!(error.starts_with(check), "{error}");
}

#[test]
fn a_death_or_a_panic_is_a_crash_and_an_error_is_not() {
    no_crash(&output(FAILED, "Error: refused"), LOG).unwrap();
    fails("crash", no_crash(&output(FAILED, "Error: Plugin did not respond"), LOG));
    fails("crash", no_crash(&output(KILLED, ""), LOG));
    fails("crash", no_crash(&output(0, ""), "[ERROR] provider: Panic: overflow"));
}

#[test]
fn a_secret_is_found_in_either_form_and_an_empty_log_proves_nothing() {
    let check = |shown, log: &str| no_secret(&output(0, shown), log, "ipam", &["hunter2".into()]);
    check("", LOG).unwrap();
    fails("secret", check("", &format!("{LOG}password=hunter2")));
    fails("secret", check("", &format!("{LOG}{}", BASE64_STANDARD_NO_PAD.encode("hunter2:x"))));
    fails("secret", check("hunter2", LOG));
    fails("secret", check("", "[TRACE] the CLI's own line"));
}

#[test]
fn two_objects_for_one_purpose_or_two_owners_of_one_are_doubles() {
    let twins = [live("1", "a", ""), live("2", "a", "")];
    fails("doubled", nothing_doubled(&twins, &[held("x", "1")]));
    nothing_doubled(&twins, &[held("x", "1"), Held { is_retiring: true, ..held("x", "2") }])
        .unwrap();
    fails("doubled", nothing_doubled(&twins[..1], &[held("x", "1"), held("y", "a")]));
}

#[test]
fn an_object_that_nobody_holds_is_a_leak() {
    let both = [live("1", "a", ""), live("2", "b", "")];
    nothing_leaked(&both, &[held("x", "1")], &[Deed::Made("b".into())]).unwrap();
    fails("leak", nothing_leaked(&both, &[held("x", "1")], &[]));
}

#[test]
fn lost_outside_work_is_noticed() {
    let deeds = [Deed::Made("b".into()), Deed::Marked { id: "1".into(), mark: "m".into() }];
    let theirs = || live("2", "b", "");
    outside_work_intact(&[live("1", "a", "m"), theirs()], &deeds).unwrap();
    outside_work_intact(&[live("3", "a", "a successor"), theirs()], &deeds).unwrap();
    fails("outside work", outside_work_intact(&[live("1", "a", ""), theirs()], &deeds));
    fails("outside work", outside_work_intact(&[live("1", "a", "m")], &deeds));
}

#[test]
fn a_taint_needs_its_own_error() {
    let diagnostic = json!({"severity": "error", "address": "t.a", "summary": "Lost"});
    let run = output(FAILED, json!({"type": "diagnostic", "diagnostic": diagnostic}));
    doubt_reported(&run, &["t.a".into()]).unwrap();
    fails("silence", doubt_reported(&run, &["t.b".into()]));
}

#[test]
fn a_missing_stale_or_surplus_object_is_no_convergence() {
    let check = |live: &[Live], key| {
        as_declared(live, &[held("x", key)], &[], &[("a".into(), "rev2".into())])
    };
    check(&[live("1", "a", "rev2")], "1").unwrap();
    fails("convergence", check(&[], "1"));
    fails("convergence", check(&[live("1", "a", "rev1")], "1"));
    fails("convergence", check(&[live("1", "a", "rev2"), live("2", "b", "")], "1"));
    fails("convergence", check(&[live("1", "a", "rev2")], "9"));
}

#[test]
fn only_a_finished_plan_without_changes_is_empty() {
    let (summary, change) = (json!({"type": "change_summary"}), json!({"type": "planned_change"}));
    assert!(changed_nothing(&output(0, &summary)));
    assert!(!changed_nothing(&output(0, format!("{change}\n{summary}"))));
    assert!(!changed_nothing(&output(FAILED, &summary)));
    assert!(!changed_nothing(&output(0, "")));
}
