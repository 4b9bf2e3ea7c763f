//! Plans, updates and drift.

use super::*;

#[test]
fn a_plan_that_only_creates_looks_up_each_name_and_writes_nothing() -> Result<()> {
    let site = Site::start()?;
    let config: String = PLATFORMS.iter().chain(&[DAAS]).map(|kind| pool(kind, kind, "")).collect();
    assert_eq!(site.workspace(Cli::Tofu, config)?.plan()?.actions().len(), 10);
    assert_eq!((site.journal().count(route::GET_POOL), site.writes()), (10, 0));
    Ok(())
}

#[test]
fn any_spelling_is_found_and_kept() -> Result<()> {
    let guid = format!(r#"hypervisor = "{}""#, connection("nutanix").to_uppercase());
    let cases = [
        ("aws", r#"vpc = "MAIN-VPC"; availability_zone = "US-EAST-1A""#),
        (
            "azure",
            r#"region = "EASTUS"; virtual_network_resource_group = "RG-Network"; virtual_network = "VNET-01""#,
        ),
        (DAAS, r#"region = "eastus"; subnets = ["Spare", "APPS"]"#),
        ("gcp", r#"project_name = "Demo-Project"; vpc = "Main-VPC"; shared_vpc = false"#),
        ("nutanix", &guid),
        ("openshift", r#"namespace = "Desktops"; storage = [{ storage_name = "FAST" }]"#),
        ("scvmm", r#"host = "HV-02"; host_group = "branch"; networks = ["lab"]"#),
        ("vsphere", r#"cluster = { datacenter = "MAIN DC", cluster_name = "gold" }"#),
        ("xenserver", r#"storage = [{ storage_name = "Local SSD" }, { storage_name = "Bulk" }]"#),
    ];
    let config: String = cases.iter().map(|(kind, changes)| pool(kind, kind, changes)).collect();
    let (site, ws) = applied(Cli::Terraform, config)?;
    ws.expect_no_changes()?;
    assert_eq!(ws.state()?.attributes(&address(DAAS, DAAS))?["subnets"], json!(["Spare", "APPS"]));
    assert_eq!(site.agreed(&ws)?.len(), cases.len());
    Ok(())
}

#[test]
fn a_pool_is_replaced_only_when_it_must_be() -> Result<()> {
    let grouped = r#"host = "hv-02"; host_group = "Branch""#;
    let silver = r#"cluster = { datacenter = "Main DC", cluster_name = "Silver" }"#;
    let respelled = r#"cluster = { datacenter = "main dc", cluster_name = "GOLD" }"#;
    let cases = [
        ("azure", "", r#"region = "West Europe""#, true),
        ("azure", "", r#"region = "eastus""#, false),
        ("azure", "", r#"virtual_network = "vnet-02""#, true),
        ("azure", "", r#"subnets = ["spare"]"#, false),
        ("aws", "", "timeout = { update = 7 }", false),
        (DAAS, "", r#"subnets = ["spare"]"#, true),
        (DAAS, "", "subnets = null; region = null", false),
        ("gcp", "", "shared_vpc = true", true),
        ("gcp", "", "shared_vpc = false", false),
        ("scvmm", grouped, r#"host = "hv-02"; host_group = "Other""#, true),
        ("scvmm", grouped, r#"host = "hv-02"; host_group = "BRANCH""#, false),
        ("vsphere", "", silver, true),
        ("vsphere", "", respelled, false),
        ("xenserver", "", "use_local_storage_caching = true", true),
    ];
    let labelled = || cases.iter().enumerate().map(|(index, case)| (format!("case_{index}"), case));
    let before: String =
        labelled().map(|(label, (kind, old, ..))| pool(kind, &label, old)).collect();
    let (site, ws) = applied(Cli::Tofu, before)?;
    let ids = site.agreed(&ws)?;

    ws.config(
        labelled().map(|(label, (kind, _, new, _))| pool(kind, &label, new)).collect::<String>(),
    )?;
    let plan = ws.plan()?;
    for (label, (kind, _, new, is_replaced)) in labelled() {
        let found = plan.actions().contains(&(&address(kind, &label), "replace"));
        assert_eq!(found, *is_replaced, "{kind}: {new}");
    }

    let kept = labelled().map(|(label, (kind, old, new, is_replaced))| {
        pool(kind, &label, if *is_replaced { old } else { new })
    });
    ws.config(kept.collect::<String>())?;
    ws.apply()?;
    assert_eq!(site.agreed(&ws)?, ids);
    ws.expect_no_changes()
}

#[test]
fn drift_is_seen_and_repaired() -> Result<()> {
    let tagged = r#"metadata = [{ name = "team", value = "euc" }]"#;
    let config = pool("azure", "renamed", "")
        + &pool("aws", "deleted", "")
        + &pool("gcp", "retagged", tagged)
        + &pool("gcp", "annotated", tagged)
        + &pool("nutanix", "narrowed", r#"networks = ["vlan-20", "vlan-10"]"#)
        + &pool("xenserver", "superseded", "");
    let (site, ws) = applied(Cli::Terraform, config)?;
    let entry = |name: &str, value: &str| json!({"Name": name, "Value": value});
    site.edit_pool("renamed", |pool| pool["Name"] = "by hand".into())?;
    site.remove_pool("deleted")?;
    site.edit_pool("retagged", |pool| pool["Metadata"] = json!([entry("team", "other")]))?;
    site.edit_pool("annotated", |pool| {
        pool["Metadata"] = json!([entry("x", "1"), entry("team", "euc")])
    })?;
    site.edit_pool("narrowed", |pool| pool["Networks"] = json!([pool["Networks"][0]]))?;
    site.edit_pool("superseded", |pool| pool["Storage"][0]["Superseded"] = true.into())?;

    let plan = ws.plan()?;
    let expected = [
        (address("aws", "deleted"), "create"),
        (address("azure", "renamed"), "update"),
        (address("gcp", "retagged"), "update"),
        (address("nutanix", "narrowed"), "update"),
        (address("xenserver", "superseded"), "update"),
    ];
    assert_eq!(plan.actions(), expected.each_ref().map(|(address, action)| (&**address, *action)));
    mentions(&plan.warnings, &[r#""deleted" does not exist"#])?;
    ws.apply()?;
    assert_eq!(site.agreed(&ws)?.len(), 6);
    ws.expect_no_changes()
}

#[test]
fn only_the_service_itself_can_say_that_a_pool_is_gone() -> Result<()> {
    let (site, ws) = applied(Cli::Tofu, pool("aws", "p", ""))?;
    site.configure(|settings| settings.stale_pool_cache = true);
    ws.expect_no_changes()?;

    let gateways = Reply::json(404, &json!({"statusCode": 404, "message": "Resource not found"}));
    let destroy = ["destroy", "-auto-approve", "-refresh=false"];
    for page in [Reply::html(404, "<h1>No such backend</h1>"), Reply::status(404), gateways] {
        site.fault(route::GET_POOL, 1, Fault::Reply(page.clone()));
        mentions(&ws.plan_error()?, &["404", "still lists"])?;
        site.fault(route::DELETE_POOL, 1, Fault::Reply(page));
        mentions(&ws.expect_failure(&destroy)?, &["404"])?;
    }
    site.fault(route::DELETE_POOL, 1, Fault::Reply(Reply::html(200, "<h1>Sign in</h1>")));
    mentions(&ws.expect_failure(&destroy)?, &["HTML"])?;
    assert_eq!(site.agreed(&ws)?.len(), 1);

    // It is looked for by id, then by name.
    site.fault(route::GET_POOL, 2, error(500, "Object does not exist."));
    assert_eq!(ws.plan()?.actions(), [(&*address("aws", "p"), "create")]);

    // A bare 404 counts once the connection's list agrees.
    site.remove_pool("p")?;
    site.fault(route::GET_POOL, 1, Fault::Reply(Reply::status(404)));
    assert_eq!(ws.plan()?.actions(), [(&*address("aws", "p"), "create")]);
    Ok(())
}
