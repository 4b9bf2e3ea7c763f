//! A site's whole hosting, with no other provider, and the examples of the reference.

use interlock_test::both_clis;

use super::*;

both_clis!(a_zone_a_connection_and_nineteen_pools_apply_in_one_run);

fn a_zone_a_connection_and_nineteen_pools_apply_in_one_run(cli: Cli) -> Result<()> {
    let (site, mut ws) = start(cli, "")?;
    ws.copy_from(&in_repository("examples/citrix/hosting"))?;
    site.script_startup("azure-east", 1, "None", "");
    let applied = ws.env("TF_VAR_application_secret", SECRET).apply()?;
    mentions(&applied.text(), &["21 added"])?;
    let connection = site.connection("azure-east")?;
    assert_eq!(connection["Zone"]["Name"], "East");
    assert_eq!(site.connection_secret("azure-east")?.as_deref(), Some(SECRET));
    let pools = site.pools();
    assert_eq!(pools.len(), 19);
    assert!(pools.iter().all(|pool| pool["HypervisorConnection"]["Id"] == connection["Id"]));
    assert_eq!(write_count(&site), 21);
    assert!(!ws.read("terraform.tfstate")?.contains(SECRET));
    ws.expect_no_changes()?;

    ws.destroy()?;
    assert_eq!((site.pools().len(), site.connections().len(), site.zones().len()), (0, 0, 1));
    Ok(())
}

#[test]
fn every_example_applies_and_has_an_import_command() -> Result<()> {
    let (site, on_premises) = start(Cli::Terraform, "")?;
    let mut in_the_cloud = workspace(&site, Cli::Terraform, "")?;
    cloud::sign_in_to_the_cloud(&mut in_the_cloud);
    let mut examples = folders(&in_repository("examples/citrix/resources"))?;
    examples.retain(|folder| !folder.to_string_lossy().ends_with("_resource_pool"));
    let mut imported = Vec::new();
    for (index, example) in examples.iter().enumerate() {
        let config = fs::read_to_string(example.join("resource.tf"))?;
        let needs_cloud = config.contains(WORKSPACES) || config.contains("resource_location");
        let ws = if needs_cloud { &in_the_cloud } else { &on_premises };
        for line in config.lines().filter_map(|line| line.strip_prefix("variable \"")) {
            let name = line.split('"').next().context("no name")?;
            ws.write(format!("{index}.auto.tfvars"), format!("{name} = \"{SECRET}\"\n"))?;
        }
        ws.write(format!("{index}.tf"), config)?;
        let script = fs::read_to_string(example.join("import.sh"))?;
        let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
        imported.push((
            ws,
            command.and_then(|it| it.split(' ').next()).context("no import")?.to_owned(),
        ));
    }
    for ws in [&on_premises, &in_the_cloud] {
        ws.run(&["fmt", "-check", "-diff"])?;
        ws.apply()?;
    }
    assert_eq!(imported.len(), 15);
    for (ws, address) in imported {
        ws.state()?.instance(&address)?;
    }

    let lookup = "examples/citrix/data-sources/citrix_cloud_resource_location/data-source.tf";
    in_the_cloud.write("lookup.tf", fs::read(in_repository(lookup))?)?;
    in_the_cloud.apply()?;
    assert_eq!(in_the_cloud.outputs()?["location_id"], site.locations()[0]["id"]);
    Ok(())
}
