//! From its request on, a pool is neither lost nor made twice.

use interlock_sim::Gate;
use interlock_test::Running;

use super::*;

#[test]
fn a_write_whose_reply_is_lost_is_looked_for_and_not_repeated() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pools("aws", 3, ""))?;
    let lose = |route| {
        let timed_out = Fault::ReplaceReply(Reply::html(504, "Gateway Timeout"));
        [Fault::LoseReply, timed_out].map(|fault| site.fault(route, 1, fault))
    };
    lose(route::CREATE_POOL);
    site.fault(route::CREATE_POOL, 1, Fault::Disconnect);
    ws.apply()?;
    assert_eq!(site.agreed(&ws)?.len(), 3);
    assert_eq!(site.writes(), 4, "only the request that never arrived is sent again");

    site.journal().clear();
    let updates = lose(route::UPDATE_POOL);
    ws.config(pools("aws", 3, "vm_tagging = false"))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let deletes = lose(route::DELETE_POOL);
    ws.destroy()?;
    assert!(updates.iter().chain(&deletes).all(|fault| fault.hits() == 1));
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (0, 6));
    Ok(())
}

/// Starts an apply of one pool, and holds the reply to its create.
fn creating(cli: Cli) -> Result<(Site, Workspace, Running, Gate)> {
    let site = Site::start()?;
    let ws = site.workspace(cli, pool(DAAS, "p", ""))?;
    let reply = site.hold_replies(route::CREATE_POOL);
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("the create", || Ok(reply.held() > 0))?;
    Ok((site, ws, apply, reply))
}

fn expect_one_pool_after_another_apply(site: &Site, ws: &Workspace) -> Result<()> {
    assert_eq!(ws.state()?.addresses().len(), 1);
    site.clear_faults();
    ws.apply()?;
    assert_eq!(site.agreed(ws)?.len(), 1);
    ws.expect_no_changes()
}

#[test]
fn polls_that_fail_in_passing_do_not_fail_the_create() -> Result<()> {
    let (site, ws, apply, reply) = creating(Cli::Tofu)?;
    let polls =
        [bad_gateway(), Fault::Disconnect].map(|fault| site.fault(route::GET_JOB, 1, fault));
    reply.open();
    apply.wait()?.success()?;
    assert_eq!(polls.map(|fault| fault.hits()), [1, 1]);
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (1, 1));
    Ok(())
}

#[test]
fn a_pool_that_can_be_neither_polled_nor_read_is_in_state() -> Result<()> {
    let (site, ws, apply, reply) = creating(Cli::Terraform)?;
    for route in [route::GET_JOB, route::GET_POOL] {
        site.fault(route, usize::MAX, error(403, "The role was withdrawn."));
    }
    reply.open();
    mentions(&apply.wait()?.failure()?.errors(), &["role was withdrawn", "tainted"])?;
    assert!(ws.state()?.is_tainted(&address(DAAS, "p"))?);
    expect_one_pool_after_another_apply(&site, &ws)
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_a_job_keeps_the_pool_in_state() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool("aws", "p", ""))?;
    let jobs = site.hold_jobs(JobKind::Create);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("a poll of the create's job", || {
        let (creates, polls) =
            (site.journal().calls(route::CREATE_POOL), site.journal().calls(route::GET_JOB));
        Ok(creates
            .first()
            .zip(polls.last())
            .is_some_and(|(create, poll)| poll.began > create.began))
    })?;
    apply.interrupt()?;
    apply.wait()?.failure()?;
    jobs.open();
    expect_one_pool_after_another_apply(&site, &ws)
}

#[test]
fn a_pool_that_was_there_before_is_not_taken_over() -> Result<()> {
    let (site, owner) = applied(Cli::Tofu, pool("aws", "p", ""))?;
    let ids = site.agreed(&owner)?;
    let ws = site.workspace(Cli::Terraform, pool("aws", "p", "") + &pool("nutanix", "p", ""))?;
    error_of(&ws.plan_error()?, &address("aws", "p"), &["already exists", "import", &ids[0]])?;
    ws.config(pool("nutanix", "p", ""))?;
    error_of(&ws.apply_error()?, &address("nutanix", "p"), &["already"])?;
    assert!(ws.state()?.addresses().is_empty());
    assert_eq!(site.agreed(&owner)?, ids);
    Ok(())
}

#[test]
fn a_create_whose_reply_is_lost_waits_for_its_job() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool("aws", "p", ""))?;
    let jobs = site.hold_jobs(JobKind::Create);
    site.fault(route::CREATE_POOL, 1, Fault::LoseReply);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("polls of the create's job", || {
        let Some(job) = site.jobs(JobKind::Create).pop() else { return Ok(false) };
        let id = job["Id"].as_str().context("no id")?;
        Ok(site.journal().count(&format!("GET /**/Jobs/{id}")) > 1)
    })?;
    jobs.open();
    apply.wait()?.success()?;
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (1, 1));
    Ok(())
}
