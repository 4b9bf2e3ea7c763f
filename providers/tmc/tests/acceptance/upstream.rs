//! Switching from vmware/tanzu-mission-control. Each fixture is a configuration, the state that
//! upstream wrote for it, the objects then at the service and the writes that it sent.

use std::collections::BTreeMap;

use interlock_test::{both_clis, mirror, schema};

use super::*;

both_clis!(
    every_recorded_state_plans_no_changes,
    the_report_writes_what_was_recorded,
    a_full_cluster_writes_what_was_recorded,
    a_minimal_cluster_writes_what_was_recorded,
    gitops_objects_write_what_was_recorded,
    the_fleet_writes_what_was_recorded_in_few_calls,
);

pub const UPSTREAM: &str = "registry.terraform.io/vmware/tanzu-mission-control";

/// A recorded case, just after its state was handed to this provider.
pub fn switched(cli: Cli, case: &str) -> Result<(Service, Workspace)> {
    let tmc = Service::start()?;
    let ws = tmc.recorded(cli, case, Seed::Everything)?;
    ws.write("terraform.tfstate", fs::read(fixture(case).join("terraform.tfstate"))?)?;
    let ours = mirror::address(PROVIDER);
    ws.run_without_init(&["state", "replace-provider", "-auto-approve", UPSTREAM, &ours])?
        .success()?;
    Ok((tmc, ws))
}

fn every_recorded_state_plans_no_changes(cli: Cli) -> Result<()> {
    let cases = folders(&fixture(""))?;
    assert_eq!(cases.len(), 8);
    for case in cases {
        let case = case.file_name().context("no name")?.to_string_lossy();
        let (tmc, ws) = switched(cli, &case)?;
        ws.expect_no_changes().context(case.to_string())?;
        assert!(tmc.journal().count(route::API) > 0);
    }
    Ok(())
}

/// A body without order, empty values, and what only identifies an object, its owner or its version.
fn meaning(value: &Value) -> Result<Value> {
    const INCIDENTAL: [&str; 7] = [
        interlock::ownership::STAMP_KEY,
        "orgId",
        "uid",
        "resourceVersion",
        "generation",
        "creationTime",
        "updateTime",
    ];
    if !value.is_object() {
        return Ok(value.clone());
    }
    let mut kept = json!({});
    for (name, member) in members(value).filter(|(name, _)| !INCIDENTAL.contains(&name.as_str())) {
        let member = match name.as_str() {
            "variables" | "overrides" => {
                items(member).map(|pair| (text(&pair["name"]), pair["value"].clone())).collect()
            }
            "bindingDeltaList" => {
                let mut deltas = Vec::from_iter(items(member).cloned());
                deltas.sort_by_key(Value::to_string);
                deltas.into()
            }
            ".dockerconfigjson" => serde_json::from_str(&decoded(member)?)?,
            _ => meaning(member)?,
        };
        if !items(&json!([null, "", false, 0, [], {}])).any(|empty| *empty == member) {
            kept[name] = member;
        }
    }
    Ok(kept)
}

/// A recorded write, but for where we mean to differ.
fn intended(request: &Value) -> Result<String> {
    let (method, mut body) = (text(&request["method"]), request["body"].clone());
    let mut unset = |pointer: &str| body.pointer_mut(pointer).map(Value::take);
    // Upstream copies in the `meta` of whichever resource it is working on.
    unset("/continuousDelivery/meta");
    unset("/secretExport/meta");
    // Upstream sends back the status that it read.
    unset("/namespace/status");
    // No field of the API.
    unset("/tanzuKubernetesCluster/spec/kubeconfig");
    // Upstream gives this pool the image of the one that had its place.
    if request["body"]["nodepool"]["fullName"]["name"] == "batch" {
        unset("/nodepool/spec/osImage");
    }
    let mut body = meaning(&body)?;
    let rotation =
        "/tanzuKubernetesCluster/spec/topology/variables/controlPlaneCertificateRotation";
    if let Some(rotation) = body.pointer_mut(rotation).filter(|_| method == "PUT") {
        // The server's default, which the fresh read brings along.
        rotation["activate"] = true.into();
    }
    let url = text(&request["url"]).split("&fullName.orgID").next().unwrap_or_default();
    Ok(format!("{method} {url} {body}"))
}

