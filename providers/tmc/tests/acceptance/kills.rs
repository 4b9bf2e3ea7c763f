//! A run that is cut short is finished by the next, and nothing is rebuilt.

use interlock_sim::StateBackend;
use interlock_test::{Blow, Running, State, both_clis};

use super::*;

fn uids(tmc: &Service, kind: Kind) -> Vec<Value> {
    tmc.objects(kind).iter().map(|object| object["meta"]["uid"].clone()).collect()
}

fn fleet(count: usize) -> String {
    let pools = [pool("a", 1, ""), pool("b", 2, "")];
    clusters((0..count).map(|number| cluster(&format!("c{number}")).pools(&pools)))
}

/// An apply of `count` clusters that never get ready, once it has made `pools` pools.
fn waiting(tmc: &Service, ws: &Workspace, count: usize, pools: usize) -> Result<Running> {
    (0..count).for_each(|number| tmc.script(&format!("c{number}"), Outcome::NeverReady));
    let mut apply = ws.spawn_apply(&["-json", WIDE])?;
    apply.wait_until("the wait", || {
        Ok(tmc.names(Kind::Cluster).len() == count && tmc.names(Kind::Pool).len() >= pools)
    })?;
    Ok(apply)
}

fn get_ready(tmc: &Service, count: usize) {
    (0..count).for_each(|number| tmc.script(&format!("c{number}"), Outcome::Ready));
}

fn forty_killed_clusters_are_finished_from_a_fresh_checkout(cli: Cli) -> Result<()> {
    let (tmc, backend) = (Service::start()?, StateBackend::start()?);
    let checkout = || -> Result<Workspace> {
        let ws = tmc.workspace(cli, fleet(40))?;
        ws.write("backend.tf", backend.block("fleet")).map(|()| ws)
    };
    let (evicted, never) = (checkout()?, tmc.fault("POST /**/c7/nodepools", ALWAYS, Fault::Stall));
    let mut apply = waiting(&tmc, &evicted, 40, 78)?;
    apply.wait_until("a pool that is never made", || Ok(never.hits() > 0))?;
    apply.end_with(Blow::KillBoth)?;
    drop(evicted);
    let (clusters, pools) = (uids(&tmc, Kind::Cluster), uids(&tmc, Kind::Pool));
    assert_eq!(State::parse(&backend.state("fleet"))?.addresses(), [""; 0]);

    tmc.clear_faults();
    get_ready(&tmc, 40);
    let fresh = checkout()?;
    let rerun = fresh.apply_with(&["-json", WIDE])?;
    assert_eq!(rerun.warnings().matches("Resumed an earlier run").count(), 40);
    assert_eq!(uids(&tmc, Kind::Cluster), clusters);
    let finished = uids(&tmc, Kind::Pool);
    assert!(finished.len() == 80 && pools.iter().all(|pool| finished.contains(pool)));
    assert_eq!(State::parse(&backend.state("fleet"))?.addresses().len(), 40);
    assert!(tmc.writes().iter().all(|write| !write.starts_with("DELETE")));
    fresh.expect_no_changes()
}

fn a_terminated_wait_is_taken_up_again(cli: Cli) -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(cli, fleet(2))?;
    let stopped = waiting(&tmc, &ws, 2, 4)?.end_with(Blow::Terminate)?;
    said_of(&stopped.warnings(), "c0", &["Interrupted", "next apply finishes it"])?;
    let clusters = uids(&tmc, Kind::Cluster);
    assert_eq!(planned(&ws)?, ["c0 update", "c1 update"]);

    get_ready(&tmc, 2);
    tmc.journal().clear();
    ws.apply()?;
    assert_eq!(uids(&tmc, Kind::Cluster), clusters);
    assert!(tmc.writes().iter().all(|write| write.starts_with("PUT")), "{:?}", tmc.writes());
    assert_ne!(ws.state()?.attributes(&address("c0"))?["spec"][0]["kubeconfig"], "");
    ws.expect_no_changes()
}

both_clis!(
    forty_killed_clusters_are_finished_from_a_fresh_checkout,
    a_terminated_wait_is_taken_up_again
);

#[test]
fn a_pool_of_a_killed_change_is_found_even_if_no_longer_wanted() -> Result<()> {
    let (tmc, ws) = applied(Cli::Tofu, cluster("c").hcl())?;
    ws.config(cluster("c").pools(&[pool("md-0", 1, ""), pool("extra", 1, "")]).hcl())?;
    tmc.script("c/extra", Outcome::NeverReady);
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("the pool", || Ok(tmc.names(Kind::Pool).len() == 2))?;
    apply.end_with(Blow::KillProvider)?;

    ws.config(cluster("c").hcl())?;
    ws.apply()?;
    assert_eq!(tmc.names(Kind::Pool), ["md-0"]);
    ws.expect_no_changes()
}

#[test]
fn a_hang_up_ends_the_run_and_the_next_resumes_it() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Terraform, fleet(2))?;
    waiting(&tmc, &ws, 2, 4)?.end_with(Blow::HangUp)?;
    let clusters = uids(&tmc, Kind::Cluster);
    get_ready(&tmc, 2);
    ws.apply()?;
    assert_eq!(uids(&tmc, Kind::Cluster), clusters);
    ws.expect_no_changes()
}
