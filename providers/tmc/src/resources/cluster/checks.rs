//! The plan's check of a cluster against its class.

use interlock::{Attr, Cx, Error, Plan, Result, ResultExt};

use super::spec::{Nodes, Pool, PoolSpec, Spec, Topology};
use super::{Cluster, Names, variables};
use crate::Tmc;
use crate::api::ClusterName;
use crate::class::{Class, Usage};

/// Only what changes is checked, and only once it is known, so a cluster that exists is never held
/// up by its class.
pub async fn against_class(plan: &Plan<Cluster>, tmc: &Tmc, cx: &Cx) -> Result<()> {
    let topology = Cluster::ATTR.spec.then(Spec::ATTR.topology);
    let class_at = topology.then(Topology::ATTR.cluster_class);
    let management_cluster = plan.get(Names::ATTR.management_cluster_name.of_whole()).known();
    let provisioner = plan.get(Names::ATTR.provisioner_name.of_whole()).known();
    let (Some(management_cluster), Some(provisioner)) = (management_cluster, provisioner) else {
        return Ok(());
    };
    if !plan.changes(topology.clone()) || plan.config().get(class_at.clone()).is_unknown() {
        return Ok(());
    }
    let name = plan.get(class_at.clone()).known().unwrap_or_default();
    let named = ClusterName {
        management_cluster: &management_cluster,
        provisioner: &provisioner,
        name: &name,
    };
    let classes = tmc
        .classes(cx, named)
        .await
        .context("Cannot fetch the cluster class")
        .at(class_at.clone())?;
    match (classes.iter().find(|class| class.name == name), classes.as_slice()) {
        (Some(class), _) => check(plan, class, cx),
        // Which of several the service would pick is not known.
        (None, [only]) if name.is_empty() => check(plan, only, cx),
        (None, _) if name.is_empty() || !plan.changes(class_at.clone()) => {}
        (None, _) => {
            let all = tmc.classes(cx, ClusterName { name: "", ..named }).await.unwrap_or_default();
            let known: Vec<&str> = all.iter().map(|class| class.name.as_str()).collect();
            let error = Error::new(format!(
                "There is no cluster class {name:?} in {management_cluster}/{provisioner}"
            ));
            return Err(error.hint(format!("Its classes: {known:?}.")).at(class_at));
        }
    }
    Ok(())
}

fn check(plan: &Plan<Cluster>, class: &Class, cx: &Cx) {
    let topology = Cluster::ATTR.spec.then(Spec::ATTR.topology);
    let changed = |attr: &Attr<Cluster, String>| {
        if plan.changes(attr.clone()) { plan.get(attr.clone()).known() } else { None }
    };
    let check_variables = |attr: Attr<Cluster, String>, usage: Usage| {
        let Some(Ok(values)) = changed(&attr).map(|json| variables::parse(&json)) else { return };
        for violation in class.violations(&values, usage) {
            cx.error(
                Error::new(violation)
                    .context(format!("Invalid value for `{}`", attr.path()))
                    .at(attr.clone()),
            );
        }
    };
    check_variables(topology.then(Topology::ATTR.cluster_variables), Usage::Variables);
    check_variables(
        topology.then(Topology::ATTR.control_plane).then(Nodes::ATTR.overrides.of_whole()),
        Usage::Overrides,
    );

    let pools = topology.then(Topology::ATTR.nodepool);
    for spec in (0..plan.count(pools.clone())).map(|index| pools.index(index).then(Pool::ATTR.spec))
    {
        check_variables(spec.then(Nodes::ATTR.overrides.of_whole()), Usage::Overrides);
        let worker_at = spec.then(PoolSpec::ATTR.worker_class);
        if let Some(worker) = changed(&worker_at)
            && !class.worker_classes.is_empty()
            && !class.worker_classes.contains(&worker)
        {
            let error = Error::new(format!("Class {} has no worker class {worker:?}", class.name));
            cx.error(
                error.hint(format!("It has: {}.", class.worker_classes.join(", "))).at(worker_at),
            );
        }
    }
}
