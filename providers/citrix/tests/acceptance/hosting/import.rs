//! Importing and listing.

use interlock_test::hcl::list;

use super::*;

#[test]
fn the_generated_configuration_of_every_type_imports_unchanged() -> Result<()> {
    let (site, made) = start(Cli::Terraform, Case::OnPremises.config()?)?;
    made.apply()?;
    interlock_services::identity::expect_round_trip(&made)?;
    site.journal().clear();

    let state = made.state()?;
    let types = state.addresses().into_iter().filter_map(|address| address.split('.').next());
    let ws = workspace(&site, Cli::Terraform, "")?;
    ws.expect_generated_imports(types.map(|name| list(name, "")).collect::<String>(), 10 + 2)?;
    mentions(&ws.read("generated.tf")?, &["2030-01-31"])?;
    ws.write("terraform.tfstate", "")?;

    let ws = workspace(&site, Cli::Terraform, "")?;
    let old_types = list("citrix_daas_hypervisor", "") + &list("citrix_daas_zone", "");
    ws.expect_generated_imports(old_types, 3 + 2)?;
    assert_eq!(write_count(&site), 0);
    ws.write("terraform.tfstate", "")
}

#[test]
fn the_first_apply_after_an_import_writes_the_secret_in_place() -> Result<()> {
    let config = hypervisor("azure", "a", "") + &hypervisor("nutanix", "n", "");
    let (site, made) = start(Cli::Tofu, &config)?;
    made.apply()?;
    let import = |to: &str, id: &str| block("import", &format!(r#"to = {to}; id = "{id}""#));
    let azure = "citrix_azure_hypervisor.a";
    let imports = import(azure, &made.state()?.string(azure, "id")?)
        + &import("citrix_nutanix_hypervisor.n", "N");
    let ws = workspace(&site, Cli::Tofu, config.replace(SECRET, "fake-imported") + &imports)?;
    mentions(&ws.apply()?.text(), &["2 imported, 0 added, 2 changed, 0 destroyed"])?;
    for name in ["a", "n"] {
        assert_eq!(site.connection_secret(name)?.as_deref(), Some("fake-imported"));
    }

    let wrong =
        hypervisor("hpe_moonshot", "n", "") + &import("citrix_hpe_moonshot_hypervisor.n", "n");
    let errors = workspace(&site, Cli::Tofu, wrong)?.plan_error()?;
    mentions(&errors, &["of type Custom (AcropolisFactory)"])
}
