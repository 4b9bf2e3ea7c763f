//! `moved` blocks from the earlier names of the types.

use super::*;

const CLOUDS: [&str; 3] = ["aws", "azure", "gcp"];
const LOCATION: &str = "citrix_cloud_resource_location";

fn moved(from: &str, to: &str) -> String {
    block("moved", &format!("from = {from}; to = {to}"))
}

/// The configuration of v0.3.2, rewritten as the guide says.
fn moved_config() -> Result<String> {
    let mut config = Case::Old.config()?.replace("citrix_daas_zone", "citrix_zone");
    config = config.replace("aws_region      =", "region =");
    let is_obsolete = |line: &&str| line.contains("connection_type") || line.contains("aws_region");
    config = config.split_inclusive('\n').filter(|line| !is_obsolete(line)).collect();
    config += &moved("citrix_daas_zone.old", "citrix_zone.old");
    for cloud in CLOUDS {
        let header = |kind| format!(r#""citrix_{kind}_hypervisor" "{cloud}""#);
        config = config.replace(&header(DAAS), &header(cloud));
        config += &moved(&hypervisor_address(DAAS, cloud), &hypervisor_address(cloud, cloud));
    }
    Ok(config)
}

fn expect_move_alone(site: &Site, ws: &Workspace, config: &str) -> Result<()> {
    ws.config(config)?;
    mentions(&ws.apply()?.text(), &["0 added, 0 changed, 0 destroyed"])?;
    assert_eq!(write_count(site), 0);
    Ok(())
}

#[test]
fn the_state_of_the_old_types_moves_without_a_write() -> Result<()> {
    let (site, ws) = Case::Old.take_over(Cli::Terraform, &Case::Old.state()?)?;
    let wrong = hypervisor("gcp", "aws", &format!(r#"zone = "{GUID}""#))
        + &moved("citrix_daas_hypervisor.aws", "citrix_gcp_hypervisor.aws");
    ws.config(wrong)?;
    mentions(&ws.plan_error()?, &["connection is of type AWS"])?;

    expect_move_alone(&site, &ws, &moved_config()?)?;
    let kept = json!({"region": "us-east-1", "secret_key": "fake-secret-1", "scopes": []});
    ws.state()?.expect_attributes("citrix_aws_hypervisor.aws", kept)?;
    assert_eq!(ws.state()?.string("citrix_zone.old", "id")?, site.zone("Old")?["Id"]);
    Ok(())
}

/// No recorded release has the names in between, or the old zone in the cloud. So this gives the
/// state of v1.0.38 those names, and takes away the attributes that came later.
#[test]
fn the_names_in_between_move_without_a_write() -> Result<()> {
    let mut state: Value = serde_json::from_str(&Case::Cloud.state()?)?;
    let mut config = Case::Cloud.config()?;
    for resource in state["resources"].as_array_mut().context("no resources")? {
        let now = resource["type"].as_str().context("no type")?.to_owned();
        let label = resource["name"].as_str().context("no name")?.to_owned();
        let attributes = resource["instances"][0]["attributes"].as_object_mut();
        let attributes = attributes.context("no attributes")?;
        let before = if now == LOCATION {
            "citrix_resource_location".to_owned()
        } else if now == "citrix_zone" {
            attributes.remove("resource_location_id");
            "citrix_daas_zone".to_owned()
        } else if label == "plain" {
            attributes.retain(|name, value| value.is_string() && name != "authentication_mode");
            now.replace("citrix_", "citrix_daas_")
        } else {
            continue;
        };
        config += &moved(&format!("{before}.{label}"), &format!("{now}.{label}"));
        resource["type"] = before.into();
    }
    assert_eq!(config.matches("moved {").count(), CLOUDS.len() + 2);
    let report = check("citrix", state.to_string())?.success()?.stdout;
    mentions(&report, &["to citrix_gcp_hypervisor,", "to citrix_cloud_resource_location,"])?;

    let (site, ws) = Case::Cloud.take_over(Cli::Tofu, &state.to_string())?;
    expect_move_alone(&site, &ws, &config)?;
    assert_eq!(ws.state()?.string("citrix_zone.it", "id")?, site.zone("Branch")?["Id"]);
    Ok(())
}
