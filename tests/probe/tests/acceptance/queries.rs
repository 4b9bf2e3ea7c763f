//! List resources and actions, which only Terraform runs.

use interlock_test::{hcl, mentions};

use super::*;

#[test]
fn an_endless_list_stops_at_the_limit() -> Result<()> {
    let ws = probe(Cli::Terraform, "")?;
    let found =
        ws.query(hcl::block(r#"list "probe_number" "n""#, "provider = probe; limit = 3"))?;
    assert_eq!(found, ["probe_number: 0", "probe_number: 1", "probe_number: 2"]);
    Ok(())
}

#[test]
fn objects_that_are_gone_or_unreadable_hide_no_others() -> Result<()> {
    let ws = probe(Cli::Terraform, "")?;
    let list = |more: &str| {
        hcl::block(r#"list "probe_number" "n""#, &format!("provider = probe; limit = 3; {more}"))
    };
    let found = ws.query(list("include_resource = true"))?;
    assert_eq!(found, ["probe_number: 0", "probe_number: 1", "probe_number: 4"]);
    mentions(&ws.run(&["query", "-json"])?.warnings(), &["3 is left out", "Three cannot be read"])?;
    ws.expect_generated_imports(list(""), 3)
}

#[test]
fn an_action_reports_masked_progress_and_its_panic_is_an_error() -> Result<()> {
    let invoke = ["apply", "-auto-approve", "-invoke=action.probe_count.c"];
    let ws = probe(Cli::Terraform, &hcl::action("probe_count", "c", ""))?;
    let printed = ws.run(&invoke)?.text();
    mentions(&printed, &["Counted 1 with", "Counted 2 with"])?;
    assert!(!printed.contains("fake-action-token"), "{printed}");

    ws.config(hcl::action("probe_count", "c", "up_to = 3"))?;
    mentions(&ws.expect_failure(&invoke)?, &["Counted 2 with", "too far"])?;
    ws.config(hcl::action("probe_count", "c", "up_to = 300"))?;
    mentions(&ws.expect_failure(&["validate"])?, &["up_to"])
}
