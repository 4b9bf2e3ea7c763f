//! The examples that the documentation shows.

use super::*;

/// A workspace with the provider's example and `file` from each example in `group`.
fn load(site: &Site, cli: Cli, group: &str, file: &str) -> Result<(Workspace, Vec<PathBuf>)> {
    let mut ws = site.workspace(cli, "")?;
    ws.copy_from(&in_repository("examples/citrix/provider"))?;
    ws.env_remove("CITRIX_HOSTNAME").env("TF_VAR_delivery_controller", site.addr().to_string());
    let mut examples = folders(&in_repository("examples/citrix").join(group))?;
    // `hosting::whole` has the others.
    examples.retain(|folder| match group {
        "resources" => folder.to_string_lossy().ends_with("_resource_pool"),
        _ => !folder.ends_with("citrix_cloud_resource_location"),
    });
    for (index, example) in examples.iter().enumerate() {
        ws.write(format!("{index}.tf"), fs::read(example.join(file))?)?;
    }
    ws.run(&["fmt", "-check", "-diff"])?;
    Ok((ws, examples))
}

#[test]
fn every_pool_example_applies_and_imports() -> Result<()> {
    let site = Site::start()?;
    let (ws, examples) = load(&site, Cli::Tofu, "resources", "resource.tf")?;
    ws.apply()?;
    let pools = site.agreed(&ws)?;
    assert_eq!(pools.len(), PLATFORMS.len() + 1);

    let made = ws.state()?;
    ws.write("terraform.tfstate", "")?;
    for example in examples {
        let script = fs::read_to_string(example.join("import.sh"))?;
        let command = script.lines().find_map(|line| line.strip_prefix("terraform import "));
        let (address, id) = command.and_then(|rest| rest.split_once(' ')).context("no import")?;
        ws.import(address, &id.replace("POOL_GUID", &made.string(address, "id")?))?;
    }
    assert_eq!(site.agreed(&ws)?, pools);
    // An import cannot know which metadata is ours, nor the timeouts.
    assert_eq!(ws.plan()?.actions(), [(address("azure", "desktops").as_str(), "update")]);
    Ok(())
}

#[test]
fn every_data_source_example_reads() -> Result<()> {
    let objects = read_json(&fixture("data-sources/objects.json"))?;
    let site = Site::holding(&objects)?;
    let (ws, _) = load(&site, Cli::Terraform, "data-sources", "data-source.tf")?;
    ws.apply()?;
    let zone = &objects["zones"][1]["Id"];
    let expected =
        json!({"connection_id": connection("azure"), "subnets": ["apps"], "zone_id": zone});
    assert_eq!(ws.outputs()?, expected);
    Ok(())
}
