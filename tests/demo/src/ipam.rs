//! Many allocations from one pool at once, the case that crashes agrrh/ipam.

use anyhow::{Result, ensure};
use interlock_test::Workspace;
use ipnet::IpNet;

use super::step;

const POOL: &str = "10.0.0.0/16";
const COUNT: usize = 200;

pub fn run(ws: &mut Workspace) -> Result<()> {
    let config = format!(
        r#"resource "ipam_pool" "main" {{
  cidr = "{POOL}"
}}

resource "ipam_allocation" "net" {{
  for_each = {{ for i in range({COUNT}) : format("net-%03d", i) => 24 + i % 5 }}

  pool_id = ipam_pool.main.id
  size    = each.value
  name    = each.key
}}
"#
    );
    println!("{config}");
    ws.config(config)?;
    step(ws, &["apply", "-auto-approve", "-parallelism=50"], "Apply complete!")?;

    let mut blocks = Vec::new();
    for (address, cidr) in ws.state()?.strings("ipam_allocation.", "cidr")? {
        blocks.push((cidr.parse::<IpNet>()?, address));
    }
    ensure!(blocks.len() == COUNT, "the state holds {} blocks, not {COUNT}", blocks.len());
    blocks.sort();
    check_disjoint(POOL.parse()?, &blocks)?;
    for (block, address) in &blocks[..5] {
        println!("  {:<18} {address}", block.to_string());
    }
    println!("  ...\nAll {COUNT} blocks lie in {POOL}, and none overlaps another.\n");

    step(ws, &["plan", "-parallelism=50"], "No changes.")?;
    step(ws, &["destroy", "-auto-approve", "-parallelism=50"], "Destroy complete!")?;
    ensure!(!ws.read("default.ipam.json")?.contains("Cidr"), "the store still holds records");
    println!("The store is empty again.");
    Ok(())
}

fn check_disjoint(pool: IpNet, blocks: &[(IpNet, String)]) -> Result<()> {
    for (index, (block, owner)) in blocks.iter().enumerate() {
        ensure!(pool.contains(block), "{owner} got {block}, which is outside {pool}");
        for (other, other_owner) in &blocks[..index] {
            let overlap = block.contains(other) || other.contains(block);
            ensure!(!overlap, "{owner} ({block}) overlaps {other_owner} ({other})");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_overlap_check_can_fail() {
        let check = |cidrs: [&str; 2]| {
            let blocks = cidrs.map(|cidr| (cidr.parse().unwrap(), String::new()));
            check_disjoint(POOL.parse().unwrap(), &blocks)
        };
        assert!(check(["10.0.0.0/24", "10.0.1.0/24"]).is_ok());
        assert!(check(["10.0.0.0/24", "10.0.0.128/25"]).is_err());
        assert!(check(["10.0.0.0/24", "10.1.0.0/24"]).is_err());
    }
}
