//! Write-only secrets.

use interlock_test::both_clis;

use super::*;

both_clis!(write_only_secrets_rotate_in_place_and_are_never_stored);

const SECRETS: [(&str, &str); 7] = [
    (WORKSPACES, "secret_key"),
    ("aws", "secret_key"),
    ("azure", "application_secret"),
    (DAAS, "secret_key"),
    ("gcp", "service_account_credentials"),
    ("openshift", "service_account_token"),
    ("vsphere", "password"),
];

fn config(version: u32) -> String {
    let connections = SECRETS.map(|(kind, secret)| {
        let changes =
            format!("{secret} = null; {secret}_wo = var.secret; secrets_wo_version = {version}");
        hypervisor(kind, kind, &changes)
    });
    connections.concat() + &block("variable \"secret\"", "type = string; ephemeral = true")
}

fn expect_written(site: &Site, secret: &str) -> Result<()> {
    for (kind, _) in SECRETS {
        assert_eq!(site.connection_secret(kind)?.as_deref(), Some(secret), "{kind}");
    }
    Ok(())
}

fn write_only_secrets_rotate_in_place_and_are_never_stored(cli: Cli) -> Result<()> {
    let (site, mut ws) = start_in_the_cloud(cli, config(1))?;
    ws.trace().env("TF_VAR_secret", "fake-unstored-1").apply()?;
    expect_written(&site, "fake-unstored-1")?;
    ws.env("TF_VAR_secret", "fake-unstored-2").expect_no_changes()?;

    ws.config(config(2))?;
    site.fault(route::UPDATE_HYPERVISOR, 1, error(400, "fake-unstored-2 is too weak."));
    let errors = ws.apply_error()?;
    mentions(&errors, &["is too weak"])?;
    ws.apply()?;
    expect_written(&site, "fake-unstored-2")?;
    assert_eq!(site.journal().count(route::CREATE_HYPERVISOR), SECRETS.len());
    for text in [errors, ws.read("terraform.tfstate")?, ws.trace_log()?] {
        expect_hidden(&text, ["fake-unstored"]);
    }
    Ok(())
}
