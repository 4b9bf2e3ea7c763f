use std::sync::atomic::{AtomicUsize, Ordering};

use interlock::{Attribute, Computed, Model, Set, Value};
use interlock_core::codec::json;
use interlock_core::plan::{Mode, Planned, plan, respell};
use serde_json::json;

#[derive(Model)]
struct Cluster {
    #[tf(canonical = str::to_lowercase, replace)]
    region: Option<String>,
    #[tf(default = 3)]
    workers: i64,
    #[tf(optional, replace)]
    namespace: Computed<String>,
    #[tf(exact)]
    warn: Option<bool>,
    revision: Computed<i64>,
    pools: Option<Vec<Pool>>,
    disks: Option<Vec<Disk>>,
    volumes: Option<Set<Disk>>,
}

#[derive(Model)]
struct Pool {
    #[tf(key)]
    name: String,
    #[tf(replace)]
    os: Option<String>,
}

#[derive(Model)]
struct Disk {
    #[tf(replace)]
    kind: Option<String>,
    #[tf(optional, stable)]
    size: Computed<i64>,
    #[tf(stable)]
    serial: Computed<String>,
}

fn value<M: Model>(object: &serde_json::Value) -> Value {
    json::conform(&M::ty(), json::parse(object.to_string().as_bytes()).unwrap()).unwrap()
}

fn planned(mut prior: serde_json::Value, config: serde_json::Value, mode: Mode) -> (Planned, bool) {
    prior["workers"] = 3.into();
    let prior = value::<Cluster>(&prior);
    let planned = plan(&Cluster::ty(), &prior, &value::<Cluster>(&config), mode);
    let changed = planned.value != prior;
    (planned, changed)
}

fn replaced(prior: serde_json::Value, config: serde_json::Value) -> Vec<String> {
    planned(prior, config, Mode::Strict).0.replace.iter().map(ToString::to_string).collect()
}

#[test]
fn computed_values_turn_unknown_only_when_something_really_changes() {
    let prior = json!({ "region": "East", "namespace": "n", "revision": 1 });
    assert!(!planned(prior.clone(), json!({ "region": "EAST" }), Mode::Strict).1);

    let (update, _) = planned(prior, json!({ "region": "EAST", "workers": 4 }), Mode::Strict);
    let got = ["region", "namespace", "revision"].map(|name| update.value.get(name).clone());
    assert_eq!(got, ["East".into(), "n".into(), Value::Unknown]);
    assert!(update.replace.is_empty());
}

#[test]
fn only_legacy_mode_takes_empty_for_omitted() {
    let differs = |prior, mode| planned(prior, json!({}), mode).1;
    assert!(differs(json!({ "region": "", "pools": [] }), Mode::Strict));
    assert!(!differs(json!({ "region": "", "pools": [] }), Mode::Legacy));
    assert!(differs(json!({ "warn": false }), Mode::Legacy));
    assert!(planned(json!({}), json!({ "workers": 0 }), Mode::Legacy).1);
}

#[test]
fn replacement_looks_into_collections() {
    let pools = json!({ "pools": [{ "name": "a", "os": "x" }, { "name": "b", "os": "y" }] });
    assert!(replaced(pools.clone(), json!({ "pools": [{ "name": "b", "os": "y" }] })).is_empty());
    assert_eq!(replaced(pools, json!({ "pools": [{ "name": "b", "os": "x" }] })), ["pools"]);

    for (name, path) in [("disks", "disks[0].kind"), ("volumes", "volumes")] {
        let prior = || json!({ name: [{ "kind": "ssd", "size": 1 }] });
        assert!(replaced(prior(), json!({ name: [{ "kind": "ssd", "size": 2 }, {}] })).is_empty());
        assert_eq!(replaced(prior(), json!({ name: [{ "kind": "hdd" }] })), [path]);
        assert_eq!(replaced(prior(), json!({})), [name]);
    }
}

#[test]
fn a_set_element_that_says_more_chooses_its_counterpart_first() {
    let prior = json!({ "volumes": [{ "size": 1, "serial": "a" }, { "size": 2, "serial": "b" }] });
    assert!(!planned(prior, json!({ "volumes": [{}, { "size": 1 }] }), Mode::Strict).1);
}

#[test]
fn a_read_keeps_spelling_but_shows_drift() {
    let old = value::<Cluster>(&json!({ "region": "East", "workers": 3, "pools": [] }));
    let read = |region, mode| {
        let new = value::<Cluster>(&json!({ "region": region, "workers": 3 }));
        respell(&Cluster::ty(), &old, new, mode)
    };
    assert_eq!(read("east", Mode::Legacy), old);
    assert_eq!(read("east", Mode::Strict).get("pools"), &Value::Null);
    assert_eq!(read("west", Mode::Strict).get("region"), &"west".into());
}

#[test]
fn a_configuration_decodes_with_its_defaults() {
    assert_eq!(Cluster::decode(&value::<Cluster>(&json!({}))).unwrap().workers, 3);
}

static COMPARISONS: AtomicUsize = AtomicUsize::new(0);

fn counted(text: &str) -> String {
    COMPARISONS.fetch_add(1, Ordering::Relaxed);
    text.to_lowercase()
}

#[derive(Model)]
struct Firewall {
    rules: Set<Rule>,
}

#[derive(Model)]
struct Rule {
    #[tf(canonical = counted)]
    host: String,
    #[tf(stable)]
    serial: Computed<i64>,
}

#[test]
fn planning_a_set_takes_linear_work() {
    let firewall = |rule: fn(usize) -> serde_json::Value| {
        value::<Firewall>(&json!({ "rules": (0..2000).map(rule).collect::<Vec<_>>() }))
    };
    let prior = firewall(|n| json!({ "host": format!("h{n}"), "serial": n }));
    let config = firewall(|n| json!({ "host": format!("H{n}") }));
    assert_eq!(plan(&Firewall::ty(), &prior, &config, Mode::Strict).value, prior);
    assert!(COMPARISONS.load(Ordering::Relaxed) <= 10 * 2000);
}
