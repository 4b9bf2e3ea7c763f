//! On-premises zones.

use super::*;

#[test]
fn a_zone_changes_in_place_and_keeps_what_it_does_not_set() -> Result<()> {
    let config = |arguments: &str, old_name: &str| {
        resource("citrix_zone", "z", arguments)
            + &resource("citrix_daas_zone", "z", &format!(r#"name = "{old_name}""#))
            + &hypervisor("vsphere", "it", "zone = citrix_zone.z.id")
    };
    let tagged = r#"name = "A"; metadata = [{ name = "team", value = "a" }]"#;
    let (site, ws) = start(Cli::Terraform, config(tagged, "Old A"))?;
    ws.apply()?;
    let unset = json!({"description": "", "resource_location_id": null});
    ws.state()?.expect_attributes("citrix_zone.z", unset)?;
    for zone in ["A", "Old A"] {
        site.edit_zone(zone, |zone| {
            zone["Description"] = "From the console".into();
            let mut metadata = Vec::from_iter(items(&zone["Metadata"]).cloned());
            metadata.push(json!({"Name": "Foreign", "Value": "1"}));
            zone["Metadata"] = metadata.into();
        })?;
    }

    ws.config(config(r#"name = "B""#, "Old B"))?;
    mentions(&ws.apply_with(&["-refresh=false"])?.text(), &["0 added, 2 changed, 0 destroyed"])?;
    for zone in [site.zone("B")?, site.zone("Old B")?] {
        assert_eq!(zone["Description"], "From the console");
        assert_eq!(metadata_value(&zone, "Foreign"), "1");
        assert!(metadata_value(&zone, "team").is_null());
    }
    ws.config(config(r#"name = "B"; description = """#, "Old B"))?;
    mentions(&ws.apply()?.text(), &["0 added, 1 changed, 0 destroyed"])?;
    assert_eq!(site.zone("B")?["Description"], "");

    let id = ws.state()?.string("citrix_zone.z", "id")?;
    ws.config(hypervisor("vsphere", "it", &format!(r#"zone = "{id}""#)))?;
    let output = ws.spawn_apply(&["-json"])?.wait()?.failure()?;
    mentions(&output.errors(), &["not empty", "holds connections"])?;
    assert_eq!(output.warnings(), "");
    assert_eq!(ws.state()?.addresses(), ["citrix_vsphere_hypervisor.it", "citrix_zone.z"]);
    // The connection no longer depends on the zone, so a destroy could take them in either order.
    site.remove_connection("it");
    Ok(())
}
