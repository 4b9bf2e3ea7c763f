//! Configurations that are refused, at their attribute, before anything is written.

use super::*;

const SECRET_ARGUMENTS: [&str; 5] = [
    "application_secret",
    "password",
    "secret_key",
    "service_account_credentials",
    "service_account_token",
];

/// A resource, the attribute that its error points at, and a phrase of that error.
type Case = (String, &'static str, &'static str);

fn expect_refused(site: &Site, ws: &Workspace, cases: &[Case]) -> Result<()> {
    let labelled = |(index, case): (usize, &Case)| case.0.replace("CASE", &format!("c{index}"));
    ws.config(cases.iter().enumerate().map(labelled).collect::<String>())?;
    let output = ws.try_run(&["plan", "-json"])?.failure()?;
    let errors = Vec::from_iter(output.messages("diagnostic").map(|it| it["diagnostic"].clone()));
    for (index, (config, attribute, phrase)) in cases.iter().enumerate() {
        let is_its_own = |error: &&Value| {
            error["address"].as_str().is_some_and(|it| it.ends_with(&format!(".c{index}")))
        };
        let error =
            errors.iter().find(is_its_own).with_context(|| format!("accepted: {config}"))?;
        let text = format!("{} {}", error["summary"], error["detail"]);
        mentions(&text, &[phrase])?;
        // The CLI quotes the line that an error points at, so one about a secret only names it.
        if SECRET_ARGUMENTS.contains(&attribute.trim_end_matches("_wo")) {
            mentions(&text, &[&format!("`{attribute}`")])?;
        } else {
            let code = error["snippet"]["code"].as_str().unwrap_or_default();
            assert!(code.starts_with(attribute), "{config} fails at {code}");
        }
    }
    assert_eq!(write_count(site), 0);
    Ok(())
}

fn case(kind: &str, changes: &str, attribute: &'static str, phrase: &'static str) -> Case {
    (hypervisor(kind, "CASE", changes), attribute, phrase)
}

