//! `moved` blocks from the earlier names of the types.

use interlock_test::both_clis;

use super::*;

both_clis!(every_earlier_name_moves_without_a_write);

const CLOUDS: [(&str, &str); 3] =
    [("aws", "AWS"), ("azure", "AzureRM"), ("gcp", "GoogleCloudPlatform")];
const LOCATION: &str = "citrix_cloud_resource_location";

fn moved(from: &str, to: &str) -> String {
    block("moved", &format!("from = {from}; to = {to}"))
}

/// No release that we serve writes the names in between, so this ages today's state.
fn age(ws: &Workspace) -> Result<()> {
    let mut state = ws.state()?.json;
    for resource in state["resources"].as_array_mut().context("no resources")? {
        let is_its_type = |cloud: &str| resource["type"] == format!("citrix_{cloud}_hypervisor");
        if let Some((cloud, _)) = CLOUDS.iter().find(|(cloud, _)| is_its_type(cloud)) {
            resource["type"] = format!("citrix_daas_{cloud}_hypervisor").into();
            let attributes = resource["instances"][0]["attributes"].as_object_mut();
            attributes
                .context("no attributes")?
                .retain(|name, value| value.is_string() && name != "authentication_mode");
        } else if resource["type"] == LOCATION {
            resource["type"] = "citrix_resource_location".into();
        }
    }
    ws.write("terraform.tfstate", state.to_string())
}

fn every_earlier_name_moves_without_a_write(cli: Cli) -> Result<()> {
    let location = resource(LOCATION, "it", r#"name = "Branch""#);
    let mut before = resource("citrix_daas_zone", "it", &format!("name = {LOCATION}.it.name"));
    let mut after =
        resource("citrix_zone", "it", &format!("resource_location_id = {LOCATION}.it.id"))
            + &moved("citrix_daas_zone.it", "citrix_zone.it")
            + &moved("citrix_resource_location.it", &format!("{LOCATION}.it"));
    for (cloud, connection_type) in CLOUDS {
        let first = format!("first_{cloud}");
        let second = format!("second_{cloud}");
        before += &hypervisor(cloud, &first, &format!(r#"connection_type = "{connection_type}""#))
            .replace(&format!("citrix_{cloud}_"), "citrix_daas_")
            .replace("\nregion", "\naws_region");
        before += &hypervisor(cloud, &second, "");
        for (old_kind, label) in [(DAAS.to_owned(), first), (format!("daas_{cloud}"), second)] {
            after += &hypervisor(cloud, &label, "");
            after +=
                &moved(&hypervisor_address(&old_kind, &label), &hypervisor_address(cloud, &label));
        }
    }
    let (site, ws) = start_in_the_cloud(cli, before + &location)?;
    ws.apply()?;
    make_upstreams(&site, &ws)?;
    age(&ws)?;
    site.journal().clear();
    let report = check_as_upstreams(&ws)?;
    mentions(&report, &["to citrix_gcp_hypervisor,", "to citrix_cloud_resource_location,"])?;

    let wrong =
        after.replace(&hypervisor("aws", "first_aws", ""), &hypervisor("gcp", "first_aws", ""));
    let wrong = wrong.replace("citrix_aws_hypervisor.first_aws", "citrix_gcp_hypervisor.first_aws");
    ws.config(wrong + &location)?;
    mentions(&ws.plan_error()?, &["connection is of type AWS"])?;

    ws.config(after + &location)?;
    mentions(&ws.apply()?.text(), &["0 added, 0 changed, 0 destroyed"])?;
    assert_eq!(write_count(&site), 0);
    let kept = json!({"region": "us-east-1", "secret_key": SECRET, "scopes": []});
    ws.state()?.expect_attributes("citrix_aws_hypervisor.first_aws", kept)?;
    assert_eq!(ws.state()?.string("citrix_zone.it", "id")?, site.zone("Branch")?["Id"]);
    Ok(())
}
