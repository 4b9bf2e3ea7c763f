//! The example of the guide: a cluster with everything that a team needs on it, in one run.

use interlock_test::both_clis;

use super::*;

both_clis!(a_team_gets_its_cluster_namespace_access_and_packages_in_one_run);

fn a_team_gets_its_cluster_namespace_access_and_packages_in_one_run(cli: Cli) -> Result<()> {
    let example =
        fs::read_to_string(in_repository("examples").join(PROVIDER).join("team/main.tf"))?;
    let guide = fs::read_to_string(in_repository("docs/tmc-guide.md"))?;
    assert!(guide.contains(&example), "the guide shows another example");
    let tmc = Service::start()?;
    tmc.configure(|settings| settings.strict_policies = true);
    let ws = tmc.workspace(cli, example)?;
    mentions(&ws.apply()?.text(), &["5 added, 0 changed, 0 destroyed"])?;

    assert_eq!(tmc.object(Kind::Cluster, "orders")?["status"]["phase"], "READY");
    assert_eq!(tmc.object(Kind::Namespace, "orders/checkout")?["spec"]["workspaceName"], "shop");
    assert_eq!(tmc.grants("workspace/shop"), [FOREIGN_GRANT, "workspace.edit GROUP developers"]);
    assert_eq!(tmc.names(Kind::Repository), ["standard"]);
    assert_eq!(ws.outputs()?, json!({"package_namespace": "tanzu-package-repo-global"}));
    assert_eq!(tmc.journal().count(route::LIST_OVERVIEWS), 0, "a lone cluster polls by itself");
    ws.expect_no_changes()?;

    ws.destroy()?;
    for kind in [Kind::Cluster, Kind::Namespace, Kind::Repository] {
        assert_eq!(tmc.names(kind), [""; 0]);
    }
    assert_eq!(tmc.names(Kind::Workspace), ["default"]);
    Ok(())
}
