//! Side by side with the Go provider, on the simulator.

use interlock_test::cargo;

use super::*;

const CREATES: [&str; 2] = [route::CREATE_HYPERVISOR, route::CREATE_ZONE];
const UPDATES: [&str; 2] = [route::UPDATE_HYPERVISOR, route::UPDATE_ZONE];

fn switch_to(ws: &Workspace, provider: &Path) -> Result<()> {
    ws.mirror(&mirror::address("citrix"), provider)?;
    ws.write(".terraform.lock.hcl", "")?;
    ws.init()
}

/// Creates with `first` and updates with it, and has `second` plan after each. Gives the bodies.
fn run(cli: Cli, first: &Path, second: &Path) -> Result<[BTreeMap<String, Value>; 2]> {
    // The Go provider cannot rotate a Google Cloud key, so that one stays.
    let config = hosting_fixture("main.tf")?
        .replace("credentials = local.secret", r#"credentials = "fake-secret-1""#);
    let (site, mut ws) = start(cli, config)?;
    ws.write("provider.tf", site.provider_block())?;
    for step in ["1", "2"] {
        switch_to(&ws, first)?;
        ws.env("TF_VAR_step", step).apply()?;
        switch_to(&ws, second)?;
        ws.run(&["plan", "-detailed-exitcode"])?;
    }
    let creates = sent_bodies(&site, CREATES)?;
    let mut updates = sent_bodies(&site, UPDATES)?;
    // Only ours sends OpenShift's thumbprints in an update.
    updates.get_mut("\"openshift\"").context("no update")?["SslThumbprints"] = Value::Null;
    ws.destroy()?;
    Ok([creates, updates])
}

#[test]
#[ignore = "needs citrix/citrix v1.0.38 in CITRIX_GO_PROVIDER"]
fn bodies_agree_and_states_pass_in_both_directions() -> Result<()> {
    let theirs = std::env::var_os("CITRIX_GO_PROVIDER").context("set CITRIX_GO_PROVIDER")?;
    let theirs = PathBuf::from(theirs);
    let ours = cargo::provider("citrix")?;
    for cli in [Cli::Terraform, Cli::Tofu] {
        assert_eq!(run(cli, &ours, &theirs)?, run(cli, &theirs, &ours)?);
    }
    Ok(())
}
