//! Failures that pass.

use interlock_sim::citrix::{old_error_reply, throttled};

use super::*;

#[test]
fn reads_outlast_gateway_errors_and_dropped_connections() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool("azure", "p", ""))?;
    let routes =
        [route::ME, route::GET_HYPERVISOR, route::LOOKUP, route::GET_JOB, route::JOB_RESULTS];
    let mut faults = Vec::from(routes.map(|route| site.fault(route, 1, bad_gateway())));
    ws.apply()?;
    faults.extend(
        [Fault::Disconnect, bad_gateway()].map(|fault| site.fault(route::GET_POOL, 1, fault)),
    );
    ws.expect_no_changes()?;
    assert!(faults.iter().all(|fault| fault.hits() == 1));
    assert_eq!(site.agreed(&ws)?.len(), 1);
    Ok(())
}

#[test]
fn throttled_sign_ins_reads_and_writes_are_sent_again() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pools("aws", 24, ""))?;
    let faults = [
        site.fault(route::SIGN_IN, 1, Fault::Reply(Reply::status(429).header("Retry-After", "0"))),
        site.fault(route::CREATE_POOL, 3, Fault::Reply(throttled(1))),
    ];
    ws.apply()?;
    let reads = site.fault(route::GET_POOL, 5, Fault::Reply(throttled(1)));
    ws.expect_no_changes()?;
    assert_eq!((faults.map(|fault| fault.hits()), reads.hits()), ([1, 3], 5));
    assert_eq!((site.agreed(&ws)?.len(), site.writes()), (24, 24 + 3));
    Ok(())
}

#[test]
fn a_refusal_is_quoted_from_either_error_body_with_its_transaction() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Tofu, pool(DAAS, "a", "") + &pool(DAAS, "b", ""))?;
    site.fault(route::CREATE_POOL, 1, Fault::Reply(old_error_reply(400, "Said the old way.")));
    site.fault(route::CREATE_POOL, 1, error(400, "Said the new way."));
    let errors = ws.apply_error()?;
    mentions(&errors, &["Said the old way.", "Said the new way."])?;
    for call in site.journal().calls(route::CREATE_POOL) {
        mentions(&errors, &[call.header("Citrix-TransactionId").context("no transaction")?])?;
    }
    assert_eq!((ws.state()?.addresses().len(), site.writes()), (0, 2));
    Ok(())
}
