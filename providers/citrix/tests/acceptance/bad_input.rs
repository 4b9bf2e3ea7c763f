//! Configurations that are refused before anything is contacted.

use super::*;

fn expect_refused(cli: Cli, cases: &[(&str, &str, &str)]) -> Result<()> {
    let site = Site::start()?;
    let label = |index: usize| format!("case_{index}");
    let config =
        cases.iter().enumerate().map(|(i, (kind, changes, _))| pool(kind, &label(i), changes));
    let errors = site.workspace(cli, config.collect::<String>())?.plan_error()?;
    for (index, (kind, changes, phrase)) in cases.iter().enumerate() {
        error_of(&errors, &address(kind, &label(index)), &[phrase]).context(changes.to_string())?;
    }
    assert_eq!(site.journal().connections(), 0);
    Ok(())
}

#[test]
fn a_bad_argument_is_named() -> Result<()> {
    let long = format!(r#"name = "{}""#, "n".repeat(65));
    let twice = r#"metadata = [{ name = "a", value = "1" }, { name = "A", value = "2" }]"#;
    expect_refused(
        Cli::Terraform,
        &[
            ("azure", r#"name = """#, "64"),
            (DAAS, &long, "64"),
            ("aws", r#"hypervisor = "aws""#, "is not a GUID"),
            ("gcp", "subnets = []", "at least one"),
            ("azure", r#"subnets = ["apps", "apps"]"#, "given twice"),
            ("nutanix", "networks = [null]", "null"),
            ("xenserver", "storage = []", "at least one"),
            ("scvmm", r#"storage = [{ storage_name = "a" }, { storage_name = "a" }]"#, "twice"),
            ("azure", "metadata = []", "at least one"),
            ("azure", r#"metadata = [{ name = "managedby", value = "me" }]"#, "reserved"),
            ("azure", r#"metadata = [{ name = "Citrix_x", value = "1" }]"#, "reserved"),
            ("azure", r#"metadata = [{ name = "team", value = "" }]"#, "means removal"),
            ("azure", twice, "given twice"),
            ("azure", "timeout = { create = 0 }", "positive number"),
            ("azure", "timeout = { delete = -1 }", "positive number"),
            ("vsphere", r#"cluster = { datacenter = "d" }"#, "exactly one"),
            (
                "vsphere",
                r#"cluster = { datacenter = "d", host = "h", cluster_name = "c" }"#,
                "exactly one",
            ),
        ],
    )
}

#[test]
fn no_new_pool_starts_with_superseded_storage() -> Result<()> {
    let changes = r#"storage = [{ storage_name = "fast", superseded = true }]"#;
    let kinds = ["openshift", "scvmm", "vsphere", "xenserver"];
    expect_refused(Cli::Tofu, &kinds.map(|kind| (kind, changes, "cannot have superseded storage")))
}

#[test]
fn a_data_source_needs_one_of_id_and_name() -> Result<()> {
    let both = format!(r#"name = "aws"; id = "{}""#, connection("aws"));
    let config = data("citrix_hypervisor", "both", &both)
        + &data("citrix_hypervisor", "named", r#"id = "aws""#)
        + &data("citrix_hypervisor_resource_pool", "neither", r#"hypervisor_name = "aws""#);
    let errors = Site::start()?.workspace(Cli::Terraform, config)?.plan_error()?;
    error_of(&errors, "data.citrix_hypervisor.both", &["exactly one"])?;
    error_of(&errors, "data.citrix_hypervisor.named", &["is not a GUID"])?;
    error_of(&errors, "data.citrix_hypervisor_resource_pool.neither", &["exactly one"])
}