#[test]
fn a_bad_argument_fails_validation() -> Result<()> {
    let through = "proxy_hypervisor_traffic_through_connector";
    let user = format!(r#"authentication_mode = "UserAssignedManagedIdentity"; {through} = true"#);
    let system = user.replace("UserAssigned", "SystemAssigned");
    let no_secret = "application_secret = null";
    let date = "application_secret_expiration_date";
    let proxy = "use_system_proxy_for_hypervisor_traffic_on_connectors";
    let devices = "enable_azure_ad_device_management";
    let zone = |arguments: &str| resource("citrix_zone", "CASE", arguments);
    let location = |arguments: &str| resource("citrix_cloud_resource_location", "CASE", arguments);
    let cases = [
        case("aws", &format!(r#"name = "{}""#, "n".repeat(65)), "name", "64"),
        case("aws", r#"zone = "Primary""#, "zone", "not a GUID"),
        case("aws", r#"scopes = ["All"]"#, "scopes", "not a GUID"),
        case("aws", r#"secret_key = " ""#, "secret_key", "some text"),
        case("aws", r#"secret_key_wo = "other""#, "secret_key_wo", "at most one"),
        case("gcp", r#"metadata = [{ name = "ManagedBy", value = "me" }]"#, "metadata", "reserved"),
        case("azure", &format!(r#"{date} = "2030-02-30""#), date, "YYYY-MM-DD"),
        case("azure", &format!(r#"{date} = "2200-01-01""#), date, "2199"),
        case("azure", &format!(r#"{date} = "20300101""#), date, "YYYY-MM-DD"),
        case(DAAS, &format!(r#"{date} = "2030-02-30""#), date, "YYYY-MM-DD"),
        case(
            "azure",
            r#"authentication_mode = "UserAssignedManagedIdentities""#,
            "authentication_mode",
            "AppClientSecret, UserAssignedManagedIdentity, SystemAssignedManagedIdentity",
        ),
        case("azure", &user, "application_secret", "with a managed identity"),
        case("azure", &format!("{system}; {no_secret}"), "application_id", "system-assigned"),
        case(
            "azure",
            &format!("{user}; {no_secret}; application_id = null"),
            "application_id",
            "needs",
        ),
        case("azure", &format!("{user}; {no_secret}; {devices} = true"), devices, "devices"),
        case(
            "azure",
            &format!("{}; {no_secret}", user.replace("true", "false")),
            through,
            "identity",
        ),
        case("azure", &format!("{proxy} = true; {through} = false"), through, "system proxy"),
        case(WORKSPACES, "use_iam_role = true", "api_key", "together with"),
        case(WORKSPACES, r#"api_key = "Role_Based_Auth""#, "api_key", "reserved"),
        case("vsphere", r#"ssl_thumbprints = ["01:23"]"#, "ssl_thumbprints", "without colons"),
        case("vsphere", r#"password_format = "plaintext""#, "password_format", "PlainText, Base64"),
        case("scvmm", "addresses = []", "addresses", "at least one"),
        case("xenserver", r#"addresses = ["192.0.2.1"]"#, "addresses", "https://"),
        case("hpe_moonshot", r#"addresses = ["https://192.0.2.1"]"#, "addresses", "scheme"),
        case(WAKE_ON_LAN, "max_absolute_active_actions = 0", "max_absolute", "from 1"),
        case(DAAS, r#"connection_type = "VCenter""#, "connection_type", "AzureRM, AWS"),
        (zone(""), "resource", "at least one of"),
        (
            zone(&format!(r#"name = "z"; description = "{}""#, "d".repeat(513))),
            "description",
            "512",
        ),
        (location(r#"name = "a/b""#), "name", "none of"),
        (location(r#"name = "a"; time_zone = "Europe/London""#), "time_zone", "Windows name"),
    ];
    let (site, ws) = start(Cli::Terraform, "")?;
    expect_refused(&site, &ws, &cases)
}

#[test]
fn what_a_write_or_an_on_premises_site_lacks_fails_the_plan() -> Result<()> {
    let located = format!(r#"resource_location_id = "{GUID}""#);
    let cases = [
        case("vsphere", "password = null", "password", "`password` or `password_wo`"),
        case("nutanix", "password_format = null", "password_format", "needs"),
        case("azure", "application_secret = null", "application_secret", "needs"),
        case("azure", "application_id = null", "application_id", "needs"),
        case("openshift", "service_account_token = null", "service_account_token", "needs"),
        case("gcp", "service_account_credentials = null", "service_account_credentials", "needs"),
        case(DAAS, "aws_region = null", "aws_region", "needs"),
        case(WORKSPACES, "api_key = null", "api_key", "needs"),
        case(WORKSPACES, "", "resource", "only in Citrix Cloud"),
        (resource("citrix_zone", "CASE", &located), "resource_location_id", "on-premises"),
        (
            resource("citrix_cloud_resource_location", "CASE", r#"name = "a""#),
            "resource",
            "only in Citrix Cloud",
        ),
    ];
    let (site, ws) = start(Cli::Terraform, "")?;
    expect_refused(&site, &ws, &cases)
}

#[test]
fn what_a_cloud_site_lacks_fails_the_plan() -> Result<()> {
    let proxy = "use_system_proxy_for_hypervisor_traffic_on_connectors";
    let both = format!(r#"name = "z"; resource_location_id = "{GUID}""#);
    let cases = [
        case(WORKSPACES, &format!("{proxy} = true"), proxy, "version 126"),
        (resource("citrix_zone", "CASE", r#"name = "CASE""#), "name", "in place of `name`"),
        (resource("citrix_zone", "CASE", &both), "name", "takes its name"),
    ];
    let (site, ws) = start_in_the_cloud(Cli::Terraform, "")?;
    site.configure(|settings| settings.api_version = 125);
    expect_refused(&site, &ws, &cases)?;
    site.configure(|settings| settings.api_version = 124);
    expect_refused(&site, &ws, &[case(WORKSPACES, "", "resource", "version 125")])
}
