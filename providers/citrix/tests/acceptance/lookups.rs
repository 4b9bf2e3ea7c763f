//! Names that are missing, late or cannot be looked up.

use super::*;

/// One apply, since each missing name is waited for.
#[test]
fn a_missing_name_is_an_error_at_its_argument_that_lists_the_others() -> Result<()> {
    let (site, ws) = applied(Cli::Terraform, pool("nutanix", "updated", ""))?;
    let before = site.pools();
    let aws = format!(r#"hypervisor = "{}""#, connection("aws"));
    let cases: [(_, _, &[&str]); 17] = [
        ("azure", r#"region = "Atlantis""#, &["Atlantis", "East US", "West Europe"]),
        ("azure", r#"virtual_network = "vnet-99""#, &["vnet-99", "rg-network/vnet-02"]),
        ("azure", r#"subnets = ["apps", "typo"]"#, &["typo", "desktops", "spare"]),
        (DAAS, r#"virtual_network = "vnet-99""#, &["vnet-99", "vnet-03"]),
        ("aws", r#"vpc = "typo""#, &["typo", "main-vpc"]),
        ("aws", r#"availability_zone = "typo""#, &["typo", "us-east-1a"]),
        ("aws", r#"subnets = ["10.9.9.0/24"]"#, &["10.9.9.0/24", "10.0.3.0/24"]),
        ("gcp", r#"project_name = "typo""#, &["typo", "demo-project"]),
        ("gcp", r#"vpc = "typo""#, &["typo", "main-vpc"]),
        ("openshift", r#"namespace = "typo""#, &["typo", "desktops", "other"]),
        ("scvmm", r#"host = "hv-02""#, &["hv-01", "host_group", "Branch"]),
        ("scvmm", r#"host_group = "typo""#, &["typo", "Branch"]),
        (
            "vsphere",
            r#"cluster = { datacenter = "Main DC", cluster_name = "Tin" }"#,
            &["Tin", "Silver"],
        ),
        ("xenserver", r#"networks = ["fast"]"#, &[r#"network "fast""#, "VM Network"]),
        ("xenserver", r#"temporary_storage = [{ storage_name = "Lab" }]"#, &["scratch"]),
        (
            "nutanix",
            r#"hypervisor = "00000000-0000-0000-0000-000000000000""#,
            &[connection("nutanix")],
        ),
        ("gcp", &aws, &["of type AWS", "GoogleCloudPlatform"]),
    ];
    let label = |index: usize| format!("case_{index}");
    let config: String = cases
        .iter()
        .enumerate()
        .map(|(i, (kind, changes, _))| pool(kind, &label(i), changes))
        .collect();
    ws.config(
        config
            + &pool("nutanix", "updated", r#"networks = ["vlan-20", "vlan-99"]"#)
            + &pool(DAAS, "incomplete", "region = null"),
    )?;
    let output = ws.spawn_apply(&["-json", "-parallelism=50"])?.wait()?.failure()?;

    let errors = output.errors();
    for (index, (kind, changes, phrases)) in cases.iter().enumerate() {
        let address = address(kind, &label(index));
        error_of(&errors, &address, phrases)?;
        let message = output.messages("diagnostic").find(|m| m["diagnostic"]["address"] == address);
        let message = message.context("no diagnostic")?;
        let line = message["diagnostic"]["snippet"]["code"].as_str().context("no place")?;
        let argument = changes.split(' ').next();
        assert!(
            argument.is_some_and(|name| line.contains(&format!("{name} ="))),
            "{changes}: {line}"
        );
    }
    error_of(&errors, &address("nutanix", "updated"), &["vlan-99", "vlan-30"])?;
    error_of(&errors, &address(DAAS, "incomplete"), &["needs `region`"])?;
    assert_eq!((site.writes(), site.pools()), (0, before));
    Ok(())
}

#[test]
fn a_network_that_is_new_is_waited_for_past_the_cache() -> Result<()> {
    let site = Site::start()?;
    site.add_virtual_network("vnet-new", 2)?;
    let ws = site.workspace(Cli::Tofu, pool("azure", "p", r#"virtual_network = "vnet-new""#))?;
    ws.apply()?;
    let mut listings = site.journal().calls(route::LOOKUP);
    listings.retain(|call| call.parameter("type").as_deref() == Some("VirtualPrivateCloud"));
    let uncached = Vec::from_iter(listings.iter().filter_map(|call| call.parameter("noCache")));
    assert_eq!(uncached, ["false", "true", "true"]);
    assert_eq!(site.agreed(&ws)?.len(), 1);
    Ok(())
}

#[test]
fn a_failed_lookup_is_no_missing_name() -> Result<()> {
    let site = Site::start()?;
    let ws = site.workspace(Cli::Terraform, pool("azure", "p", ""))?;
    site.fault(route::LOOKUP, usize::MAX, error(403, "The connection's secret has expired."));
    let errors = ws.apply_error()?;
    mentions(&errors, &["Cannot look up the region", "secret has expired", "Transaction id"])?;
    assert!(!errors.contains("There is no"), "{errors}");

    site.clear_faults();
    site.script_jobs(
        JobKind::Lookup,
        usize::MAX,
        Outcome::failed("No Citrix Workspace Cloud Connector was found"),
    );
    let errors = ws.apply_error()?;
    mentions(&errors, &["Cannot look up the region", "Cloud Connectors", "Job id"])?;
    assert!(!errors.contains("There is no"), "{errors}");

    site.clear_job_scripts();
    site.set_connection_fault("azure", "Initializing", "No answer yet.")?;
    mentions(&ws.apply_error()?, &[r#""azure" is in state Initializing: No answer yet."#])?;
    assert_eq!(site.writes(), 0);
    Ok(())
}
