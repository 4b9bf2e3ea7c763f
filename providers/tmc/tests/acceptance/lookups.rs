//! The data sources.

use super::*;

/// `value` with every kind of nothing left out, and JSON text parsed.
fn substance(value: &Value) -> Value {
    match value {
        Value::String(json) if json.starts_with('{') => match serde_json::from_str(json) {
            Ok(parsed) if parsed == json!({}) => Value::Null,
            parsed => parsed.unwrap_or_else(|_| value.clone()),
        },
        _ if [json!(""), json!([]), json!({})].contains(value) => Value::Null,
        Value::Array(all) => all.iter().map(substance).collect(),
        Value::Object(all) => {
            let all = all.iter().map(|(name, member)| (name, substance(member)));
            all.filter(|(_, member)| !member.is_null()).collect()
        }
        _ => value.clone(),
    }
}

#[test]
fn every_attribute_reads_as_it_did_upstream() -> Result<()> {
    for case in ["data-sources", "fleet"] {
        let (_tmc, ws) = upstream::switched(Cli::Terraform, case)?;
        let theirs = ws.state()?;
        let mut lookups = theirs.addresses();
        lookups.retain(|address| address.starts_with("data."));
        assert_eq!(lookups.len(), 5);
        ws.run(&[&["state", "rm"], &lookups[..]].concat())?;
        ws.apply()?;
        let ours = ws.state()?;
        for address in lookups {
            let (ours, theirs) = (ours.attributes(address)?, theirs.attributes(address)?);
            assert_eq!(substance(ours).to_string(), substance(theirs).to_string(), "{address}");
        }
    }
    Ok(())
}

#[test]
fn an_installer_link_is_in_state_and_in_no_log() -> Result<()> {
    let tmc = Service::start()?;
    let mut ws = tmc.workspace(Cli::Tofu, data("cluster", "edge", ""))?;
    ws.trace().apply()?;
    let state = ws.state()?;
    let status = &state.attributes(&format!("data.{PROVIDER}_cluster.edge"))?["status"];
    mentions(text(&status["execution_cmd"]), &["kubectl create -f '", "fake-installer-token'"])?;
    tmc.expect_hidden(&ws.trace_log()?, &["fake-installer-token".to_owned()]);
    Ok(())
}

#[test]
fn a_missing_object_is_an_error_and_a_sparse_one_is_not() -> Result<()> {
    let tmc = Service::start()?;
    let config = data("management_cluster", "a", "")
        + &data("cluster_group", "b", "")
        + &data("tanzu_kubernetes_cluster", "c", PLACE)
        + &data("workspace", "d", "")
        + &data("namespace", "e", r#"cluster_name = "edge""#)
        + &data("package_repository", "f", ON_EDGE)
        + &data("cluster", "g", "")
        + &interlock_test::hcl::data(&format!("{PROVIDER}_helm_feature"), "h", ON_EDGE);
    let ws = tmc.workspace(Cli::Tofu, config)?;
    let errors = ws.plan_error()?;
    for label in ["a", "b", "c", "d", "e", "f", "g", "h"] {
        said_of(&errors, label, &["There is no"])?;
    }
    let bare = json!({"managementCluster": {"meta": {"uid": "mc:1"}}});
    tmc.fault(route::GET_MANAGEMENT_CLUSTER, ALWAYS, Fault::Reply(Reply::json(200, &bare)));
    for (route, envelope) in [(route::GET_OVERVIEW, "cluster"), (route::GET_NAMESPACE, "namespace")]
    {
        let bare = json!({envelope: {"meta": {"uid": "1"}}});
        tmc.fault(route, ALWAYS, Fault::Reply(Reply::json(200, &bare)));
    }
    let sparse = data("cluster", "g", "") + &data("namespace", "e", r#"cluster_name = "edge""#);
    ws.config(data("management_cluster", "a", "") + &sparse)?;
    ws.apply()?;
    let state = ws.state()?;
    let read = state.attributes(&format!("data.{PROVIDER}_management_cluster.a"))?;
    assert_eq!([&read["id"], &read["status"]["k8s_provider_type"]], ["mc:1", ""]);
    let status = &state.attributes(&format!("data.{PROVIDER}_cluster.g"))?["status"];
    assert_eq!(Vec::from_iter(members(status).map(|(_, value)| value)), [""; 9]);
    let status = &state.attributes(&format!("data.{PROVIDER}_namespace.e"))?["status"];
    assert_eq!(*status, json!({"phase": "", "phase_info": ""}));
    Ok(())
}
