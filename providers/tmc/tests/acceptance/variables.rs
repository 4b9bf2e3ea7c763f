//! What the server adds is no difference and is kept; what someone changes shows.

use interlock_sim::tmc::SERVER_CA;

use super::*;

fn trusting(names: &[&str]) -> String {
    let entries = Value::from_iter(names.iter().map(|name| json!({"name": name})));
    format!("trust = {{ additionalTrustedCAs = {entries} }}")
}

fn trusted(tmc: &Service, cluster: &str) -> Result<Vec<String>> {
    let variables = tmc.variables(cluster)?;
    let entries = items(&variables["trust"]["additionalTrustedCAs"]);
    let mut names = Vec::from_iter(entries.map(|entry| text(&entry["name"]).to_owned()));
    names.sort();
    Ok(names)
}

#[test]
fn additions_are_hidden_and_drift_shows() -> Result<()> {
    let rotation = "controlPlaneCertificateRotation";
    let config = |cas: &[&str]| {
        let variables = format!("{}; {rotation} = {{ daysBefore = 30 }}", trusting(cas));
        let names = ["entry", "inner", "resized", "poolless", "edited", "quiet"];
        clusters(names.map(|name| match name {
            "edited" => cluster(name).variables(&trusting(&["a", "b"][..cas.len() - 1])),
            _ => cluster(name).variables(&variables),
        }))
    };
    let (tmc, ws) = applied(Cli::Terraform, config(&["a", "b", "c"]))?;
    assert_eq!(trusted(&tmc, "quiet")?, ["a", "b", "c", SERVER_CA]);
    assert_eq!(tmc.variables("quiet")?[rotation]["activate"], true);
    tmc.edit(Kind::Pool, "quiet/md-0", |pool| {
        pool["spec"]["overrides"] = json!([{"name": "nodePoolLabels", "value": [{"key": "k"}]}]);
    })?;
    ws.expect_no_changes()?;

    let only_servers = json!({"additionalTrustedCAs": [{"name": SERVER_CA}]});
    tmc.set_variable("entry", "trust", only_servers)?;
    tmc.set_variable("inner", rotation, json!({"activate": true, "daysBefore": 8}))?;
    tmc.edit(Kind::Pool, "resized/md-0", |pool| pool["spec"]["replicas"] = 7.into())?;
    tmc.remove(Kind::Pool, "poolless/md-0")?;
    let drifted = ["entry update", "inner update", "poolless update", "resized update"];
    assert_eq!(planned(&ws)?, drifted);

    ws.config(config(&["a", "c"]))?;
    ws.apply()?;
    assert_eq!(trusted(&tmc, "entry")?, ["a", "c", SERVER_CA]);
    assert_eq!(trusted(&tmc, "quiet")?, ["a", "c", SERVER_CA]);
    assert_eq!(trusted(&tmc, "edited")?, ["a", SERVER_CA]);
    assert_eq!(tmc.variables("inner")?[rotation], json!({"activate": true, "daysBefore": 30}));
    // The simulator would add its entry again, so only the request shows that it was kept.
    for call in tmc.journal().calls(route::UPDATE_CLUSTER) {
        mentions(&call.body, &[SERVER_CA])?;
    }
    ws.expect_no_changes()
}

#[test]
fn the_servers_entry_in_upstream_state_is_left_with_a_warning() -> Result<()> {
    let (tmc, ws) = upstream::switched(Cli::Tofu, "report")?;
    ws.config(ws.read("main.tf")?.replace("ignore_changes = [spec]", ""))?;
    mentions(&ws.apply_with(&["-json"])?.warnings(), &["Left in place", SERVER_CA])?;
    assert_eq!(tmc.writes(), [""; 0]);
    ws.expect_no_changes()
}
