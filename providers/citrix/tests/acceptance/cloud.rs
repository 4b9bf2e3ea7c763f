//! Citrix Cloud and its government twin, whose fixed hosts the proxy hands to the simulator.

use interlock_sim::citrix::{CLIENT_ID, CLIENT_SECRET, CUSTOMER_ID, SITE_ID};

use super::*;

pub fn sign_in_to_the_cloud(ws: &mut Workspace) {
    ws.env_remove("CITRIX_HOSTNAME").env("CITRIX_CUSTOMER_ID", CUSTOMER_ID);
    ws.env("CITRIX_CLIENT_ID", CLIENT_ID).env("CITRIX_CLIENT_SECRET", CLIENT_SECRET);
}

fn in_the_cloud(cli: Cli, config: impl AsRef<str>) -> Result<(Site, Workspace)> {
    let site = Site::start()?;
    let mut ws = site.workspace(cli, config)?;
    sign_in_to_the_cloud(&mut ws);
    Ok((site, ws))
}

pub fn urls(site: &Site, route: &str) -> Vec<String> {
    let calls = site.journal().calls(route).into_iter();
    calls.map(|call| format!("{}{}", call.header("host").unwrap_or_default(), call.path)).collect()
}

#[test]
fn each_environment_has_its_own_hosts_and_routes() -> Result<()> {
    let (site, mut ws) = in_the_cloud(Cli::Terraform, zone())?;
    let commercial = |host| format!("{host}/cctrustoauth2/{CUSTOMER_ID}/tokens/clients");
    let government = |host| format!("{host}/{CUSTOMER_ID}/tokens/clients");
    let gateway = |host| format!("{host}/cvad/manage");
    let direct =
        |domain| format!("{CUSTOMER_ID}.{domain}/citrix/orchestration/api/{CUSTOMER_ID}/{SITE_ID}");
    let own_host = format!("{CUSTOMER_ID}.xendesktop.net");
    let cases = [
        ("", "", commercial("api.cloud.com"), gateway("api.cloud.com")),
        ("Staging", "", commercial("api.cloudburrito.com"), gateway("api.cloudburrito.com")),
        ("Japan", "", commercial("api.citrixcloud.jp"), gateway("api.citrixcloud.jp")),
        (
            "JapanStaging",
            "",
            commercial("api.citrixcloudstaging.jp"),
            gateway("api.citrixcloudstaging.jp"),
        ),
        ("Gov", "", government("trust.citrixworkspacesapi.us"), direct("xendesktop.us")),
        ("GovStaging", "", government("trust.ctxwsstgapi.us"), direct("xdstaging.us")),
        ("Production", &own_host, commercial("api.cloud.com"), direct("xendesktop.net")),
    ];
    ws.trace();
    for (environment, hostname, sign_in, base) in cases {
        site.journal().clear();
        site.configure(|settings| settings.gov_camel_case = environment == "GovStaging");
        ws.env("CITRIX_ENVIRONMENT", environment)
            .env("CITRIX_HOSTNAME", hostname)
            .plan()
            .context(environment)?;
        assert_eq!(urls(&site, route::SIGN_IN), [sign_in]);
        assert_eq!(urls(&site, route::GET_ZONE), [base + "/Zones/Primary"]);
    }
    assert!(site.proxy.refused().is_empty());
    let (log, tokens) = (ws.trace_log()?, site.tokens());
    mentions(&log, &["/tokens/clients"])?;
    assert_eq!(tokens.len(), 7);
    // The part of the secret that form encoding leaves as it is.
    let secret = CLIENT_SECRET.trim_end_matches(['+', '/', '=']);
    expect_hidden(&log, tokens.iter().map(String::as_str).chain([secret, CUSTOMER_ID]));
    Ok(())
}

#[test]
fn a_dormant_site_is_woken_once_and_then_used() -> Result<()> {
    let (site, ws) = in_the_cloud(Cli::Tofu, pools("azure", 5, ""))?;
    site.configure(|settings| (settings.dormant, settings.waking_polls) = (true, 1));
    ws.apply()?;
    let activation = format!("api.cloud.com/resourceprovider/{CUSTOMER_ID}/site/activation");
    assert_eq!(urls(&site, route::ACTIVATE), [activation]);
    let statuses = Vec::from_iter(site.journal().calls(route::ME).iter().map(|call| call.status));
    assert_eq!(statuses, [530, 530, 200, 200].map(Some));
    assert_eq!(site.agreed(&ws)?.len(), 5);
    ws.destroy()?;
    assert!(site.agreed(&ws)?.is_empty());
    assert_eq!(site.proxy.hosts(), ["api.cloud.com"]);
    Ok(())
}

#[test]
fn a_site_may_fail_in_any_way_while_it_wakes() -> Result<()> {
    let (site, ws) = in_the_cloud(Cli::Tofu, zone())?;
    site.configure(|settings| settings.dormant = true);
    site.fault(route::ME, 1, Fault::Pass);
    // The pause that it asks for ends the request's own retries at once.
    let outage =
        site.fault(route::ME, 1, Fault::Reply(Reply::status(502).header("Retry-After", "3600")));
    ws.plan()?;
    assert_eq!(outage.hits(), 1);
    Ok(())
}

#[test]
fn an_access_token_spares_the_sign_in_while_it_is_good() -> Result<()> {
    let (site, mut ws) = in_the_cloud(Cli::Terraform, zone())?;
    let (good, expired) = (site.access_token(3600), site.access_token(-60));
    ws.trace().env("CITRIX_ACCESS_TOKEN", &good).env_remove("CITRIX_CLIENT_SECRET").plan()?;
    assert_eq!((site.sign_ins(), site.journal().count(route::GET_ZONE)), (0, 1));
    site.revoke_tokens();
    mentions(&ws.plan_error()?, &["CITRIX_ACCESS_TOKEN"])?;

    ws.env("CITRIX_CLIENT_SECRET", CLIENT_SECRET);
    for (index, token) in [&good, &expired, "not-a-jwt"].into_iter().enumerate() {
        ws.env("CITRIX_ACCESS_TOKEN", token).plan()?;
        assert_eq!(site.sign_ins(), index + 1);
    }
    expect_hidden(&ws.trace_log()?, [good.as_str(), &expired]);
    Ok(())
}

#[test]
fn a_refusal_with_status_200_is_a_refusal() -> Result<()> {
    let (site, mut ws) = in_the_cloud(Cli::Tofu, pools("aws", 12, ""))?;
    site.configure(|settings| settings.refuse_with_200 = true);
    let errors = ws.env("CITRIX_CLIENT_SECRET", "wrong-horse-battery").apply_error()?;
    mentions(&errors, &["Cannot sign in to Citrix", "client_secret"])?;
    assert_eq!(site.journal().count(ANY), 2, "once by the plan, and once by the apply");
    Ok(())
}
