//! Once TMC has accepted a cluster, it is in state.

use interlock_sim::tmc::{FAILURE_MESSAGE, FAILURE_REASON};

use super::*;

#[test]
fn every_failed_create_leaves_a_cluster_that_untaint_keeps() -> Result<()> {
    let tmc = Service::start()?;
    // So that the broken one goes from CREATING straight to ERROR, before it has a pool.
    tmc.configure(|s| s.set_up_time = s.create_time);
    let outcomes = [
        ("broken", Outcome::Error),
        ("bad-pool/md-0", Outcome::Error),
        ("stuck", Outcome::NeverReady),
        ("sick", Outcome::Unhealthy),
        ("locked", Outcome::KubeconfigUnavailable),
        ("forgiven", Outcome::NeverReady),
        ("hasty", Outcome::KubeconfigPending),
    ];
    outcomes.iter().for_each(|(name, outcome)| tmc.script(name, *outcome));
    tmc.fault("POST /**/half/nodepools", 1, refusal("over quota"));
    tmc.fault("GET /v1alpha1/clusters/hidden", ALWAYS, refusal("no such right"));
    let config = clusters(["broken", "bad-pool", "locked", "hidden"].map(cluster))
        + &clusters([
            cluster("half").pools(&[pool("a", 1, ""), pool("b", 2, "")]),
            cluster("stuck").policy(BRIEF),
            cluster("sick").policy(BRIEF),
            cluster("forgiven").policy(&format!("{BRIEF}; fail_on_timeout = false")),
            cluster("hasty").policy("timeout = 0; wait_for_kubeconfig = false"),
        ]);
    let mut ws = tmc.workspace(Cli::Terraform, config)?;
    let output = failed_apply(ws.env("TF_LOG", "info"))?;
    ws.env_remove("TF_LOG");

    let failures: [(&str, &[&str]); 7] = [
        ("broken", &["ERROR", FAILURE_REASON]),
        ("bad-pool", &["pool md-0 is ERROR"]),
        ("stuck", &["CREATING", FAILURE_REASON, FAILURE_MESSAGE, "timeout_policy"]),
        ("sick", &["UNHEALTHY"]),
        ("locked", &["UNAVAILABLE", "wait_for_kubeconfig"]),
        ("hidden", &["no such right"]),
        ("half", &["\"a\"", "over quota"]),
    ];
    let state = ws.state()?;
    for (name, phrases) in failures {
        said_of(&output.errors(), name, &[phrases, &["terraform untaint"]].concat())?;
        assert!(state.is_tainted(&address(name))?);
        assert_eq!(state.string(&address(name), "id")?, format!("supervisor/tap/{name}"));
        ws.run(&["untaint", &address(name)])?;
    }
    said_of(&output.warnings(), "forgiven", &["not ready", "CREATING"])?;
    assert!(!state.is_tainted(&address("forgiven"))? && !state.is_tainted(&address("hasty"))?);
    assert_eq!(pools(&ws, "half")?, ["b=2"]);
    let mut progress = output.stderr.lines().filter(|line| line.contains("[INFO]"));
    assert!(progress.any(|line| line.contains("CREATING") && line.contains(FAILURE_MESSAGE)));

    outcomes.iter().for_each(|(name, _)| tmc.script(name, Outcome::Ready));
    tmc.clear_faults();
    tmc.journal().clear();
    ws.apply()?;
    assert_eq!(tmc.writes(), ["POST broken/nodepools", "POST half/nodepools"]);
    ws.expect_no_changes()
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_the_clusters_and_writes_no_more() -> Result<()> {
    let tmc = Service::start()?;
    tmc.configure(|s| (s.set_up_time, s.create_time) = (HOUR, HOUR));
    let ws = tmc.workspace(Cli::Tofu, clusters(["one", "two"].map(cluster)))?;
    // One is interrupted before it hears that it was accepted, the other during its set-up.
    let gate = tmc.hold_replies(route::CREATE_CLUSTER);
    let mut apply = ws.spawn_apply(&["-json"])?;
    gate.wait_for(1)?;
    gate.let_others_pass();
    apply.wait_until("the set-up", || {
        let looks = tmc.journal().calls(route::GET_CLUSTER);
        Ok(tmc.names(Kind::Cluster).len() == 2 && looks.iter().any(|call| call.status == Some(200)))
    })?;
    apply.interrupt()?;
    apply.wait_for_output("Interrupt received")?;
    gate.open();
    let warnings = apply.wait()?.failure()?.warnings();
    assert_eq!(tmc.journal().count(route::CREATE_POOL), 0);
    for name in ["one", "two"] {
        said_of(&warnings, name, &["next apply finishes it"])?;
        assert_eq!(pools(&ws, name)?, [""; 0]);
    }
    tmc.clock().advance(3600);
    tmc.journal().clear();
    ws.apply()?;
    assert_eq!(tmc.writes(), ["POST one/nodepools", "POST two/nodepools"]);
    Ok(())
}

#[test]
fn a_taken_name_gives_an_import_command_that_works() -> Result<()> {
    let tmc = Service::start()?;
    tmc.add_cluster("orphan")?;
    let ws = tmc.workspace(Cli::Terraform, cluster("orphan").hcl() + &group("default"))?;
    let errors = ws.apply_error()?;
    let command = format!("terraform import '{}' 'supervisor/tap/orphan'", address("<name>"));
    said_of(&errors, "orphan", &["already exists", &command])?;
    said_of(&errors, "default", &["terraform import", "_cluster_group.<name>' 'default'"])?;
    assert!(!errors.contains("untaint"));
    assert_eq!((tmc.writes().len(), ws.state()?.addresses().len()), (0, 0));

    // Someone takes the name between the check and the write.
    ws.config(cluster("orphan").hcl())?;
    tmc.fault(route::GET_CLUSTER, 3, Fault::Reply(error_reply(404, 5, "orphan not found")));
    said_of(&ws.apply_error()?, "orphan", &[&command])?;
    assert_eq!((tmc.writes().len(), ws.state()?.addresses().len()), (1, 0));
    ws.import(&address("orphan"), "supervisor/tap/orphan")?;
    assert_eq!(pools(&ws, "orphan")?, ["md-0=1"]);
    Ok(())
}

#[test]
fn a_namesake_that_is_being_deleted_is_waited_out() -> Result<()> {
    let tmc = Service::start()?;
    tmc.add_cluster("again")?;
    let old = tmc.object(Kind::Cluster, "again")?;
    tmc.script("again", Outcome::NeverDeleted);
    tmc.start_deleting("again")?;
    let ws = tmc.workspace(Cli::Tofu, cluster("again").hcl())?;
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("two polls", || Ok(tmc.journal().count(route::GET_CLUSTER) >= 2))?;
    assert_eq!(tmc.writes(), [""; 0]);
    tmc.script("again", Outcome::Ready);
    apply.wait()?.success()?;
    let uid = ws.state()?.attributes(&address("again"))?["meta"][0]["uid"].clone();
    assert_eq!(uid, tmc.object(Kind::Cluster, "again")?["meta"]["uid"]);
    assert_ne!(uid, old["meta"]["uid"]);
    Ok(())
}

#[test]
fn pools_wait_for_the_set_up_but_not_for_ever() -> Result<()> {
    let tmc = Service::start()?;
    tmc.configure(|s| s.creating_until_pool = true);
    let ws = tmc.workspace(Cli::Terraform, cluster("slow").hcl())?;
    let mut apply = ws.spawn_apply(&[])?;
    apply.wait_until("two polls", || {
        let looks = tmc.journal().calls(route::GET_CLUSTER);
        Ok(looks.iter().filter(|call| call.status == Some(200)).count() >= 2)
    })?;
    assert_eq!(tmc.writes(), ["POST tap/tanzukubernetesclusters"]);
    apply.wait()?.success()?;
    assert_eq!(pools(&ws, "slow")?, ["md-0=1"]);
    Ok(())
}
