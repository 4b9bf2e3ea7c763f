//! The data sources.

use std::fs;

use anyhow::Result;
use interlock_test::mentions;
use serde_json::json;

use super::*;

both_stores!(another_workspace_sees_what_is_held_and_free, no_match_or_several_is_an_error,);

fn pool_data(cidr: &str) -> String {
    block(r#"data "ipam_pool" "p""#, &format!("cidr = {cidr:?}"))
}

fn allocation_data(name: &str) -> String {
    let header = format!(r#"data "ipam_allocation" {name:?}"#);
    block(&header, &format!(r#"pool_id = "10.0.0.0/20"; name = {name:?}"#))
}

fn another_workspace_sees_what_is_held_and_free(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/20")
        + &allocation("a", r#"cidr = "10.0.10.0/23"; name = "web"; description = "Front""#)
        + &allocation("b", r#"cidr = "10.0.2.0/23""#);
    let (_owner, store) = applied(on, config)?;
    let before = store.text()?;
    let outputs = block(r#"output "pool""#, "value = data.ipam_pool.p")
        + &block(r#"output "web""#, "value = data.ipam_allocation.web");
    let ws = neighbour(on, &store, pool_data("10.0.0.0/20") + &allocation_data("web") + &outputs)?;
    ws.apply()?;

    let outputs = ws.outputs()?;
    assert_eq!(
        outputs["pool"],
        json!({
            "cidr": "10.0.0.0/20", "description": "",
            "allocations": [
                { "cidr": "10.0.2.0/23", "name": "", "description": "" },
                { "cidr": "10.0.10.0/23", "name": "web", "description": "Front" },
            ],
            "free_cidrs": ["10.0.0.0/23", "10.0.4.0/22", "10.0.8.0/23", "10.0.12.0/22"],
        })
    );
    assert_eq!(
        outputs["web"],
        json!({
            "pool_id": "10.0.0.0/20", "name": "web",
            "cidr": "10.0.10.0/23", "size": 23, "description": "Front",
        })
    );
    assert_eq!(store.text()?, before);
    Ok(())
}

fn no_match_or_several_is_an_error(on: Setup) -> Result<()> {
    let config = pool("10.0.0.0/20")
        + &allocation("a", r#"cidr = "10.0.0.0/24"; name = "twin""#)
        + &allocation("b", r#"cidr = "10.0.1.0/25"; name = "twin""#);
    let (ws, _) = applied(on, config)?;
    ws.write(
        "data.tf",
        pool_data("10.9.0.0/16") + &allocation_data("twin") + &allocation_data("gone"),
    )?;
    mentions(
        &ws.plan_error()?,
        &[
            "10.9.0.0/16 is not in the store",
            "10.0.0.0/24, 10.0.1.0/25",
            r#"no allocation named "gone""#,
        ],
    )
}

#[test]
fn every_example_reads_the_allocation_examples_store() -> Result<()> {
    let ws = interlock_services::workspace(Cli::Terraform, &["ipam"])?;
    ws.copy_from(&in_repository("examples/ipam/provider"))?;
    ws.copy_from(&in_repository("examples/ipam/resources/ipam_allocation"))?;
    ws.apply()?;
    for name in ["ipam_pool", "ipam_allocation"] {
        let example = in_repository("examples/ipam/data-sources").join(name).join("data-source.tf");
        ws.write(format!("{name}.tf"), fs::read(example)?)?;
    }
    ws.run(&["fmt", "-check", "-diff"])?;
    ws.apply()?;
    assert_eq!(ws.outputs()?["office"], "10.0.0.0/22");
    assert_eq!(ws.outputs()?["unnamed"], json!([]));
    Ok(())
}
