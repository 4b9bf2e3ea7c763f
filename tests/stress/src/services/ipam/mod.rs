//! IPAM: an item is a block of a pool that the outside writer also takes from, a block and an
//! address inside it, and a pool of its own with a block.

mod store;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use interlock_services::postgres::{PASSWORD, Postgres};
use interlock_sim::Server;
use interlock_test::{Workspace, hcl};
use ipnet::IpNet;
use serde_json::{Value, json};

use self::store::Store;
use super::{Servers, once, second_setup};
use crate::service::{Declared, Deed, Live, OUTSIDE, Service, text};
use crate::weather::Weather;
use crate::wishes::Item;

const SHARED: &str = "10.0.0.0/14";

pub fn start(servers: &mut Servers, weather: &Weather, seed: u64) -> Result<Box<dyn Service>> {
    let pool = record(SHARED, "");
    Ok(Box::new(match second_setup(seed) {
        true => Store::database(once(&mut servers.postgres, Postgres::start)?, weather, &pool)?,
        false => Store::file(&pool)?,
    }))
}

/// As go-ipam writes it.
fn record(cidr: &str, parent: &str) -> Value {
    json!({
        "Cidr": cidr, "ParentCidr": parent, "Namespace": "", "AvailableChildPrefixes": {},
        "ChildPrefixLength": 0, "IsParent": false, "IPs": {}, "Version": 0,
    })
}

fn children(record: &Value) -> Result<Vec<IpNet>> {
    let listed = record["AvailableChildPrefixes"].as_object().into_iter().flatten();
    listed.filter(|(_, is_free)| **is_free == false).map(|(cidr, _)| Ok(cidr.parse()?)).collect()
}

fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// Parents and children agree, and no address is in two siblings.
fn check_tree(records: &BTreeMap<String, Value>) -> Result<()> {
    for (cidr, record) in records {
        let children = children(record)?;
        for (index, child) in children.iter().enumerate() {
            let twin = children[..index].iter().find(|other| overlap(child, other));
            ensure!(twin.is_none(), "doubled: {child} overlaps {twin:?}");
            let is_recorded = records.contains_key(&child.to_string());
            ensure!(is_recorded, "leak: {cidr} lists {child}, which has no record");
        }
        let parent = text(&record["ParentCidr"]);
        let siblings = records.get(&parent).map(self::children).transpose()?.unwrap_or_default();
        let is_listed = parent.is_empty() || siblings.contains(&cidr.parse()?);
        ensure!(is_listed, "doubled: {parent} takes {cidr} for free");
    }
    Ok(())
}

impl Service for Store {
    fn connect(&self, ws: &mut Workspace, has_faults: bool) -> Result<()> {
        let patience = if has_faults { "3s" } else { "60s" };
        let arguments = format!(r#"{}; lock_timeout = "{patience}""#, self.argument());
        ws.write("provider.tf", hcl::block(r#"provider "ipam""#, &arguments))
    }

    fn declare(&self, item: &Item, _: bool) -> Declared {
        let (mut declared, Item { number, generation, .. }) = (Declared::default(), item);
        let inside = format!("pool_id = ipam_allocation.net{number}.id");
        // The blocks have no `name`, which would make the provider refuse a double.
        for (kind, role, arguments) in [
            ("allocation", "net", format!(r#"pool_id = "{SHARED}"; size = {}"#, 24 + generation)),
            ("allocation", "subnet", format!("{inside}; size = 30")),
            ("address", "host", inside.clone()),
            ("pool", "pool", format!(r#"cidr = "100.{}.{number}.0/24""#, 64 + generation)),
            ("allocation", "part", format!("pool_id = ipam_pool.pool{number}.id; size = 26")),
        ] {
            let (name, stamp) = (item.name(role), item.stamp());
            let arguments = format!(r#"{arguments}; description = "{name} {stamp}""#);
            declared.resource(&format!("ipam_{kind}"), &format!("{role}{number}"), &arguments);
            declared.expect(name, stamp);
        }
        declared
    }

    fn live(&self) -> Result<Vec<Live>> {
        let records = self.records()?;
        check_tree(&records)?;
        let each = |(cidr, record): (&String, &Value)| {
            let description = text(&record["Meta"]["Description"]);
            let name =
                description.split_once(' ').map_or(format!("{OUTSIDE} {cidr}"), |it| it.0.into());
            Live {
                id: format!("{cidr} {}", text(&record["Meta"]["Claim"])),
                name,
                text: description,
            }
        };
        Ok(records.iter().filter(|(cidr, _)| *cidr != SHARED).map(each).collect())
    }

    fn held(&self, kind: &str, attributes: &Value) -> Vec<String> {
        let cidr = match kind {
            "ipam_address" => text(&attributes["address"]) + "/32",
            _ => text(&attributes["cidr"]),
        };
        vec![format!("{cidr} {}", text(&attributes["claim"]).trim_end_matches("-unconfirmed"))]
    }

    fn is_nameless(&self, object: &Live) -> bool {
        !object.name.starts_with("pool-")
    }

    /// Takes the block that the provider would take next.
    fn meddle(&self, _: &str, _: &mut Rng) -> Result<Option<Deed>> {
        let taken = self.add_child(SHARED, |pool| {
            let (taken, mut blocks) = (children(pool)?, SHARED.parse::<IpNet>()?.subnets(24)?);
            let free = blocks.find(|block| !taken.iter().any(|other| overlap(block, other)));
            let cidr = free.context("the shared pool is full")?.to_string();
            pool["AvailableChildPrefixes"][&cidr] = false.into();
            pool["IsParent"] = true.into();
            pool["Version"] = (pool["Version"].as_u64().unwrap_or(0) + 1).into();
            Ok(record(&cidr, SHARED))
        })?;
        Ok(taken.map(|cidr| Deed::Made(format!("{OUTSIDE} {cidr}"))))
    }

    fn secrets(&self) -> Vec<String> {
        vec![PASSWORD.to_owned()]
    }

    fn server(&self) -> Option<&Server> {
        None
    }
}

#[test]
fn an_overlap_or_half_a_block_fails_the_check_of_the_store() {
    let check = |listed: &[&str], recorded: &[&str]| {
        let mut pool = record(SHARED, "");
        pool["AvailableChildPrefixes"] = listed.iter().map(|cidr| (*cidr, false)).collect();
        let blocks = recorded.iter().map(|cidr| (cidr.to_string(), record(cidr, SHARED)));
        check_tree(&blocks.chain([(SHARED.to_owned(), pool)]).collect()).is_ok()
    };
    let [whole, half, other] = ["10.0.0.0/24", "10.0.0.0/25", "10.0.1.0/24"];
    assert!(check(&[whole, other], &[whole, other]));
    assert!(!check(&[whole, half], &[whole, half]));
    assert!(!check(&[whole], &[]) && !check(&[], &[whole]));
}
