//! Resource locations, and the cloud zones that follow them.

use interlock_sim::citrix::CUSTOMER_ID;
use interlock_test::hcl::list;

use super::*;

const LOCATION: &str = "citrix_cloud_resource_location";
const ADDRESS: &str = "citrix_cloud_resource_location.it";

fn location(arguments: &str) -> String {
    resource(LOCATION, "it", &overridden(r#"name = "Branch""#, arguments))
}

fn cloud_zone(arguments: &str) -> String {
    resource("citrix_zone", "it", &format!("resource_location_id = {ADDRESS}.id; {arguments}"))
}

#[test]
fn a_zone_declared_with_its_location_is_awaited_changed_and_released() -> Result<()> {
    let zone = r#"description = "One"; metadata = [{ name = "team", value = "a" }]"#;
    let (site, ws) = start_in_the_cloud(Cli::Terraform, location("") + &cloud_zone(zone))?;
    site.configure(|settings| {
        settings.zone_delay = 1;
        settings.zone_lingers = 2;
        settings.missing_is_500 = true;
    });
    site.fault(route::GET_LOCATION, 1, error(500, "Object does not exist."));
    site.fault(route::GET_ZONE, 1, Fault::Disconnect);
    ws.apply()?;
    let body = json!({"name": "Branch", "internalOnly": false, "timeZone": "GMT Standard Time"});
    assert_eq!(site.bodies(route::CREATE_LOCATION)?, [body]);
    let pairs =
        [("ManagedBy", "Terraform"), ("team", "a"), ("Citrix_Zone_Origin", "ResourceLocation")];
    let metadata = pairs.map(|(name, value)| json!({"Name": name, "Value": value}));
    let body = json!({"Name": "Branch", "Description": "One", "Metadata": metadata});
    assert_eq!(site.bodies(route::UPDATE_ZONE)?, [body]);
    assert_eq!(site.sign_ins(), 1, "both services share the apply's token");

    let elsewhere = cloud_zone("").replace(&format!("{ADDRESS}.id"), &format!("{GUID:?}"));
    ws.config(location("") + &elsewhere)?;
    ws.plan()?.expect_actions(&[("citrix_zone.it", "replace")])?;

    let found = data(LOCATION, "it", r#"name = "BRANCH""#);
    let changed = location(r#"internal_only = true; time_zone = "Tokyo Standard Time""#);
    ws.config(changed + &cloud_zone(r#"description = "Two""#) + &found)?;
    mentions(&ws.apply()?.text(), &["0 added, 2 changed, 0 destroyed"])?;
    assert_eq!(site.locations()[0]["timeZone"], "Tokyo Standard Time");
    assert_eq!(site.zone("Branch")?["Description"], "Two");
    assert_eq!(ws.state()?.string(&format!("data.{ADDRESS}"), "id")?, site.locations()[0]["id"]);

    let mut other = workspace(&site, Cli::Terraform, "")?;
    cloud::sign_in_to_the_cloud(&mut other);
    site.edit_zone("Primary", |zone| zone["ResourceLocation"] = json!({"Id": GUID}))?;
    other.expect_generated_imports(list(LOCATION, "") + &list("citrix_zone", ""), 3)?;
    other.write("terraform.tfstate", "")?;

    let warnings = ws.run(&["destroy", "-auto-approve", "-json"])?.warnings();
    error_of(&warnings, "citrix_zone.it", &["only be removed from state"])?;
    assert!(!warnings.contains("outlived"));
    assert_eq!(site.journal().count(route::DELETE_ZONE), 0);
    assert_eq!((site.locations().len(), site.zones().len()), (0, 1));
    Ok(())
}

#[test]
fn a_connector_blocks_a_delete_and_a_lasting_zone_does_not() -> Result<()> {
    let config = location("timeout = { delete = 0.05 }")
        + &resource(LOCATION, "blocked", r#"name = "Blocked""#);
    let (site, ws) = start_in_the_cloud(Cli::Tofu, config)?;
    site.configure(|settings| settings.zone_lingers = usize::MAX);
    ws.apply()?;
    let blocked = format!("{LOCATION}.blocked");
    let id = ws.state()?.string(&blocked, "id")?;
    site.add_connector(&id)?;

    ws.config("")?;
    let output = ws.spawn_apply(&["-json"])?.wait()?.failure()?;
    mentions(&output.errors(), &["400", "is not empty", "Cloud Connector"])?;
    let zone = site.zone("Branch")?;
    mentions(&output.warnings(), &["outlived", zone["Id"].as_str().context("no id")?])?;
    assert_eq!(ws.state()?.addresses(), [blocked]);
    assert_eq!(site.journal().count(route::DELETE_LOCATION), 2);

    site.remove_location(&id);
    ws.apply()?;
    assert!(ws.state()?.addresses().is_empty());
    Ok(())
}

#[test]
fn a_lost_create_is_never_repeated_and_takes_only_a_single_new_namesake() -> Result<()> {
    let (site, ws) = start_in_the_cloud(Cli::Tofu, location("") + &cloud_zone(""))?;
    let older = site.add_location("Branch");
    site.configure(|settings| settings.location_delay = 1);
    site.fault(route::CREATE_LOCATION, 2, Fault::LoseReply);
    let updates = site.fault(route::UPDATE_ZONE, 1, Fault::Reply(Reply::status(204)));
    mentions(&ws.apply()?.text(), &["Another resource location is named", &older])?;
    assert_eq!(ws.state()?.string(ADDRESS, "id")?, site.locations()[1]["id"]);
    assert_eq!(ws.state()?.string("citrix_zone.it", "id")?, site.zones()[2]["Id"]);
    assert_eq!((site.locations().len(), updates.hits()), (2, 1));

    ws.write("terraform.tfstate", "")?;
    let creates = site.hold_requests(route::CREATE_LOCATION);
    let mut apply = ws.spawn_apply(&["-json"])?;
    apply.wait_until("the create", || Ok(creates.held() > 0))?;
    site.add_location("branch");
    creates.open();
    mentions(&apply.wait()?.failure()?.errors(), &["2 new locations", "Import it"])?;
    assert!(ws.state()?.addresses().is_empty());
    assert_eq!(site.journal().count(route::CREATE_LOCATION), 2);
    Ok(())
}

#[test]
fn locations_have_hosts_and_a_permission_of_their_own() -> Result<()> {
    let (site, mut ws) = start_in_the_cloud(Cli::Tofu, data(LOCATION, "it", r#"name = "Branch""#))?;
    let id = site.add_location("Branch");
    let own_host = format!("{CUSTOMER_ID}.xendesktop.net");
    let cases = [
        ("Japan", own_host.as_str(), "api.citrixcloud.jp".to_owned()),
        ("Gov", "", format!("registry.citrixworkspacesapi.us/{CUSTOMER_ID}")),
        ("GovStaging", "", format!("registry.ctxwsstgapi.us/{CUSTOMER_ID}")),
    ];
    ws.env("CITRIX_DISABLE_DAAS_CLIENT", "true");
    for (environment, hostname, base) in cases {
        site.journal().clear();
        ws.env("CITRIX_ENVIRONMENT", environment).env("CITRIX_HOSTNAME", hostname).plan()?;
        assert_eq!(cloud::urls(&site, route::LIST_LOCATIONS), [base + "/resourcelocations"]);
        assert_eq!(site.journal().count(ANY), 2);
    }

    ws.env_remove("CITRIX_DISABLE_DAAS_CLIENT").config(data(
        LOCATION,
        "it",
        r#"name = "Brunch""#,
    ))?;
    mentions(&ws.plan_error()?, &["no resource location \"Brunch\"", "\"Branch\""])?;
    ws.config(resource("citrix_zone", "it", &format!(r#"resource_location_id = "{id}""#)))?;
    site.fault(route::GET_LOCATION, 1, Fault::Reply(Reply::status(403)));
    mentions(&ws.apply_error()?, &["permission for resource locations"])?;
    assert!(site.proxy.refused().is_empty());
    Ok(())
}
