//! The provider's two forms and its variables.

use interlock_sim::citrix::{CLIENT_ID, CLIENT_SECRET, CUSTOMER_ID};

use super::*;

const VARIABLES: [&str; 3] = ["CITRIX_HOSTNAME", "CITRIX_CLIENT_ID", "CITRIX_CLIENT_SECRET"];

#[test]
fn either_form_wins_over_the_variables() -> Result<()> {
    let (site, decoy) = (Site::start()?, Site::start()?);
    let mut ws = site.workspace(Cli::Terraform, zone())?;
    ws.env("CITRIX_HOSTNAME", decoy.addr().to_string()).env("CITRIX_CLIENT_ID", "nobody");
    ws.env("CITRIX_CLIENT_SECRET", "wrong").env("CITRIX_CUSTOMER_ID", "other");
    ws.env("CITRIX_DISABLE_DAAS_CLIENT", "true");
    let place = format!(r#"hostname = "{}"; disable_daas_client = false"#, site.addr());
    let login = format!("client_id = {USERNAME:?}; client_secret = {PASSWORD:?}");
    let unused = r#"storefront_remote_host = { computer_name = "sf" }; wem_on_prem_config = { hostname = "wem" }"#;
    let forms = [
        format!(r#"{place}; {login}; customer_id = "CitrixOnPremises""#),
        format!(
            r#"cvad_config = {{ {place}; {login}; customer_id = ""; wem_region = "EU" }}; {unused}"#
        ),
        // A stray customer must not send a controller's password to the cloud.
        format!("{place}; {login}"),
        format!("cvad_config = {{ {place}; {login} }}"),
        format!(r#"{place}; customer_id = ""; cvad_config = {{ {place}; {login} }}"#),
    ];
    for (index, form) in forms.into_iter().enumerate() {
        provider(&ws, &form)?;
        ws.plan().context(form)?;
        assert_eq!(site.journal().count(route::GET_ZONE), index + 1);
    }
    assert_eq!((decoy.journal().connections(), site.proxy.hosts().len()), (0, 0));
    Ok(())
}

#[test]
fn a_variable_does_not_redirect_a_cloud_customer() -> Result<()> {
    let (site, decoy) = (Site::start()?, Site::start()?);
    let mut ws = site.workspace(Cli::Tofu, zone())?;
    // The on-premises customer leaves the host open.
    provider(&ws, r#"customer_id = "CitrixOnPremises""#)?;
    ws.plan()?;

    let login = format!("client_id = {CLIENT_ID:?}; client_secret = {CLIENT_SECRET:?}");
    provider(&ws, &format!("cvad_config = {{ customer_id = {CUSTOMER_ID:?}; {login} }}"))?;
    ws.env("CITRIX_HOSTNAME", decoy.addr().to_string());
    ws.env("CITRIX_DISABLE_SSL_VERIFICATION", "true").plan()?;
    assert_eq!(site.journal().count(route::GET_ZONE), 2);
    assert_eq!(decoy.journal().connections(), 0);
    Ok(())
}

#[test]
fn settings_that_cannot_work_are_explained_before_any_call() -> Result<()> {
    let site = Site::start()?;
    let mut ws = site.workspace(Cli::Tofu, zone())?;
    let cases: [(_, &[&str]); 9] = [
        (
            r#"client_id = "a"; cvad_config = { client_id = "b" }"#,
            &["cvad_config.client_id", "different"],
        ),
        (
            r#"client_secret = "a"; cvad_config = { client_secret = "b" }"#,
            &["cvad_config.client_secret"],
        ),
        (r#"environment = "Mars""#, &["Mars", "GovStaging"]),
        (r#"hostname = """#, &["no `hostname`", "customer_id"]),
        (r#"hostname = "127.0.0.1:1/api""#, &["not a host"]),
        (r#"cvad_config = { client_secret = "" }"#, &["CITRIX_CLIENT_SECRET"]),
        (r#"customer_id = "acme"; disable_ssl_verification = true"#, &["on-premises sites only"]),
        (r#"customer_id = "a/b"; environment = "Gov""#, &["`customer_id` may hold only"]),
        ("cvad_config = { disable_daas_client = true }", &["disable_daas_client"]),
    ];
    for (arguments, phrases) in cases {
        provider(&ws, arguments)?;
        mentions(&ws.plan_error().context(arguments)?, phrases).context(arguments)?;
    }
    provider(&ws, "")?;
    mentions(
        &ws.env("CITRIX_DISABLE_DAAS_CLIENT", "TRUE").plan_error()?,
        &["disable_daas_client"],
    )?;

    // A configuration that needs no DaaS needs no settings.
    ws.config(block(r#"output "o""#, "value = 1"))?;
    for variable in VARIABLES {
        ws.env_remove(variable);
    }
    ws.apply()?;
    assert_eq!((site.journal().connections(), site.proxy.hosts().len()), (0, 0));
    Ok(())
}

#[test]
fn an_unknown_customer_does_not_mean_on_premises() -> Result<()> {
    let (site, ws) = applied(Cli::Terraform, pool("aws", "p", ""))?;
    ws.write("customer.tf", resource("terraform_data", "customer", r#"input = "acme""#))?;
    provider(&ws, "cvad_config = { customer_id = terraform_data.customer.output }")?;
    assert_eq!(ws.plan()?.actions(), [("terraform_data.customer", "create")]);
    assert_eq!((site.journal().connections(), site.proxy.hosts().len()), (0, 0));
    Ok(())
}

fn a_replacement_is_planned_while_a_setting_is_unknown(cli: Cli) -> Result<()> {
    let pools = |subnet: &str, host_group: &str| {
        pool(DAAS, "p", &format!(r#"subnets = ["{subnet}"]"#))
            + &pool("scvmm", "q", &format!(r#"host = "hv-01"; host_group = {host_group}"#))
    };
    let (site, ws) = applied(cli, pools("apps", "null"))?;
    let before = site.agreed(&ws)?;
    ws.write("later.tf", resource("terraform_data", "later", "input = false"))?;
    provider(&ws, "disable_daas_client = terraform_data.later.output")?;
    ws.config(pools("spare", "terraform_data.later.output ? \"Branch\" : null"))?;
    let plan = ws.plan()?;
    for replaced in [address(DAAS, "p"), address("scvmm", "q")] {
        assert!(plan.actions().contains(&(&replaced, "replace")), "{:?}", plan.actions());
    }
    assert_eq!(site.journal().count(ANY), 0);
    ws.apply()?;
    assert_ne!(site.agreed(&ws)?, before);
    ws.expect_no_changes()
}

interlock_test::both_clis!(a_replacement_is_planned_while_a_setting_is_unknown);

#[test]
fn a_certificate_that_fails_names_the_way_round_it() -> Result<()> {
    let (site, stranger) = (Site::start()?, Site::start()?);
    let mut ws = site.workspace(Cli::Tofu, zone())?;
    ws.env("SSL_CERT_FILE", stranger.ca_file()?);
    // Upstream takes no other word than `true`.
    ws.env("CITRIX_DISABLE_SSL_VERIFICATION", "1");
    mentions(&ws.plan_error()?, &["certificate", "disable_ssl_verification"])?;
    assert_eq!(site.journal().count(ANY), 0);
    ws.env("CITRIX_DISABLE_SSL_VERIFICATION", "True").plan()?;
    assert_eq!(site.journal().count(route::GET_ZONE), 1);
    Ok(())
}