fn expect_writes(tmc: &Service, recorded: &Value) -> Result<()> {
    let mut theirs = items(recorded).map(intended).collect::<Result<Vec<_>>>()?;
    let mut ours = Vec::new();
    for call in tmc.journal().calls(route::API).iter().filter(|call| call.method != "GET") {
        let body = if call.body.is_empty() { Value::Null } else { meaning(&call.json()?)? };
        let url = format!("{}?{}", call.path, call.query);
        ours.push(format!("{} {} {body}", call.method, url.trim_end_matches('?')));
    }
    ours.sort();
    theirs.sort();
    // Upstream enables continuous delivery before every create.
    theirs.dedup();
    let only = |these: &[String], those: &[String]| {
        Vec::from_iter(these.iter().filter(|write| !those.contains(write)).cloned()).join("\n")
    };
    assert!(!theirs.is_empty());
    assert!(ours == theirs, "ours:\n{}\ntheirs:\n{}", only(&ours, &theirs), only(&theirs, &ours));
    tmc.journal().clear();
    Ok(())
}

fn replay(cli: Cli, case: &str) -> Result<()> {
    let (tmc, recorded) = (Service::start()?, read_json(&fixture(case).join("requests.json"))?);
    let mut ws = tmc.recorded(cli, case, Seed::Surroundings)?;
    ws.env("TF_VAR_updated", "false").apply()?;
    expect_writes(&tmc, &recorded["create"])?;
    ws.expect_no_changes()?;
    if items(&recorded["update"]).next().is_some() {
        ws.env_remove("TF_VAR_updated").apply()?;
        expect_writes(&tmc, &recorded["update"])?;
        ws.expect_no_changes()?;
    }
    // Upstream plans only if private state is a JSON object, and users may want to go back.
    let state = ws.state()?;
    for address in state.addresses() {
        if let Some(private) = state.instance(address)?.get("private") {
            let private: Value = serde_json::from_str(&decoded(private)?)?;
            assert!(private.is_object() || private.is_null(), "{address} has {private}");
        }
    }
    ws.destroy()?;
    expect_writes(&tmc, &recorded["destroy"])
}

fn the_report_writes_what_was_recorded(cli: Cli) -> Result<()> {
    replay(cli, "report")
}

fn a_full_cluster_writes_what_was_recorded(cli: Cli) -> Result<()> {
    replay(cli, "cluster-full")
}

fn a_minimal_cluster_writes_what_was_recorded(cli: Cli) -> Result<()> {
    replay(cli, "cluster-minimal")
}

fn gitops_objects_write_what_was_recorded(cli: Cli) -> Result<()> {
    replay(cli, "gitops")
}

/// How many API calls the journal has for each type of the case `fleet`.
pub fn calls_by_type(tmc: &Service) -> BTreeMap<&'static str, u64> {
    const TYPES: [(&str, &str); 5] = [
        (":iam", "iam_policy"),
        ("/fluxcd/helm", "helm_feature"),
        ("/tanzupackage", "package_repository"),
        ("/namespaces", "namespace"),
        ("/workspaces", "workspace"),
    ];
    let mut counts = BTreeMap::new();
    for call in tmc.journal().calls(route::API) {
        let known = TYPES.iter().find(|(part, _)| call.path.contains(part));
        *counts.entry(known.map_or("cluster", |(_, name)| *name)).or_default() += 1;
    }
    counts
}

