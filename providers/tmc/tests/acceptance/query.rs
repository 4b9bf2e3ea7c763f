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

#[test]
fn the_generated_configuration_of_namespaces_and_add_ons_imports_unchanged() -> Result<()> {
    let tmc = Service::start()?;
    let mut ws = tmc.recorded(Cli::Terraform, "fleet", Seed::Everything)?;
    ws.config(tmc.provider_block(Mode::SelfManaged))?;
    ws.env_remove("TF_VAR_host").env_remove("TF_VAR_ca_cert");
    tmc.edit(Kind::Repository, "extras", |it| it["status"]["disabled"] = true.into())?;
    let on_edge = |kind: &str| list(&format!("{PROVIDER}_{kind}"), r#"cluster_name = "edge""#);
    let on_group = list(&format!("{PROVIDER}_helm_feature"), r#"cluster_group_name = "default""#);
    let lists = ["namespace", "helm_feature", "package_repository"].map(on_edge).concat()
        + &on_group.replace("\"all\"", "\"group\"")
        + &list(&format!("{PROVIDER}_workspace"), "");
    let found = ws.query(&lists)?;
    let found = Vec::from_iter(found.iter().filter_map(|line| line.strip_prefix(PROVIDER)));
    let expected = [
        "_helm_feature: attached/attached/edge",
        "_helm_feature: default",
        "_namespace: attached/attached/edge/legacy",
        "_namespace: attached/attached/edge/orders",
        "_package_repository: attached/attached/edge/extras",
        "_package_repository: attached/attached/edge/standard",
        "_workspace: bare",
        "_workspace: default",
        "_workspace: shop",
    ];
    assert_eq!(found, expected);
    ws.expect_generated_imports(lists, expected.len())?;
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}
