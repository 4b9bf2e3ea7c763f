//! An update sends what changed, over a fresh read, and waits for its own rollout.

use interlock_sim::tmc::CREATOR_LABEL;

use super::*;

const UBUNTU: &str = r#"os_image { name = "ubuntu"; version = "22.04"; arch = "amd64" }"#;

#[test]
fn only_what_changed_is_sent() -> Result<()> {
    let before = clusters(["patient", "moved", "grown", "scaled"].map(cluster))
        + &cluster("shrunk").pools(&[pool("first", 1, UBUNTU), pool("second", 1, "")]).hcl();
    let (tmc, ws) = applied(Cli::Terraform, before + &group("blue"))?;
    let moved = tmc.object(Kind::Cluster, "moved")?;
    let second = tmc.object(Kind::Pool, "shrunk/second")?;
    assert_eq!(second["spec"]["osImage"]["name"], "photon");
    tmc.edit(Kind::Pool, "scaled/md-0", |pool| pool["spec"]["autoscaling"] = json!({"max": 9}))?;

    let after = clusters([
        cluster("patient").policy("timeout = 90"),
        cluster("moved").group("blue"),
        cluster("grown").pools(&[pool("new", 2, UBUNTU), pool("md-0", 1, "")]),
        cluster("scaled").pools(&[pool("md-0", 0, "")]),
        cluster("shrunk").pools(&[pool("second", 1, "")]),
    ]);
    ws.config(after + &group("blue"))?;
    ws.apply()?;
    let expected = [
        "DELETE nodepools/first",
        "POST grown/nodepools",
        "PUT nodepools/md-0",
        "PUT tanzukubernetesclusters/moved",
    ];
    assert_eq!(tmc.writes(), expected);
    assert_eq!(tmc.journal().count("GET /v1alpha1/clusters/patient"), 0);
    let now = tmc.object(Kind::Cluster, "moved")?;
    assert_eq!(now["spec"]["clusterGroupName"], "blue");
    assert_eq!(now["spec"]["topology"], moved["spec"]["topology"]);
    assert_eq!(tmc.object(Kind::Pool, "shrunk/second")?["spec"], second["spec"]);
    assert!(tmc.object(Kind::Pool, "shrunk/first").is_err(), "the removal was not awaited");
    assert_eq!(tmc.object(Kind::Pool, "scaled/md-0")?["spec"]["autoscaling"]["max"], 9);
    assert_eq!(pools(&ws, "scaled")?, ["md-0=0"]);
    assert_eq!(pools(&ws, "grown")?, ["new=2", "md-0=1"]);
    ws.expect_no_changes()
}

