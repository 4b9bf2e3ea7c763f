//! Jobs that fail, warn or take too long.

use super::*;

#[test]
fn a_failed_job_gives_its_details_and_leaves_the_state_true() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pool("xenserver", "p", ""))?;
    let expect_failure = |kind, route| -> Result<()> {
        site.script_jobs(kind, 1, Outcome::failed("The host said no."));
        let errors = ws.apply_error()?;
        let (start, poll) =
            (site.journal().calls(route).pop(), site.journal().calls(route::GET_JOB).pop());
        let (start, poll) = start.zip(poll).context("no job")?;
        let ids = start.header("Citrix-TransactionId").zip(poll.path.rsplit('/').next());
        let (transaction, job) = ids.context("no ids")?;
        mentions(&errors, &["The host said no.", transaction, job])
    };
    expect_failure(JobKind::Create, route::CREATE_POOL)?;
    assert!(site.agreed(&ws)?.is_empty());
    ws.apply()?;

    ws.config(pool("xenserver", "p", r#"name = "renamed""#))?;
    expect_failure(JobKind::Update, route::UPDATE_POOL)?;
    assert_eq!(ws.state()?.string(&address("xenserver", "p"), "name")?, "p");

    ws.config("")?;
    expect_failure(JobKind::Delete, route::DELETE_POOL)?;
    assert_eq!(site.agreed(&ws)?.len(), 1);
    Ok(())
}

#[test]
fn a_pool_that_a_failed_job_leaves_behind_is_tainted() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pool("aws", "p", ""))?;
    site.script_jobs(JobKind::Create, 1, Outcome::FailedAfterWork("Half done.".into()));
    mentions(&ws.apply_error()?, &["Half done.", "tainted"])?;
    assert_eq!(site.agreed(&ws)?.len(), 1);
    assert_eq!(ws.plan()?.actions(), [(&*address("aws", "p"), "replace")]);
    Ok(())
}

#[test]
fn a_job_that_completes_with_a_warning_has_made_its_pool() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool("aws", "p", ""))?;
    site.script_jobs(
        JobKind::Create,
        1,
        Outcome::CompleteWithWarning("Tags could not be set.".into()),
    );
    mentions(&ws.apply_with(&["-json"])?.warnings(), &["Tags could not be set.", "Job id"])?;
    assert_eq!(site.agreed(&ws)?.len(), 1);
    ws.expect_no_changes()
}

#[test]
fn a_job_that_outlasts_the_timeout_is_named_and_cancelled() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool("aws", "p", "timeout = { create = 0.15 }"))?;
    let jobs = site.hold_jobs(JobKind::Create);
    let errors = ws.apply_error()?;
    let cancel = site.journal().calls(route::CANCEL_JOB).pop().context("nothing was cancelled")?;
    mentions(&errors, &[cancel.path.rsplit('/').nth(1).context("no job")?, "raise `timeout`"])?;
    assert_eq!(site.jobs(JobKind::Create)[0]["Status"], "Canceled");
    jobs.open();

    ws.config(pool("aws", "p", ""))?;
    ws.apply()?;
    assert_eq!(site.agreed(&ws)?.len(), 1);
    ws.expect_no_changes()
}

#[test]
fn a_job_that_succeeds_after_the_timeout_loses_no_pool() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pool("aws", "p", "timeout = { create = 0.15 }"))?;
    let jobs = site.hold_jobs(JobKind::Create);
    site.configure(|settings| settings.cancellable = false);
    mentions(&ws.apply_error()?, &["Job id", "untaint"])?;
    jobs.open();

    ws.run(&["untaint", &address("aws", "p")])?;
    ws.apply()?;
    assert_eq!((site.agreed(&ws)?.len(), site.journal().count(route::CREATE_POOL)), (1, 1));
    Ok(())
}
