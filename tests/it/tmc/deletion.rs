//! A cluster leaves state only when its own object is gone.

use super::*;

#[test]
fn only_the_clusters_own_404_counts_as_gone() -> Result<()> {
    let config = clusters([
        cluster("gone"),
        cluster("plain"),
        cluster("stuck").policy(BRIEF),
        cluster("forgiven").policy(&format!("{BRIEF}; fail_on_timeout = false")),
    ]) + &group("emptied");
    let (tmc, ws) = applied(Cli::Tofu, config)?;
    tmc.remove(Kind::Cluster, "gone")?;
    tmc.remove(Kind::Group, "emptied")?;
    let missing = || Fault::Reply(error_reply(404, 5, "not found"));
    tmc.fault("GET /**/plain/nodepools", ALWAYS, missing());
    tmc.fault(route::GET_KUBECONFIG, ALWAYS, missing());
    assert_eq!(planned(&ws)?, ["emptied create", "gone create", "plain update"]);

    tmc.fault(route::GET_CLUSTER, 4, Fault::Reply(Reply::html(404, "No such site")));
    ws.plan_error()?;
    tmc.clear_faults();

    // They still look READY at the first polls.
    tmc.configure(|s| s.lag = Duration::from_secs(1));
    ["stuck", "forgiven"].iter().for_each(|name| tmc.script(name, Outcome::NeverDeleted));
    let output = ws.spawn_apply(&["-json", "-destroy", "-refresh=false"])?.wait()?.failure()?;
    mentions(&output.errors(), &["tap/stuck is still being deleted", "DELETING"])?;
    mentions(&output.warnings(), &["tap/forgiven is still being deleted"])?;
    assert_eq!(ws.state()?.addresses(), [address("stuck")]);
    assert!(tmc.object(Kind::Cluster, "plain").is_err());
    Ok(())
}
