//! Clusters that wait together share one list call.

use interlock_test::Running;

use super::*;

const COUNT: usize = 24;

/// An apply of clusters that are stuck in CREATING.
fn stuck(tmc: &Service, cli: Cli) -> Result<(Workspace, Running, Vec<String>)> {
    let names = Vec::from_iter((0..COUNT).map(|index| format!("c{index}")));
    for name in &names {
        tmc.script(name, Outcome::NeverReady);
    }
    let ws = tmc.workspace(cli, clusters(names.iter().map(|name| cluster(name))))?;
    let mut apply = ws.spawn_apply(&["-json", WIDE])?;
    apply.wait_until("every pool", || Ok(tmc.names(Kind::Pool).len() == COUNT))?;
    Ok((ws, apply, names))
}

#[test]
fn one_list_serves_every_waiting_cluster_and_its_own_status_decides() -> Result<()> {
    let tmc = Service::start()?;
    let (ws, mut apply, names) = stuck(&tmc, Cli::Tofu)?;
    let lists = || tmc.journal().count(route::LIST_OVERVIEWS);
    tmc.journal().clear();
    apply.wait_until("four lists", || Ok(lists() >= 4))?;
    tmc.script("c0", Outcome::Error);
    for name in &names[1..] {
        tmc.script(name, Outcome::Ready);
    }
    said_of(&apply.wait()?.failure()?.errors(), "c0", &["The cluster is ERROR"])?;
    assert_eq!(ws.state()?.addresses().len(), COUNT);

    // Each reads its own status once after the list, and at most twice as it begins to wait.
    let own_polls = tmc.journal().count(route::GET_OVERVIEW);
    assert!((COUNT..=2 * COUNT + 4).contains(&own_polls), "{own_polls} polls");
    assert_eq!(tmc.journal().peak(route::LIST_OVERVIEWS), 1);
    assert_eq!(tmc.journal().count(route::GET_KUBECONFIG), 2 * COUNT - 1);
    Ok(())
}

#[test]
fn clusters_go_back_to_their_own_polls_if_the_list_is_refused() -> Result<()> {
    let tmc = Service::start()?;
    let refused = tmc.fault(route::LIST_OVERVIEWS, ALWAYS, refusal("no listing"));
    let (_ws, mut apply, names) = stuck(&tmc, Cli::Tofu)?;
    apply.wait_until("a list", || Ok(refused.hits() > 0))?;
    for name in &names {
        tmc.script(name, Outcome::Ready);
    }
    apply.wait()?.success()?;
    assert!(refused.hits() <= COUNT, "{} lists", refused.hits());
    Ok(())
}
