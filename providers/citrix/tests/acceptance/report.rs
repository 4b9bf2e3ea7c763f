//! The crash report: many pools through `for_each`, with logging on.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_test::both_clis;

use super::upstream::recorded_config;
use super::*;

both_clis!(nineteen_pools_apply_in_one_traced_run, two_hundred_pools_share_sign_in_and_lookups);

/// An apply runs one provider process to plan and one to apply, and each signs in once.
fn expect_two_sign_ins_and_a_clean_log(site: &Site, ws: &Workspace) -> Result<()> {
    assert_eq!(site.journal().count(route::SIGN_IN), 2);
    let log = ws.trace_log()?;
    mentions(&log, &["/tokens", "/resourcePools", "/Jobs/"])?;
    let tokens = site.tokens();
    assert_eq!(tokens.len(), 2);
    let basic = BASE64_STANDARD.encode(format!("{USERNAME}:{PASSWORD}"));
    expect_hidden(&log, tokens.iter().map(String::as_str).chain([PASSWORD, &basic]));
    Ok(())
}

fn nineteen_pools_apply_in_one_traced_run(cli: Cli) -> Result<()> {
    let site = Site::start()?;
    for number in 4..=19 {
        site.add_virtual_network(&format!("vnet-{number:02}"), 0)?;
    }
    let keys = json!(Vec::from_iter((1..=19).map(|number| format!("{number:02}"))));
    let config = recorded_config(&fixture("daas-azure"))?;
    let mut ws = site.workspace(cli, config.replace(r#"["01", "02", "03"]"#, &keys.to_string()))?;
    let creates = site.hold_requests(route::CREATE_POOL);
    let mut apply = ws.trace().spawn_apply(&[])?;
    // As many as were in flight when upstream died.
    apply.wait_until("10 creates at once", || Ok(creates.held() >= 10))?;
    creates.open();
    apply.wait()?.success()?;

    assert_eq!(site.agreed(&ws)?.len(), 19);
    expect_two_sign_ins_and_a_clean_log(&site, &ws)?;
    // The regions, the virtual networks, and the subnets of each.
    assert_eq!(site.journal().count(route::LOOKUP), 2 + 19);
    assert_eq!(site.journal().count(route::GET_HYPERVISOR), 1);
    let calls = site.journal().calls(ANY);
    let transactions =
        BTreeSet::from_iter(calls.iter().filter_map(|c| c.header("Citrix-TransactionId")));
    assert_eq!(transactions.len(), calls.len() - 2, "each call but a sign-in has its own id");
    ws.expect_no_changes()
}

fn two_hundred_pools_share_sign_in_and_lookups(cli: Cli) -> Result<()> {
    let site = Site::start()?;
    let mut ws = site.workspace(cli, pools(DAAS, 200, ""))?;
    let creates = site.hold_jobs(JobKind::Create);
    let mut apply = ws.trace().spawn_apply(&["-parallelism=50"])?;
    apply.wait_until("50 creates at once", || Ok(creates.held() >= 50))?;
    creates.open();
    apply.wait()?.success()?;

    assert_eq!(site.agreed(&ws)?.len(), 200);
    expect_two_sign_ins_and_a_clean_log(&site, &ws)?;
    let routes = [route::ME, route::GET_HYPERVISOR, route::LOOKUP, route::CREATE_POOL];
    assert_eq!(routes.map(|route| site.journal().count(route)), [2, 1, 3, 200]);
    Ok(())
}
