//! 19 resource pools through `for_each`, the case that crashes citrix/citrix v0.3.2.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use interlock_sim::ANY;
use interlock_sim::citrix::{Citrix, PASSWORD, Platform};
use interlock_test::Workspace;
use serde_json::Value;

use super::step;

const POOLS: usize = 19;
const TYPE: &str = "citrix_daas_hypervisor_resource_pool";

pub fn run(ws: &mut Workspace) -> Result<()> {
    let citrix = Citrix::start()?;
    citrix.configure(|settings| settings.write_job_time = Duration::from_secs(1));
    let connection = citrix.add_connection(Platform::Azure, "azure", POOLS);
    let config = format!(
        r#"resource "{TYPE}" "pool" {{
  for_each = toset(formatlist("%02d", range(1, {POOLS} + 1)))

  name                           = "pool-${{each.key}}"
  hypervisor                     = "{connection}"
  region                         = "East US"
  virtual_network_resource_group = "rg-network"
  virtual_network                = "vnet-${{each.key}}"
  subnets                        = ["apps", "desktops"]
}}
"#
    );
    println!("{config}");
    println!("Against the simulator, on loopback, with TF_LOG=trace. Each write takes a second.\n");
    ws.write("provider.tf", citrix.flat_provider_block())?;
    ws.config(config)?;
    ws.trace();

    step(ws, &["apply", "-auto-approve"], "Apply complete!")?;
    let ids = ws.state()?.strings(&format!("{TYPE}."), "id")?;
    ensure!(ids.len() == POOLS, "the state holds {} pools, not {POOLS}", ids.len());
    check_same(&ids, &citrix.pools())?;
    println!("The site holds the {POOLS} pools in the state, each on its network, and no other.");
    println!("Calls: {}. Sign-ins: {}.\n", citrix.journal().count(ANY), citrix.sign_ins());

    step(ws, &["plan"], "No changes.")?;
    step(ws, &["destroy", "-auto-approve"], "Destroy complete!")?;
    let left = citrix.pools().len();
    ensure!(left == 0, "the site still holds {left} pools");
    println!("No pool is left on the site.");

    let log = ws.trace_log()?;
    ensure!(log.contains("/resourcePools"), "the trace log shows none of the provider's requests");
    ensure!(!log.contains(PASSWORD), "the trace log holds the password");
    ensure!(!citrix.tokens().iter().any(|t| log.contains(t)), "the trace log holds a token");
    println!("The trace log's {} lines hold no password and no token.", log.lines().count());
    Ok(())
}

/// `ids` are by address, whose key is the number in the names of the pool and its network.
fn check_same(ids: &BTreeMap<String, String>, pools: &[Value]) -> Result<()> {
    for (address, id) in ids {
        let key = address.split('"').nth(1).unwrap_or_default();
        let made = |pool: &Value| {
            let subnets = pool["Subnets"].as_array().into_iter().flatten().map(|s| &s["Name"]);
            pool["Id"] == **id
                && pool["Name"] == format!("pool-{key}")
                && pool["VirtualNetwork"]["Id"] == format!("rg-network/vnet-{key}")
                && subnets.eq(["apps", "desktops"].map(Value::from).iter())
        };
        ensure!(pools.iter().any(made), "{address} is not on the site as configured");
    }
    ensure!(pools.len() == ids.len(), "the site holds pools that the state lacks");
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lost_misplaced_or_leaked_pool_fails_the_check() {
        let ids = BTreeMap::from([("x.pool[\"01\"]".to_owned(), "a".to_owned())]);
        let pool = |network: &str| {
            let subnets = json!([{"Name": "apps"}, {"Name": "desktops"}]);
            json!({"Id": "a", "Name": "pool-01", "VirtualNetwork": {"Id": network}, "Subnets": subnets})
        };
        assert!(check_same(&ids, &[pool("rg-network/vnet-01")]).is_ok());
        assert!(check_same(&ids, &[]).is_err());
        assert!(check_same(&ids, &[pool("rg-legacy/vnet-01")]).is_err());
        assert!(check_same(&ids, &[pool("rg-network/vnet-01"), json!({"Id": "b"})]).is_err());
    }
}
