//! The Go providers themselves, on the simulator. `CITRIX_GO_PROVIDER` names the binary of
//! v1.0.38, and `CITRIX_OLD_GO_PROVIDER` that of v0.3.2.

use interlock_services::released::write_json;
use interlock_test::{Cleanup, cargo};

use super::recording::take_requests;
use super::*;

fn go_provider(case: Case) -> Result<PathBuf> {
    let name = if case == Case::Old { "CITRIX_OLD_GO_PROVIDER" } else { "CITRIX_GO_PROVIDER" };
    Ok(std::env::var_os(name).with_context(|| format!("set {name}"))?.into())
}

/// An empty site, and a workspace with the Go provider under `address`.
fn start(case: Case, cli: Cli, address: &str) -> Result<(Site, Workspace)> {
    let site = Site::holding(&json!({}))?;
    // The Go providers could not update a Google Cloud connection otherwise.
    site.configure(|settings| settings.reads_gcp_key_from_oracle_member = true);
    let mut ws = Workspace::empty(cli)?;
    ws.cleanup(Cleanup::Never);
    ws.provider("citrix", address, &go_provider(case)?)?;
    site.confine(&mut ws)?;
    case.set_up(&mut ws)?;
    Ok((site, ws))
}

fn switch_to(ws: &Workspace, provider: &Path) -> Result<()> {
    ws.mirror(&mirror::address("citrix"), provider)?;
    ws.write(".terraform.lock.hcl", "")?;
    ws.init()
}

/// One provider creates, the other updates, and the first destroys. Each first plans no change.
fn pass_state(case: Case) -> Result<()> {
    let providers = [go_provider(case)?, cargo::provider("citrix")?];
    for cli in [Cli::Terraform, Cli::Tofu] {
        for [first, second] in [[0, 1], [1, 0]] {
            let (site, mut ws) = start(case, cli, &mirror::address("citrix"))?;
            switch_to(&ws, &providers[first])?;
            ws.apply()?;

            switch_to(&ws, &providers[second])?;
            ws.expect_no_changes()?;
            mentions(&ws.env("TF_VAR_step", "2").apply()?.text(), &["0 added", "0 destroyed"])?;

            switch_to(&ws, &providers[first])?;
            ws.expect_no_changes()?;
            ws.destroy()?;
            expect_empty(&site);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs citrix/citrix v1.0.38 in CITRIX_GO_PROVIDER"]
fn an_on_premises_state_passes_in_both_directions() -> Result<()> {
    pass_state(Case::OnPremises)
}

#[test]
#[ignore = "needs citrix/citrix v1.0.38 in CITRIX_GO_PROVIDER"]
fn a_cloud_state_passes_in_both_directions() -> Result<()> {
    pass_state(Case::Cloud)
}

#[test]
#[ignore = "needs citrix/citrix v0.3.2 in CITRIX_OLD_GO_PROVIDER"]
fn a_state_of_the_old_types_passes_in_both_directions() -> Result<()> {
    pass_state(Case::Old)
}

/// Writes an object of lists with one line for each item.
fn write_lists(path: &Path, lists: &[(&str, Vec<Value>)]) -> Result<()> {
    let lists = lists.iter().map(|(name, items)| {
        let mut lines = Vec::from_iter(items.iter().map(|item| format!("\n  {item}")));
        lines.sort();
        format!(" {name:?}: [{}\n ]", lines.join(","))
    });
    Ok(fs::write(path, format!("{{\n{}\n}}\n", Vec::from_iter(lists).join(",\n")))?)
}

fn record_case(case: Case) -> Result<()> {
    let (site, mut ws) = start(case, Cli::Terraform, UPSTREAM)?;
    let mut calls = json!({});
    let mut note = |step: &str| {
        let mut requests = take_requests(&site);
        for call in requests.iter().filter_map(|request| request["call"].as_str()) {
            calls[step][call] = (calls[step][call].as_u64().unwrap_or(0) + 1).into();
        }
        requests.retain(|request| !request["body"].is_null());
        requests
    };
    ws.apply()?;
    let creates = note("create");
    fs::write(case.file("terraform.tfstate"), ws.read("terraform.tfstate")?)?;
    let objects = [
        ("hypervisors", site.connections()),
        ("zones", site.zones()),
        ("locations", site.locations()),
    ];
    write_lists(&case.file("objects.json"), &objects)?;
    ws.expect_no_changes()?;
    note("read");
    ws.env("TF_VAR_step", "2").apply_with(&["-refresh=false"])?;
    let updates = note("update");
    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    note("delete");
    expect_empty(&site);
    write_lists(&case.file("requests.json"), &[("create", creates), ("update", updates)])?;
    write_json(&case.file("calls.json"), &calls)
}

#[test]
#[ignore = "needs citrix/citrix v1.0.38 in CITRIX_GO_PROVIDER, and rewrites its fixtures"]
fn record_the_current_types() -> Result<()> {
    record_case(Case::OnPremises)?;
    record_case(Case::Cloud)
}

#[test]
#[ignore = "needs citrix/citrix v0.3.2 in CITRIX_OLD_GO_PROVIDER, and rewrites its fixtures"]
fn record_the_old_types() -> Result<()> {
    record_case(Case::Old)
}