fn the_fleet_writes_what_was_recorded_in_few_calls(cli: Cli) -> Result<()> {
    let tmc = Service::start()?;
    tmc.settle_namespaces_at_once();
    let recorded = read_json(&fixture("fleet/requests.json"))?;
    let mut ws = tmc.recorded(cli, "fleet", Seed::Surroundings)?;
    let mut ours = json!({});
    ws.env("TF_VAR_updated", "false").apply()?;
    ours["create"] = json!(calls_by_type(&tmc));
    expect_writes(&tmc, &recorded["create"])?;
    ws.expect_no_changes()?;
    ours["plan"] = json!(calls_by_type(&tmc));
    tmc.journal().clear();
    ws.env_remove("TF_VAR_updated").apply()?;
    ours["update"] = json!(calls_by_type(&tmc));
    expect_writes(&tmc, &recorded["update"])?;
    let state = ws.state()?;
    ws.destroy()?;
    ours["destroy"] = json!(calls_by_type(&tmc));
    expect_writes(&tmc, &recorded["destroy"])?;

    let theirs = read_json(&fixture("fleet/calls.json"))?;
    assert_eq!(members(&theirs["plan"]).count(), 6);
    for (step, types) in members(&theirs) {
        for (name, their_calls) in members(types) {
            // The one extra call is a read that checks an object's owner: as an apply plans its
            // create again, and before its delete.
            let mut allowed = their_calls.as_u64().context("no count")?;
            if step == "create" || step == "destroy" {
                allowed += state.strings(&format!("{PROVIDER}_{name}."), "id")?.len() as u64;
            }
            let our_calls = ours[step][name].as_u64().context("no count")?;
            assert!(our_calls <= allowed, "{step} of {name} made {our_calls} calls");
        }
    }
    Ok(())
}

/// Where `ours` takes fewer numbers of blocks than `theirs`, or no longer computes an attribute.
fn narrowings(place: &str, theirs: &Value, ours: &Value) -> Vec<String> {
    let lost = members(&theirs["attributes"]).filter(|(name, old)| {
        old["computed"] == true && ours["attributes"][name]["computed"] != true
    });
    let mut found = Vec::from_iter(lost.map(|(name, _)| format!("{place}/{name}")));
    let least = |block: &Value| block["min_items"].as_u64().unwrap_or(0);
    let most = |block: &Value| block["max_items"].as_u64().unwrap_or(u64::MAX);
    for (name, old) in members(&theirs["block_types"]) {
        let (place, new) = (format!("{place}/{name}"), &ours["block_types"][name]);
        if least(new) > least(old) || most(new) < most(old) {
            found.push(place.clone());
        }
        found.extend(narrowings(&place, &old["block"], &new["block"]));
    }
    found
}

#[test]
fn the_schema_covers_the_recorded_one() -> Result<()> {
    let mut recorded = read_json(&fixture("schema.json"))?["provider_schemas"][UPSTREAM].take();
    let fleet = read_json(&fixture("schema-fleet.json"))?["provider_schemas"][UPSTREAM].take();
    for kind in ["resource_schemas", "data_source_schemas"] {
        for (name, schema) in members(&fleet[kind]) {
            recorded[kind][name] = schema.clone();
        }
    }
    // The blocks for clusters from before cluster classes are left out on purpose.
    let spec = &mut recorded["data_source_schemas"][format!("{PROVIDER}_cluster")]["block"]["block_types"]
        ["spec"];
    spec["block"]["block_types"] = Value::Null;
    let schemas = interlock_services::workspace(Cli::Terraform, &[PROVIDER])?.schemas()?;
    let theirs = &recorded;
    let ours = &schemas["provider_schemas"][mirror::address(PROVIDER)];
    schema::expect_superset("provider", &theirs["provider"], &ours["provider"])?;
    let mut narrowed = Vec::new();
    for (kind, count) in [("resource_schemas", 11), ("data_source_schemas", 9)] {
        assert_eq!(members(&ours[kind]).count(), count);
        for (name, schema) in members(&ours[kind]) {
            schema::expect_superset(name, &theirs[kind][name], schema)?;
            let short = name.trim_start_matches(PROVIDER);
            narrowed.extend(narrowings(short, &theirs[kind][name]["block"], &schema["block"]));
        }
    }
    // Upstream fails without the cluster's `spec` or a repository's blocks, and ignores all but
    // the first of the others.
    let known = [
        "_kubernetes_secret/spec/docker_config_json",
        "_package_repository/scope/cluster",
        "_package_repository/spec/imgpkg_bundle",
        "_tanzu_kubernetes_cluster/spec",
        "_tanzu_kubernetes_cluster/spec/topology/nodepool/spec",
        "_package_repository/scope/cluster",
    ];
    assert_eq!(narrowed, known);
    Ok(())
}
