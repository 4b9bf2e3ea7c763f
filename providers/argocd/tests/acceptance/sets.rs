//! `argocd_application_set`.

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(a_plan_says_which_applications_a_change_adds_and_deletes);

const S: &str = "argocd_application_set.s";

fn generator(body: &str) -> String {
    format!("generator {{ {body} }}")
}

fn stages(values: &[&str]) -> String {
    generator(&list("stage", values))
}

fn plain(argo: &Argo) -> String {
    deploying(&argo.git_url(), "plain", "unused", "")
}

fn expect_applications(argo: &Argo, name: &str, present: &[&str], absent: &[&str]) -> Result<()> {
    poll_until(&format!("{present:?} without {absent:?}"), || {
        for stage in present.iter().chain(absent) {
            if argo.application(&format!("{name}-{stage}"))?.is_some() != present.contains(stage) {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

fn a_plan_says_which_applications_a_change_adds_and_deletes(cli: Cli) -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("set"));
    let ws = argo.workspace(cli, set(&name, "", &stages(&["a", "b"]), &plain(&argo)))?;
    mentions(&warnings(&ws, "plan")?, &["2 to add, 0 to delete", &format!("{name}-a, {name}-b")])?;
    ws.apply()?;
    expect_applications(&argo, &name, &["a", "b"], &[])?;
    assert_eq!(warnings(&ws, "plan")?, "");

    ws.config(set(&name, "", &stages(&["b", "c"]), &plain(&argo)))?;
    let deleted = format!("Deleted, with what they have deployed: {name}-a.");
    mentions(&warnings(&ws, "plan")?, &[&format!("Added: {name}-c."), &deleted])?;
    expect_applications(&argo, &name, &["a", "b"], &["c"])?;
    ws.apply()?;
    expect_applications(&argo, &name, &["b", "c"], &["a"])?;
    reimport(&ws, S, &name)?;
    ws.destroy()?;
    expect_applications(&argo, &name, &[], &["b", "c"])
}

#[test]
fn a_selector_counts_at_every_depth_and_a_generators_template_overrides_what_it_names() -> Result<()>
{
    let (argo, name) = (Argo::start()?, unique("nested"));
    let only = |stages: &str| {
        format!(
            r#"selector {{ match_expressions {{ key = "stage"; operator = "In"; values = [{stages}] }} }}"#
        )
    };
    let inner =
        [list("stage", &["a", "b", "c"]) + "; " + &only(r#""a", "b""#), list("stage", &["a"])];
    let merge = format!(
        r#"merge {{ merge_keys = ["stage"]; {} }}"#,
        inner.map(|it| generator(&it)).join("; ")
    );
    let outer =
        [generator(&format!("{merge}; {}", only(r#""b", "c""#))), generator(&list("size", &["s"]))];
    let template = r#"template { metadata { labels = { careful = "yes" } } }"#;
    let matrix = generator(&format!("matrix {{ {}; {template} }}", outer.join("; ")));
    let ws = argo.applied(Cli::Terraform, set(&name, "", &matrix, &plain(&argo)))?;
    expect_applications(&argo, &name, &["b"], &["a", "c"])?;
    ws.expect_no_changes()?;
    let live = argo.application_set(&name)?.context("no set")?;
    let spec = json!({"destination": {}, "project": ""});
    let expected = json!({"metadata": {"labels": {"careful": "yes"}}, "spec": spec});
    assert_eq!(live["spec"]["generators"][0]["matrix"]["template"], expected);
    reimport(&ws, S, &name)?;
    ws.destroy().map(drop)
}

#[test]
fn a_label_that_cannot_be_removed_is_warned_of_once_and_no_longer_planned() -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("labelled"));
    let config =
        |labels: &str| set(&name, &format!("labels = {{ {labels} }}"), &stages(&[]), &plain(&argo));
    let ws = argo.applied(Cli::Tofu, config(r#"a = "1", b = "1""#))?;
    let uid = ws.state()?.attributes(S)?["metadata"][0]["uid"].clone();
    ws.config(config(r#"b = "2""#))?;
    mentions(&warnings(&ws, "apply")?, &["keeps a", "cannot remove"])?;
    ws.expect_no_changes()?;
    ws.config(config(r#"b = "3""#))?;
    assert_eq!(warnings(&ws, "apply")?, "");

    ws.config(config(r#"a = "2", b = "3""#))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let metadata = &argo.application_set(&name)?.context("no set")?["metadata"];
    assert_eq!((&metadata["labels"], &metadata["uid"]), (&json!({"a": "2", "b": "3"}), &uid));
    Ok(())
}

#[test]
fn each_policy_is_sent_as_written_and_new_fields_read_back() -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("policy"));
    let ws = argo.workspace(Cli::Tofu, "")?;
    let more = r#"preserved_fields { labels = ["l"] }; strategy { type = "RollingSync"; deletion_order = "Reverse"; rolling_sync { step { max_update = "2" } } }"#;
    // The real controller adds a finalizer of its own for `Reverse`.
    let has_finalizer = || {
        let live = argo.application_set(&name)?.context("no set")?;
        anyhow::Ok(live["metadata"]["finalizers"].to_string().contains("example.com/f"))
    };
    for policy in ["create-only", "create-update", "create-delete", "sync"] {
        let spec =
            format!(r#"{}; sync_policy {{ applications_sync = "{policy}" }}; {more}"#, stages(&[]));
        ws.config(set(&name, r#"finalizers = ["example.com/f"]"#, &spec, &plain(&argo)))?;
        ws.apply()?;
        let live = argo.application_set(&name)?.context("no set")?;
        assert_eq!(live["spec"]["syncPolicy"]["applicationsSync"], policy);
        assert_eq!(live["spec"]["strategy"]["rollingSync"]["steps"][0]["maxUpdate"], 2);
        assert!(has_finalizer()?);
    }
    ws.expect_no_changes()?;
    ws.config(set(&name, "", &stages(&[]), &plain(&argo)))?;
    ws.apply()?;
    assert!(!has_finalizer()?);
    Ok(())
}

#[test]
fn bad_input_fails_at_its_attribute_and_makes_nothing() -> Result<()> {
    let (argo, name) = (Argo::start()?, unique("bad"));
    let ws = argo.workspace(Cli::Terraform, "")?;
    let one = stages(&["a"]);
    let matrix = |inner: &str| generator(&format!("matrix {{ {inner}; {one} }}"));
    for (generators, phrase) in [
        ("generator {}".to_owned(), "Give exactly one of `list`"),
        (
            generator(&format!("{}; clusters {{}}", list("stage", &["a"]))),
            "Give exactly one of `list`",
        ),
        (
            matrix(&matrix("generator {}")),
            "spec[0].generator[0].matrix[0].generator[0].matrix[0].generator[0]",
        ),
        (matrix(&matrix(&matrix(&one))), r#""matrix" are not expected here"#),
        (generator(&format!("matrix {{ {one} }}")), "At least 2"),
        (generator("scm_provider {}"), "Give exactly one of `github`"),
        (
            format!(r#"{one}; sync_policy {{ applications_sync = "create" }}"#),
            "expected one of create-only",
        ),
    ] {
        ws.config(set(&name, "", &generators, &plain(&argo)))?;
        mentions(&ws.plan_error()?, &[phrase])?;
    }
    for (project, phrase) in [("absent", "does not exist"), ("{{stage}}", "needs `core = true`")] {
        let argument = format!(r#"project = "{project}""#);
        ws.config(set(&name, "", &one, &format!("{}; {argument}", plain(&argo))))?;
        mentions(&ws.expect_failure(&["apply", "-auto-approve"])?, &[phrase, &argument])?;
    }
    assert!(ws.state()?.addresses().is_empty() && argo.application_set(&name)?.is_none());
    Ok(())
}
