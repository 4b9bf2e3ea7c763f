//! Throttling, outages, lost replies and replies with nothing in them.

use interlock_sim::tmc::throttled;

use super::*;

#[test]
fn fifty_resources_ride_out_the_rate_limit() -> Result<()> {
    let tmc = Service::start()?;
    let config = String::from_iter((0..50).map(|index| group(&format!("g{index}"))));
    let ws = tmc.workspace(Cli::Tofu, config)?;
    let routes = [route::CREATE_GROUP, route::DELETE_GROUP];
    let faults = routes.map(|route| tmc.fault(route, 20, Fault::Reply(throttled())));
    let gate = tmc.hold_requests(route::GET_GROUP);
    let apply = ws.spawn_apply(&[WIDE])?;
    gate.wait_for(16)?;
    gate.open();
    apply.wait()?.success()?;
    assert_eq!(tmc.names(Kind::Group).len(), 51);
    ws.apply_with(&["-destroy", WIDE])?;
    assert_eq!(tmc.names(Kind::Group), ["default"]);
    assert_eq!(faults.map(|fault| fault.hits()), [20; 2]);
    assert_eq!(tmc.journal().peak(route::API), 16);
    Ok(())
}

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_twice() -> Result<()> {
    let tmc = Service::start()?;
    let secret = on_edge("kubernetes_secret", "s", r#"spec { opaque = { k = "v" } }"#);
    let ws = tmc.workspace(Cli::Terraform, cluster("c").hcl() + &group("g") + &secret)?;
    let routes =
        [route::CREATE_CLUSTER, route::CREATE_POOL, route::CREATE_GROUP, route::CREATE_SECRET];
    let faults = routes.map(|route| tmc.fault(route, 1, Fault::LoseReply));
    ws.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1; 4]);
    assert_eq!((tmc.writes().len(), ws.state()?.addresses().len()), (4, 3));
    ws.expect_no_changes()
}

#[test]
fn a_create_outlasts_passing_refusals_and_sparse_replies() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Tofu, clusters(["busy", "down", "sparse"].map(cluster)))?;
    let reply = |body: Value| Fault::Reply(Reply::json(200, &body));
    let outage = || Fault::Reply(Reply::html(503, "Down"));
    tmc.refuse_pool_writes("busy", 2);
    let faults = [
        tmc.fault(route::CREATE_CLUSTER, 1, outage()),
        tmc.fault(route::CREATE_CLUSTER, 1, Fault::ReplaceReply(Reply::json(200, &json!({})))),
        tmc.fault("GET /v1alpha1/clusters/down", 1, outage()),
        tmc.fault("GET /v1alpha1/clusters/down", 1, Fault::Disconnect),
        tmc.fault("GET /**/down/kubeconfig", 1, reply(json!({}))),
        tmc.fault("GET /v1alpha1/clusters/sparse", 1, reply(json!({"cluster": null}))),
        tmc.fault("GET /**/sparse/nodepools", 1, reply(json!({"nodepools": [null, {}]}))),
    ];
    ws.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1; 7]);
    assert_eq!(tmc.journal().count("POST /**/busy/nodepools"), 3);
    ws.expect_no_changes()?;

    let bodies = [json!({}), json!([1]), json!({"tanzuKubernetesCluster": {"spec": 7}})];
    for body in bodies {
        tmc.fault(route::GET_CLUSTER, 1, reply(body));
    }
    let errors = ws.plan_error()?;
    assert_eq!(errors.matches("incomplete reply").count(), 2);
    mentions(&errors, &["no id for Cluster"])
}

#[test]
fn a_pool_whose_reply_is_lost_in_an_outage_is_in_state() -> Result<()> {
    let (tmc, ws) = applied(Cli::Tofu, cluster("c").hcl())?;
    ws.config(cluster("c").pools(&[pool("md-0", 1, ""), pool("md-1", 1, "")]).hcl())?;
    tmc.fault(route::CREATE_POOL, 1, Fault::LoseReply);
    let down = Fault::Reply(Reply::status(503).header("Retry-After", "3600"));
    tmc.fault("GET /**/nodepools/md-1", 1, Fault::Pass);
    tmc.fault("GET /**/nodepools/md-1", ALWAYS, down);
    mentions(&ws.apply_error()?, &["md-1", "is unknown"])?;
    tmc.clear_faults();
    assert_eq!(pools(&ws, "c")?, ["md-0=1", "md-1=1"]);
    ws.expect_no_changes()
}