#[test]
fn a_write_is_laid_over_a_fresh_read_again_after_each_conflict() -> Result<()> {
    let config = |meta: &str| {
        let meta = format!("meta {{ {meta} }}");
        cluster("c").with(&meta).hcl() + &resource("cluster_group", "g", &meta)
    };
    let (tmc, ws) = applied(Cli::Tofu, config(r#"labels = { old = "1" }"#))?;
    ws.config(config(r#"labels = { new = "2" }; annotations = { note = "3" }"#))?;
    ws.run(&["plan", "-out=saved.tfplan"])?;
    tmc.edit(Kind::Cluster, "c", |cluster| cluster["spec"]["novelty"] = true.into())?;
    tmc.set_variable("c", "ntp", "theirs.example.com".into())?;
    tmc.configure(|s| s.conflicts = 3);
    ws.run(&["apply", "saved.tfplan"])?;

    assert_eq!(tmc.writes().len(), 2 + 3);
    for (kind, name) in [(Kind::Cluster, "c"), (Kind::Group, "g")] {
        let meta = &tmc.object(kind, name)?["meta"];
        assert_eq!(meta["labels"], json!({"new": "2", CREATOR_LABEL: "operator"}));
        assert_eq!(meta["annotations"]["note"], "3");
    }
    assert_eq!(tmc.object(Kind::Cluster, "c")?["spec"]["novelty"], true);
    assert_eq!(tmc.variables("c")?["ntp"], "theirs.example.com");
    for call in tmc.journal().calls(route::UPDATE_CLUSTER) {
        mentions(&call.body, &["resourceVersion"])?;
        for derived in ["TKR_DATA", "nodePools", "\"status\"", "kubeconfig"] {
            assert!(!call.body.contains(derived), "{derived} was sent back");
        }
    }
    ws.expect_no_changes()?;

    // The service has made the change, yet says that there was none to make.
    let nothing = Fault::ReplaceReply(error_reply(400, 3, "nothing to update"));
    let fault = tmc.fault("PUT /**", 2, nothing);
    ws.config(config(r#"description = "No labels""#))?;
    ws.apply()?;
    assert_eq!(fault.hits(), 2);
    ws.expect_no_changes()
}

#[test]
fn a_failed_update_reports_everything_and_keeps_true_state() -> Result<()> {
    let before = clusters(["refused", "failing", "stuck"].map(cluster))
        + &cluster("pools").pools(&["a", "b", "c"].map(|name| pool(name, 1, ""))).hcl();
    let (tmc, ws) = applied(Cli::Terraform, before)?;
    tmc.fault("PUT /**/nodepools/a", 1, refusal("no resizing"));
    tmc.fault(route::CREATE_POOL, 1, refusal("no adding"));
    tmc.fault(route::DELETE_POOL, 1, refusal("no deleting"));
    tmc.fault("PUT /**/tanzukubernetesclusters/refused", 1, refusal("no upgrading"));
    tmc.script("failing", Outcome::UpgradeFailed);
    tmc.script("stuck", Outcome::NeverReady);
    tmc.configure(|s| s.rollout_time = Duration::from_secs(6));
    ws.config(clusters([
        cluster("pools").pools(&["a", "d", "b"].map(|name| pool(name, 2, ""))),
        cluster("refused").version(NEXT_VERSION),
        cluster("failing").version(NEXT_VERSION),
        cluster("stuck").version(NEXT_VERSION).policy(BRIEF),
    ]))?;
    let errors = failed_apply(&ws)?.errors();
    said_of(&errors, "pools", &["no resizing", "no adding", "no deleting"])?;
    said_of(&errors, "refused", &["no upgrading"])?;
    said_of(&errors, "failing", &["UPGRADE_FAILED"])?;
    said_of(&errors, "stuck", &["UPGRADING", "HEALTHY", "Ready is"])?;
    assert_eq!(pools(&ws, "pools")?, ["a=1", "b=2", "c=1"]);
    assert_eq!(topology(&ws, "refused")?["version"], VERSION);
    assert_eq!(topology(&ws, "stuck")?["version"], NEXT_VERSION);
    assert_eq!(planned(&ws)?, ["pools update", "refused update"]);
    Ok(())
}

#[test]
fn an_upgrade_does_not_end_on_the_ready_from_before_it() -> Result<()> {
    let (tmc, ws) = applied(Cli::Tofu, cluster("c").hcl())?;
    tmc.configure(|s| (s.lag, s.rollout_time, s.token_lifetime) = (HOUR, HOUR, HOUR * 3));
    ws.config(cluster("c").version(NEXT_VERSION).hcl())?;
    let mut apply = ws.spawn_apply(&[])?;
    let polls = || tmc.journal().count(route::GET_OVERVIEW);
    for phase in ["READY", "UPGRADING"] {
        let before = polls();
        apply.wait_until("two polls", || Ok(polls() >= before + 2))?;
        assert_eq!(tmc.object(Kind::Cluster, "c")?["status"]["phase"], phase);
        tmc.clock().advance(3600);
    }
    apply.wait()?.success()?;
    assert_eq!(tmc.object(Kind::Cluster, "c")?["status"]["phase"], "READY");
    Ok(())
}
