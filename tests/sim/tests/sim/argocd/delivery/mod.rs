//! One script of requests about applications, sets, clusters, repositories, certificates and keys.
//! It was recorded on a whole Argo CD v3.4.6, and the simulator must give the same replies.

mod applications;
mod connections;
mod session;
mod sets;

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use interlock_services::argocd::{self as real, Components, Settings};
use interlock_sim::argocd::Argocd;
use serde_json::Value;

use self::session::Session;

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/argocd-delivery.jsonl");
const NAMESPACES: [&str; 3] = ["web", "generated", "team-a"];

fn run(mut session: Session) -> Result<Vec<Value>> {
    connections::script(&mut session)?;
    applications::script(&mut session)?;
    sets::script(&mut session)?;
    Ok(session.exchanges)
}

#[test]
fn every_recorded_exchange_gets_the_recorded_reply() -> Result<()> {
    let argocd = Argocd::start()?;
    NAMESPACES.iter().for_each(|name| argocd.create_namespace(name));
    let ours = run(Session::simulated(&argocd)?)?;
    let recording = fs::read_to_string(RECORDING)?;
    let mut failures = Vec::new();
    for (line, ours) in recording.lines().zip(&ours) {
        let mut found = Vec::new();
        differences("", &line.parse()?, ours, &mut found);
        if !found.is_empty() {
            failures.push(format!("{}, {}:\n{}", ours["note"], ours["request"], found.join("\n")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert_eq!(ours.len(), recording.lines().count());
    Ok(())
}

#[test]
#[ignore = "rewrites the recording, and needs ARGOCD_SERVER_BIN and ARGOCD_CRDS"]
fn record() -> Result<()> {
    let binary = real::binary()?.context(real::BINARY)?;
    ensure!(env::var_os(real::CRDS).is_some(), "{} must name the real definitions", real::CRDS);
    let settings = Settings { components: Components::All, ..Settings::default() };
    let server = real::Server::start(&binary, &settings)?;
    NAMESPACES.iter().try_for_each(|name| server.store().create_namespace(name))?;
    let lines = run(Session::real(&server))?.into_iter().map(|exchange| format!("{exchange}\n"));
    Ok(fs::write(RECORDING, lines.collect::<String>())?)
}

fn differences(path: &str, recorded: &Value, ours: &Value, found: &mut Vec<String>) {
    match (recorded, ours) {
        _ if recorded == ours => {}
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().for_each(|(key, a)| differences(&format!("{path}/{key}"), a, &b[key], found));
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                differences(&format!("{path}/{index}"), a, b, found);
            }
        }
        _ => found.push(format!("  {path}\n    recorded {recorded}\n    ours     {ours}")),
    }
}
