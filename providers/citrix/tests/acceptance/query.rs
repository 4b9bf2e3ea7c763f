//! `terraform query`.

use interlock_test::hcl::list;

use super::*;

#[test]
fn the_generated_configuration_of_every_platform_imports_unchanged() -> Result<()> {
    let config = PLATFORMS.map(|kind| pool(kind, kind, "")).concat();
    let (site, _made) = applied(Cli::Terraform, config)?;
    let ws = site.workspace(Cli::Terraform, "")?;
    let on = |kind| list(&type_name("aws"), &format!("hypervisor = {:?}", connection(kind)));
    assert_eq!((ws.query(on("aws"))?.len(), ws.query(on("gcp"))?.len()), (1, 0));

    let lists = PLATFORMS.map(|kind| list(&type_name(kind), ""));
    ws.expect_generated_imports(lists.concat(), PLATFORMS.len())?;
    assert_eq!(site.writes(), 0);
    Ok(())
}
