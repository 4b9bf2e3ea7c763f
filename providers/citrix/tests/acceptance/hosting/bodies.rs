//! Every type through its life, beside what the Go providers sent and stored.

use interlock_services::check::expect_states_switch;
use interlock_test::State;

use super::recording::{bodies, take_requests};
use super::*;

const STEPS: [&str; 4] = ["create", "read", "update", "delete"];

#[test]
fn the_on_premises_types_match_their_recording() -> Result<()> {
    let ours = follow(Case::OnPremises, Cli::Terraform)?;
    assert_eq!([ours, recorded_calls(Case::OnPremises)?], [[46, 11, 30, 22], [53, 11, 33, 22]]);
    Ok(())
}

#[test]
fn the_cloud_types_match_their_recording() -> Result<()> {
    let ours = follow(Case::Cloud, Cli::Tofu)?;
    assert_eq!([ours, recorded_calls(Case::Cloud)?], [[31, 8, 13, 14], [37, 8, 17, 14]]);
    Ok(())
}

/// v0.3.2 checks neither a name before a create nor the owner before a delete, so it calls less.
#[test]
fn the_old_types_match_their_recording() -> Result<()> {
    let ours = follow(Case::Old, Cli::Tofu)?;
    assert_eq!([ours, recorded_calls(Case::Old)?], [[19, 4, 12, 8], [11, 4, 12, 4]]);
    Ok(())
}

#[test]
fn the_check_command_lets_every_recorded_state_switch() -> Result<()> {
    assert_eq!(expect_states_switch("citrix", &fixture("hosting"))?, 3);
    Ok(())
}

/// How many calls the Go provider made in each of [`STEPS`].
fn recorded_calls(case: Case) -> Result<[usize; 4]> {
    let calls: BTreeMap<String, BTreeMap<String, usize>> =
        serde_json::from_value(read_json(&case.file("calls.json"))?)?;
    Ok(STEPS.map(|step| calls[step].values().sum()))
}

/// Creates the case anew. Then takes over the Go provider's state, and updates and destroys that.
/// Gives our number of calls in each of [`STEPS`].
fn follow(case: Case, cli: Cli) -> Result<[usize; 4]> {
    let (site, mut ws) = case.take_over(cli, &case.state()?)?;
    let recorded = read_json(&case.file("requests.json"))?;
    let recorded = |step: &str| bodies(&site, recorded[step].as_array().context("no such step")?);

    let (new_site, mut new_ws) = case.start(cli)?;
    new_ws.trace().apply()?;
    let creates = take_requests(&new_site);
    expect_same(&bodies(&new_site, &creates)?, &recorded("create")?);
    expect_recorded_attributes(case, &new_ws.state()?)?;
    let is_stamped = |object: &Value| metadata_value(object, "InterlockStamp").is_string();
    assert!(new_site.connections().iter().all(is_stamped));
    assert_eq!(new_site.zones().iter().any(is_stamped), case == Case::OnPremises);

    ws.expect_no_changes()?;
    let reads = take_requests(&site);

    ws.trace().env("TF_VAR_step", "2").apply_with(&["-refresh=false"])?;
    let updates = take_requests(&site);
    expect_same(&bodies(&site, &updates)?, &with_our_differences(recorded("update")?));
    ws.expect_no_changes()?;
    site.journal().clear();

    ws.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    let deletes = take_requests(&site);
    expect_empty(&site);
    for log in [new_ws.trace_log()?, ws.trace_log()?] {
        mentions(&log, &["/hypervisors"])?;
        expect_hidden(&log, ["fake-secret-", "svc-citrix", "fake-key-id", "ConnectionDetails"]);
    }
    Ok([creates, reads, updates, deletes].map(|requests| requests.len()))
}

fn expect_same(ours: &BTreeMap<String, Value>, theirs: &BTreeMap<String, Value>) {
    assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
    for (call, body) in theirs {
        assert_eq!(&ours[call], body, "ours (left) differs in {call}");
    }
}

/// The recorded updates, with what we send differently on purpose.
fn with_our_differences(mut updates: BTreeMap<String, Value>) -> BTreeMap<String, Value> {
    for body in updates.values_mut() {
        // The key also goes in the member that the specification has for Google Cloud.
        if body["ConnectionType"] == "GoogleCloudPlatform" {
            body["ServiceAccountCredentials"] = body["ServiceAccountCredential"].clone();
        }
        // Thumbprints change in place.
        if body["ConnectionType"] == "OpenShift" {
            body["SslThumbprints"] = json!([THUMBPRINT]);
        }
    }
    updates
}

/// Our state has every value that the Go provider stored, but for the ids that a site makes up.
fn expect_recorded_attributes(case: Case, ours: &State) -> Result<()> {
    let theirs = State::parse(&case.state()?)?;
    assert_eq!(ours.addresses(), theirs.addresses());
    for address in theirs.addresses() {
        let ours = ours.attributes(address)?;
        for (name, value) in theirs.attributes(address)?.as_object().context("no attributes")? {
            if ["id", "zone", "resource_location_id"].contains(&name.as_str()) {
                assert_eq!(ours[name].is_string(), value.is_string(), "{name} of {address}");
            } else {
                assert_eq!(&ours[name], value, "{name} of {address}");
            }
        }
    }
    Ok(())
}
