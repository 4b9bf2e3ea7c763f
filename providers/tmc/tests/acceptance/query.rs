//! `terraform query`.

use interlock_test::hcl::list;

use super::*;

#[test]
fn the_generated_configuration_of_clusters_and_groups_imports_unchanged() -> Result<()> {
    let tmc = Service::start()?;
    tmc.add_cluster("first")?;
    tmc.add_cluster("second")?;
    let ws = tmc.workspace(Cli::Terraform, "")?;
    let lists = list(&format!("{PROVIDER}_tanzu_kubernetes_cluster"), PLACE)
        + &list(&format!("{PROVIDER}_cluster_group"), "");
    let found = ws.query(&lists)?;
    let names = Vec::from_iter(found.iter().filter_map(|line| line.rsplit(' ').next()));
    assert_eq!(names, ["default", "supervisor/tap/first", "supervisor/tap/second"]);
    ws.expect_generated_imports(lists, 3)?;
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}
