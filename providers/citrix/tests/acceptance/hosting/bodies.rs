//! Every on-premises type through its life, with the requests that it sends.

use interlock_test::both_clis;

use super::*;

both_clis!(every_type_sends_the_expected_bodies_in_few_calls);

const CONNECTIONS: usize = 13;

/// The calls that are about objects, and not about signing in or finding the site.
fn calls(site: &Site) -> usize {
    let journal = site.journal();
    journal.count(ANY) - journal.count(route::SIGN_IN) - journal.count(route::ME)
}

fn every_type_sends_the_expected_bodies_in_few_calls(cli: Cli) -> Result<()> {
    let expected: Value = serde_json::from_str(&hosting_fixture("requests.json")?)?;
    let expected = |step: &str| by_name(items(&expected[step]).cloned().collect());
    let (site, mut ws) = start(cli, hosting_fixture("main.tf")? + &hosting_fixture("daas.tf")?)?;
    ws.trace().apply()?;
    let creates = [route::CREATE_HYPERVISOR, route::CREATE_ZONE];
    assert_eq!(sent_bodies(&site, creates)?, expected("create"));
    // A create is the request, a poll and a read, and all but `citrix_zone` check the name first.
    let listings =
        site.journal().count("GET /**/Zones") + site.journal().count("GET /**/hypervisors");
    assert_eq!(listings, 3, "the plan lists both, and the apply plans the zones again");
    assert_eq!(calls(&site) - listings, 4 * CONNECTIONS + 3 + 4);
    assert!(site.connections().iter().all(|it| metadata_value(it, "InterlockStamp").is_string()));
    assert!(metadata_value(&site.zone("Old")?, "InterlockStamp").is_null());
    ws.state()?.expect_attributes(
        "citrix_vsphere_hypervisor.it",
        json!({"scopes": [], "tenants": null, "metadata": null, "max_absolute_active_actions": 40}),
    )?;

    make_upstreams(&site, &ws)?;
    mentions(&check_as_upstreams(&ws)?, &["citrix_zone.branch", "--as-upstream citrix"])?;
    site.journal().clear();
    ws.expect_no_changes()?;
    assert_eq!(calls(&site), CONNECTIONS + 2);

    site.journal().clear();
    ws.env("TF_VAR_step", "2").apply_with(&["-refresh=false"])?;
    let updates = [route::UPDATE_HYPERVISOR, route::UPDATE_ZONE];
    assert_eq!(sent_bodies(&site, updates)?, expected("update"));
    assert_eq!(calls(&site), 3 * (CONNECTIONS + 1), "a read, the request and a poll");
    for name in ["azure", "aws", "gcp", "vsphere", "openshift", "daas-gcp"] {
        assert_eq!(site.connection_secret(name)?.as_deref(), Some("fake-secret-2"), "{name}");
    }
    ws.expect_no_changes()?;

    site.journal().clear();
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert_eq!(calls(&site), 2 * (CONNECTIONS + 2), "a read and the request");
    assert_eq!((site.connections().len(), site.zones().len()), (0, 1));
    let log = ws.trace_log()?;
    mentions(&log, &["/hypervisors"])?;
    expect_hidden(&log, ["fake-secret-", "svc-citrix", "fake-key-id", "ConnectionDetails"]);
    Ok(())
}
