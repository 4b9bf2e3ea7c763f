//! Reading, changing and deleting connections, where citrix/citrix goes wrong.

use interlock_sim::citrix::Platform;

use super::*;

const PROXY: &str = "use_system_proxy_for_hypervisor_traffic_on_connectors";
const THROUGH_CONNECTOR: &str = "proxy_hypervisor_traffic_through_connector";

fn patch_of(site: &Site, name: &str) -> Result<Value> {
    let mut bodies = site.bodies(route::UPDATE_HYPERVISOR)?.into_iter();
    bodies.rfind(|body| body["Name"] == name).with_context(|| format!("{name} was not updated"))
}

#[test]
fn upper_case_guids_unknown_flags_and_unusual_addresses_are_accepted() -> Result<()> {
    let upper = GUID.to_uppercase();
    let guids = format!(
        r#"zone = upper({PRIMARY}); scopes = ["{upper}"]; subscription_id = "{upper}"; active_directory_id = "{upper}"; application_id = "{upper}""#
    );
    let unknown = format!(
        r#"{THROUGH_CONNECTOR} = terraform_data.later.output; {PROXY} = true; authentication_mode = "UserAssignedManagedIdentity"; application_secret = null"#
    );
    let config = hypervisor("azure", "upper", &guids)
        + &hypervisor("azure", "unknown", &unknown)
        + &resource("terraform_data", "later", "input = true")
        + &hypervisor("xenserver", "port", r#"addresses = ["https://xen:8443", "http://xen2"]"#);
    let (site, ws) = start(Cli::Terraform, config)?;
    ws.apply()?;
    ws.run(&["apply", "-refresh-only", "-auto-approve"])?;
    ws.expect_no_changes()?;
    assert_eq!(site.connection("upper")?["SubscriptionId"], GUID);
    let state = ws.state()?;
    let spelling = json!({"scopes": [upper], "subscription_id": upper, "application_id": upper});
    state.expect_attributes("citrix_azure_hypervisor.upper", spelling)?;
    let order = json!({"addresses": ["https://xen:8443", "http://xen2"]});
    state.expect_attributes("citrix_xenserver_hypervisor.port", order)
}

#[test]
fn updates_happen_in_place_and_keep_what_others_wrote() -> Result<()> {
    let renewed = "f".repeat(64);
    let prints = |print: &str| format!(r#"ssl_thumbprints = ["{print}"]"#);
    let system = format!(
        r#"authentication_mode = "SystemAssignedManagedIdentity"; {THROUGH_CONNECTOR} = true; application_id = null; application_secret = null"#
    );
    let with_proxy = format!("{PROXY} = true");
    let tagged = r#"metadata = [{ name = "team", value = "a" }]"#;
    let steps = [
        ("aws", "bare", "", with_proxy.as_str()),
        ("gcp", "foreign", "", &with_proxy),
        ("aws", "garbled", "", r#"secret_key = "fake-rotated""#),
        ("vsphere", "renewed", &prints(THUMBPRINT), &prints(&renewed)),
        ("hpe_moonshot", "untrusted", &prints(THUMBPRINT), ""),
        (WAKE_ON_LAN, "wake", tagged, ""),
        ("azure", "identity", "", &system),
    ];
    let before = steps.map(|(kind, label, before, _)| hypervisor(kind, label, before)).concat();
    let after = steps.map(|(kind, label, _, after)| hypervisor(kind, label, after)).concat();
    let (site, ws) = start(Cli::Tofu, before)?;
    ws.apply()?;
    let foreign = json!({"Name": "Foreign", "Value": "1"});
    site.edit_connection("bare", |it| it["CustomProperties"] = Value::Null)?;
    site.edit_connection("garbled", |it| it["CustomProperties"] = "<xml/>".into())?;
    site.edit_connection("foreign", |it| {
        it["CustomProperties"] = json!([foreign]).to_string().into();
        it["Metadata"] = items(&it["Metadata"]).chain([&foreign]).cloned().collect();
    })?;
    site.journal().clear();

    ws.config(&after)?;
    let warnings = ws.apply_with(&["-json"])?.warnings();
    error_of(&warnings, "citrix_aws_hypervisor.garbled", &["not JSON"])?;
    assert_eq!(write_count(&site), steps.len());
    assert_eq!(site.journal().count(route::UPDATE_HYPERVISOR), steps.len());
    let proxy = json!({"Name": "UseSystemProxyForHypervisorTrafficOnConnectors", "Value": "true"});
    assert_eq!(site.connection("bare")?["CustomProperties"], json!([proxy]).to_string());
    assert_eq!(
        site.connection("foreign")?["CustomProperties"],
        json!([foreign, proxy]).to_string()
    );
    assert_eq!(metadata_value(&site.connection("foreign")?, "Foreign"), "1");
    assert_eq!(site.connection("garbled")?["CustomProperties"], "<xml/>");
    assert_eq!(site.connection_secret("garbled")?.as_deref(), Some("fake-rotated"));
    assert_eq!(site.connection("renewed")?["SslThumbprints"], json!([renewed.to_uppercase()]));
    assert_eq!(site.connection("untrusted")?["SslThumbprints"], json!([]));
    assert_eq!(metadata_value(&patch_of(&site, "wake")?, "team"), "");
    assert_eq!(patch_of(&site, "identity")?.get("ApplicationId"), None);
    ws.expect_no_changes()?;

    site.configure(|settings| settings.ignores_new_thumbprints = true);
    let after = after.replace(&renewed, THUMBPRINT);
    ws.config(after.replace(r#""fake-rotated""#, &format!("\"fake-rotated\"\n{with_proxy}")))?;
    let errors = ws.apply_error()?;
    error_of(&errors, "citrix_aws_hypervisor.garbled", &[PROXY, "not JSON"])?;
    error_of(&errors, "citrix_vsphere_hypervisor.renewed", &["kept", "-replace"])?;
    assert_eq!(site.connection("garbled")?["CustomProperties"], "<xml/>");
    let served = json!({"ssl_thumbprints": [renewed.to_uppercase()]});
    ws.state()?.expect_attributes("citrix_vsphere_hypervisor.renewed", served)
}

#[test]
fn a_refresh_sees_drift_tenants_and_loss_but_no_implicit_scope() -> Result<()> {
    let labels = ["drifted", "tenanted", "emptied", "gone"];
    let (site, ws) = start(Cli::Tofu, labels.map(|it| hypervisor("scvmm", it, "")).concat())?;
    ws.apply()?;
    site.edit_connection("drifted", |it| it["Scopes"] = json!([{"Id": GUID}]))?;
    site.edit_connection("tenanted", |it| {
        let managed = "F71A1148-7030-467A-A6D3-4A6BCF6A6532";
        it["Scopes"] = json!([{"Id": managed}, {"Id": GUID, "IsTenantScope": true}]);
        it["Tenants"] = json!([{"Id": GUID}]);
        it["Password"] = "********".into();
    })?;
    site.edit_connection("emptied", |it| it["Tenants"] = json!([]))?;
    site.remove_connection("gone");
    let at = |label| hypervisor_address("scvmm", label);
    ws.plan()?.expect_actions(&[(&at("drifted"), "update"), (&at("gone"), "create")])?;

    let limited = labels.map(|it| hypervisor("scvmm", it, "max_absolute_active_actions = 5"));
    ws.config(limited.concat())?;
    ws.apply()?;
    ws.state()?.expect_attributes(&at("tenanted"), json!({"tenants": [GUID], "scopes": []}))?;
    ws.state()?.expect_attributes(&at("emptied"), json!({"tenants": null}))?;
    assert_eq!(site.connection_secret("tenanted")?.as_deref(), Some(SECRET));
    Ok(())
}

#[test]
fn a_refused_write_is_reported_alone_and_a_lost_one_is_retried() -> Result<()> {
    let (site, ws) = start(Cli::Terraform, hypervisor("nutanix", "it", ""))?;
    ws.apply()?;
    site.add_connection(Platform::Aws, "taken", 0);
    site.journal().clear();
    ws.config(hypervisor("nutanix", "it", r#"name = "taken""#))?;
    let errors = ws.apply_error()?;
    mentions(&errors, &["409", "already exists"])?;
    assert_eq!((errors.lines().count(), write_count(&site)), (1, 1));
    assert_eq!(site.journal().count(route::GET_JOB), 0);

    let body = json!({"Name": "p", "ConnectionType": "Custom", "Networks": ["net-01.network"]});
    site.add_pool("it", &body)?;
    site.block_delete("p", "Sales desktops", usize::MAX)?;
    ws.config("")?;
    mentions(&ws.apply_error()?, &["in use", "Sales desktops"])?;
    assert_eq!(ws.state()?.addresses().len(), 1);

    site.remove_pool("p")?;
    let faults = [Fault::Disconnect, Fault::LoseReply];
    let faults = faults.map(|fault| site.fault(route::DELETE_HYPERVISOR, 1, fault));
    ws.apply()?;
    assert_eq!(faults.map(|fault| fault.hits()), [1, 1]);
    assert_eq!((site.connections().len(), ws.state()?.addresses().len()), (1, 0));
    Ok(())
}

#[test]
fn a_404_on_delete_means_deleted() -> Result<()> {
    let (site, ws) = start(Cli::Tofu, hypervisor("aws", "it", ""))?;
    ws.apply()?;
    let deletes = site.hold_requests(route::DELETE_HYPERVISOR);
    let mut destroy = ws.spawn(&["destroy", "-auto-approve"])?;
    destroy.wait_until("the delete", || Ok(deletes.held() > 0))?;
    site.remove_connection("it");
    deletes.open();
    destroy.wait()?.success()?;
    assert_eq!(site.journal().calls(route::DELETE_HYPERVISOR)[0].status, Some(404));
    assert!(ws.state()?.addresses().is_empty());
    Ok(())
}

#[test]
fn workspaces_core_changes_between_keys_and_a_role() -> Result<()> {
    let role = "use_iam_role = true; api_key = null; secret_key = null";
    let config = |a, b| hypervisor(WORKSPACES, "a", a) + &hypervisor(WORKSPACES, "b", b);
    let (site, ws) = start_in_the_cloud(Cli::Tofu, config("", role))?;
    ws.apply()?;
    assert_eq!(site.journal().count(route::GET_SITE), 2, "once for each provider process");
    assert_eq!(site.connection_secret("a")?.as_deref(), Some(SECRET));
    assert_eq!(site.connection_secret("b")?.as_deref(), Some("role_based_auth"));
    ws.config(config(role, ""))?;
    ws.apply()?;
    assert_eq!(site.connection("b")?["ApiKey"], "fake-key-id");
    site.edit_connection("a", |it| it["ApiKey"] = "ROLE_BASED_AUTH".into())?;
    ws.expect_no_changes()
}
