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
    tmc.fault(route::GET_KUBECONFIG, ALWAYS, Fault::Reply(error_reply(404, 5, "no kubeconfig")));
    // Words that name no object count once the list agrees.
    let vague = Fault::Reply(error_reply(404, 5, "Not Found"));
    tmc.fault("GET /**/tanzukubernetesclusters/gone", ALWAYS, vague);
    assert_eq!(planned(&ws)?, ["emptied create", "gone create"]);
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

#[test]
fn a_404_that_is_not_about_the_object_drops_nothing() -> Result<()> {
    let three = ["a", "b", "c"].map(|name| pool(name, 1, ""));
    let secret = on_edge("kubernetes_secret", "s", r#"spec { opaque = { k = "value" } }"#);
    let (tmc, ws) =
        applied(Cli::Terraform, cluster("c").pools(&three).hcl() + &group("g") + &secret)?;
    tmc.configure(|settings| settings.page_size = 2);
    ws.expect_no_changes()?;
    assert_eq!(tmc.journal().count(route::LIST_POOLS), 2);

    let first_page = json!({"totalCount": "3", "nodepools": [{"fullName": {"name": "a"}}]});
    let unrouted = error_reply(404, 5, "Not Found");
    for (route, reply, phrase) in [
        (route::GET_CLUSTER, unrouted.clone(), "still lists"),
        (route::GET_GROUP, Reply::json(404, &json!({"code": 404})), "still lists"),
        ("GET /**/secrets/*", Reply::html(404, "No such site"), "still lists"),
        (route::LIST_POOLS, unrouted.clone(), "404"),
        (route::GET_KUBECONFIG, unrouted, "404"),
        (route::LIST_POOLS, Reply::json(200, &first_page), "a part of the list"),
    ] {
        tmc.fault(route, ALWAYS, Fault::Reply(reply));
        mentions(&ws.plan_error().context(route)?, &[phrase])?;
        tmc.clear_faults();
    }

    // The block's first address is its `endpoint`.
    let host = tmc.addr().to_string();
    let astray = ws.read("provider.tf")?.replacen(&host, &format!("{host}/tmc"), 1);
    ws.write("provider.tf", astray)?;
    let errors = ws.plan_error()?;
    for label in ["c", "g", "s"] {
        said_of(&errors, label, &["404", "`endpoint`"])?;
    }
    ws.expect_failure(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert_eq!(ws.state()?.addresses().len(), 3);
    Ok(())
}
