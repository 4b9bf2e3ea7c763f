//! `moved` blocks from the earlier names of the pool types.

use interlock_test::both_clis;

use super::*;

both_clis!(every_earlier_name_moves_without_a_write);

const CLOUDS: [&str; 3] = ["aws", "azure", "gcp"];

fn moved(from: &str, to: &str) -> String {
    block("moved", &format!("from = {from}; to = {to}"))
}

/// The report's type on the connection of `cloud`, as [`pool`] would make it.
fn report_pool(cloud: &str, label: &str) -> String {
    pool(cloud, label, "")
        .replace(&type_name(cloud), &type_name(DAAS))
        .replace("\nvpc =", "\nvirtual_network =")
}

/// No release that we serve writes the names in between, so this ages today's state.
fn age(ws: &Workspace) -> Result<()> {
    let mut state = ws.state()?.json;
    for resource in state["resources"].as_array_mut().context("no resources")? {
        if let Some(cloud) = CLOUDS.iter().find(|cloud| resource["type"] == type_name(cloud)) {
            resource["type"] = type_name(&format!("daas_{cloud}")).into();
            let attributes =
                resource["instances"][0]["attributes"].as_object_mut().context("no pool")?;
            attributes
                .retain(|name, _| !["vm_tagging", "metadata", "timeout"].contains(&name.as_str()));
        }
    }
    ws.write("terraform.tfstate", state.to_string())
}

fn every_earlier_name_moves_without_a_write(cli: Cli) -> Result<()> {
    let (mut before, mut after) = (String::new(), String::new());
    for cloud in CLOUDS {
        let (first, second) = (format!("first_{cloud}"), format!("second_{cloud}"));
        before += &(report_pool(cloud, &first) + &pool(cloud, &second, ""));
        after += &(pool(cloud, &first, "") + &pool(cloud, &second, ""));
        after += &moved(&address(DAAS, &first), &address(cloud, &first));
        after += &moved(&address(&format!("daas_{cloud}"), &second), &address(cloud, &second));
    }
    let (site, ws) = applied(cli, before)?;
    let pools = site.pools();
    age(&ws)?;

    let wrong = after.replace(&pool("aws", "first_aws", ""), &pool("gcp", "first_aws", ""));
    ws.config(wrong.replace(&address("aws", "first_aws"), &address("gcp", "first_aws")))?;
    mentions(&ws.plan_error()?, &["connection of type AWS"])?;
    let wrong = after.replace(&pool("aws", "second_aws", ""), &pool("nutanix", "second_aws", ""));
    ws.config(wrong.replace(&address("aws", "second_aws"), &address("nutanix", "second_aws")))?;
    mentions(&ws.plan_error()?, &[&type_name("daas_aws"), &type_name("nutanix")])?;

    ws.config(after)?;
    let plan = ws.plan()?;
    assert_eq!(Vec::from_iter(plan.actions().into_iter().map(|(_, action)| action)), ["move"; 6]);
    ws.apply()?;
    ws.expect_no_changes()?;
    assert_eq!(ws.state()?.string(&address("aws", "first_aws"), "vpc")?, "main-vpc");
    assert_eq!(site.agreed(&ws)?.len(), 6);
    assert_eq!((site.writes(), site.pools()), (0, pools));
    Ok(())
}
