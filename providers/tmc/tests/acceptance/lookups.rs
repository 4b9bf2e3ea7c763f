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
    let (_tmc, ws) = upstream::switched(Cli::Terraform, "data-sources")?;
    let theirs = ws.state()?;
    ws.write("terraform.tfstate", "")?;
    ws.apply()?;
    let ours = ws.state()?;
    assert_eq!(ours.addresses().len(), 5);
    for address in theirs.addresses() {
        let (ours, theirs) = (ours.attributes(address)?, theirs.attributes(address)?);
        assert_eq!(substance(ours).to_string(), substance(theirs).to_string(), "{address}");
    }
    Ok(())
}

#[test]
fn a_missing_object_is_an_error_and_a_sparse_one_is_not() -> Result<()> {
    let tmc = Service::start()?;
    let config = data("management_cluster", "a", "")
        + &data("cluster_group", "b", "")
        + &data("tanzu_kubernetes_cluster", "c", PLACE);
    let ws = tmc.workspace(Cli::Tofu, config)?;
    let errors = ws.plan_error()?;
    for label in ["a", "b", "c"] {
        said_of(&errors, label, &["There is no"])?;
    }
    let bare = json!({"managementCluster": {"meta": {"uid": "mc:1"}}});
    tmc.fault(route::GET_MANAGEMENT_CLUSTER, ALWAYS, Fault::Reply(Reply::json(200, &bare)));
    ws.config(data("management_cluster", "a", ""))?;
    ws.apply()?;
    let state = ws.state()?;
    let read = state.attributes(&format!("data.{PROVIDER}_management_cluster.a"))?;
    assert_eq!([&read["id"], &read["status"]["k8s_provider_type"]], ["mc:1", ""]);
    Ok(())
}
