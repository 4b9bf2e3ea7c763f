//! Switching from citrix/citrix. Each fixture is a configuration, the state that upstream wrote for
//! it, the objects then at the service and the requests that it sent; `updated` is the next step.

use interlock_test::{both_clis, mirror, schema};

use super::*;

both_clis!(every_recorded_state_plans_no_changes, every_body_is_the_recorded_one);

pub const UPSTREAM: &str = "registry.terraform.io/citrix/citrix";

/// The recorded configuration, with nothing changed but the provider's source.
pub fn recorded_config(folder: &Path) -> Result<String> {
    Ok(fs::read_to_string(folder.join("main.tf"))?
        .replace("citrix/citrix", &mirror::address("citrix")))
}

fn check_state(cli: Cli, case: &Path, folder: &Path) -> Result<()> {
    let mut objects = read_json(&case.join("objects.json"))?;
    objects["pools"] = read_json(&folder.join("objects.json"))?["pools"].take();
    let site = Site::holding(&objects)?;
    let ws = site.workspace(cli, recorded_config(folder)?)?;
    ws.write("terraform.tfstate", fs::read(folder.join("terraform.tfstate"))?)?;
    let ours = mirror::address("citrix");
    ws.run_without_init(&["state", "replace-provider", "-auto-approve", UPSTREAM, &ours])?
        .success()?;
    ws.expect_no_changes()?;
    assert!(site.journal().count(route::GET_POOL) > 0);
    Ok(())
}

fn every_recorded_state_plans_no_changes(cli: Cli) -> Result<()> {
    let mut states = 0;
    for case in pool_cases()? {
        for folder in [case.clone(), case.join("updated")].into_iter().filter(|f| f.exists()) {
            check_state(cli, &case, &folder).with_context(|| folder.display().to_string())?;
            states += 1;
        }
    }
    assert_eq!(states, 25);
    Ok(())
}

/// The blocks of a recorded configuration that start with `keyword`.
fn blocks(folder: &Path, keyword: &str) -> Result<String> {
    let config = recorded_config(folder)?;
    Ok(config.split_inclusive("\n}\n").filter(|text| text.trim().starts_with(keyword)).collect())
}

/// The old type sent Azure paths from the connection's root, which hid catalogs' network cards.
fn made_relative(body: &Value) -> Result<Value> {
    let text = body.to_string().replace(r"XDHyp:\\Connections\\azure\\", "").replace(r"\\", "/");
    Ok(serde_json::from_str(&text)?)
}

/// All cases in one configuration, since their names differ.
fn every_body_is_the_recorded_one(cli: Cli) -> Result<()> {
    let cases = Vec::from_iter(pool_cases()?.into_iter().filter(|c| c.join("updated").exists()));
    let site = Site::start()?;
    let ws = site.workspace(cli, "")?;
    for (step, folder, route) in
        [("create", "", route::CREATE_POOL), ("update", "updated", route::UPDATE_POOL)]
    {
        let (mut config, mut recorded, mut states) = (String::new(), Vec::new(), Vec::new());
        for case in &cases {
            config += &blocks(&case.join(folder), "resource")?;
            states.push(read_json(&case.join(folder).join("terraform.tfstate"))?);
            let requests = read_json(&case.join("requests.json"))?;
            for body in items(&requests[step]).filter_map(|request| request.get("body")) {
                recorded.push(if case.ends_with("daas-azure") {
                    made_relative(body)?
                } else {
                    body.clone()
                });
            }
        }
        ws.config(config)?;
        ws.apply()?;

        let mut sent = site.bodies(route)?;
        sent.iter_mut().try_for_each(remove_stamp)?;
        assert!(recorded.len() >= cases.len());
        assert_eq!(sent.len(), recorded.len(), "{step}");
        for body in recorded {
            assert_eq!(
                sent.iter().find(|ours| ours["Name"] == body["Name"]),
                Some(&body),
                "{step}"
            );
        }
        let ours = ws.state()?.json;
        for theirs in states.iter().flat_map(instances) {
            let ours = instances(&ours)
                .find(|ours| ours["name"] == theirs["name"])
                .context("no such pool")?;
            for (name, value) in
                theirs.as_object().into_iter().flatten().filter(|(name, _)| *name != "id")
            {
                assert_eq!(&ours[name], value, "{name} of {} after {step}", theirs["name"]);
            }
        }
    }
    ws.expect_no_changes()?;
    assert_eq!(site.agreed(&ws)?.len(), 18);
    ws.destroy()?;
    assert!(site.agreed(&ws)?.is_empty());
    Ok(())
}

fn instances(state: &Value) -> impl Iterator<Item = &Value> {
    let instances = items(&state["resources"]).flat_map(|resource| items(&resource["instances"]));
    instances.map(|instance| &instance["attributes"])
}

#[test]
fn the_data_sources_give_the_recorded_values() -> Result<()> {
    let case = fixture("data-sources");
    let site = Site::holding(&read_json(&case.join("objects.json"))?)?;
    let ws = site.workspace(Cli::Tofu, recorded_config(&case)?)?;
    ws.apply()?;
    let (ours, theirs) = (ws.state()?.json, read_json(&case.join("terraform.tfstate"))?);
    assert_eq!(instances(&theirs).count(), 5);
    assert_eq!(Vec::from_iter(instances(&ours)), Vec::from_iter(instances(&theirs)));

    let pool = "citrix_hypervisor_resource_pool";
    ws.write(
        "missing.tf",
        data("citrix_zone", "z", r#"name = "Branch/Office""#)
            + &data("citrix_hypervisor", "h", r#"name = "azur""#)
            + &data(pool, "p", r#"name = "Existing"; hypervisor_name = "aws""#),
    )?;
    let errors = ws.plan_error()?;
    error_of(&errors, "data.citrix_zone.z", &["Branch/Office", "Branch Office", "Primary"])?;
    error_of(&errors, "data.citrix_hypervisor.h", &[r#""azur""#, r#""azure""#])?;
    error_of(&errors, &format!("data.{pool}.p"), &["Existing AWS"])
}

#[test]
fn the_schema_accepts_all_that_both_of_upstreams_do() -> Result<()> {
    let schemas = interlock_services::workspace(Cli::Terraform, &["citrix"])?.schemas()?;
    let ours = &schemas["provider_schemas"][mirror::address("citrix")];
    for (file, types) in
        [("schema.json", 12), ("schema-v0.3.2.json", 1), ("schema-hosting.json", 16)]
    {
        let theirs = &read_json(&fixture(file))?["provider_schemas"][UPSTREAM];
        // The third file has only types.
        if file != "schema-hosting.json" {
            schema::expect_superset(file, &theirs["provider"], &ours["provider"])?;
        }
        let mut compared = 0;
        for kind in ["resource_schemas", "data_source_schemas"] {
            for (name, schema) in theirs[kind].as_object().into_iter().flatten() {
                schema::expect_superset(name, schema, &ours[kind][name])?;
                compared += 1;
            }
        }
        assert_eq!(compared, types, "{file}");
    }
    Ok(())
}

/// Every body ends its metadata with the stamp, which is all that we add.
fn remove_stamp(body: &mut Value) -> Result<()> {
    let metadata = body["Metadata"].as_array_mut().context("no metadata")?;
    assert_eq!(metadata.pop().context("no stamp")?["Name"], "InterlockStamp");
    if metadata.is_empty() {
        body.as_object_mut().context("no object")?.remove("Metadata");
    }
    Ok(())
}
