//! What a test can do to the simulated controllers and hosts, which no recording shows.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_sim::argocd::{Argocd, CLUSTER_URL, GIT_URL, Network, route};
use interlock_test::{DEADLINE, poll_until};
use serde_json::{Value, json};

use super::{Api, FIXTURES, fixture, start};

fn create(api: &Api, url: &str) -> Result<u16> {
    let spec = json!({
        "source": {"repoURL": url, "path": "plain"},
        "destination": {"server": CLUSTER_URL, "namespace": "web"},
        "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
    });
    Ok(api.call("POST", "applications", json!({"metadata": {"name": "web"}, "spec": spec}))?.status)
}

fn settle(argocd: &Argocd) -> Result<Value> {
    poll_until("the controllers", || Ok(argocd.is_settled()))?;
    Ok(argocd.application("argocd", "web").unwrap_or_default())
}

/// The statuses of two calls that the server gets together.
fn overlap(argocd: &Argocd, route: &str, calls: [(&str, &str, Value); 2]) -> Result<Vec<u16>> {
    argocd.configure(|settings| settings.config_map_delay = Duration::from_secs(1));
    let gate = argocd.hold_requests(route);
    let mut statuses = thread::scope(|scope| {
        let calls = calls.map(|(method, path, body)| {
            scope.spawn(move || Api::new(argocd)?.call(method, path, body))
        });
        gate.wait_for(2)?;
        gate.open();
        calls
            .into_iter()
            .map(|call| Ok(call.join().map_err(|_| anyhow!("a call panicked"))??.status))
            .collect::<Result<Vec<_>>>()
    })?;
    statuses.sort_unstable();
    Ok(statuses)
}

#[test]
fn a_paused_controller_neither_syncs_nor_cascades() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.configure(|settings| settings.controller_delay = Duration::ZERO);
    argocd.pause_controller();
    assert_eq!(create(&api, GIT_URL)?, 200);
    thread::sleep(Duration::from_millis(50));
    assert_eq!(argocd.application("argocd", "web").unwrap()["status"]["sync"]["status"], "");
    argocd.resume_controller();
    assert_eq!(settle(&argocd)?["status"]["sync"]["status"], "Synced");

    argocd.force_health("argocd", "web", Some("Degraded"));
    assert_eq!(settle(&argocd)?["status"]["health"]["status"], "Degraded");

    argocd.pause_controller();
    api.call("DELETE", "applications/web", json!({}))?;
    thread::sleep(Duration::from_millis(50));
    assert!(argocd.is_deployed("web", "demo"));
    argocd.resume_controller();
    assert_eq!((settle(&argocd)?, argocd.is_deployed("web", "demo")), (Value::Null, false));
    Ok(())
}

#[test]
fn a_commit_is_deployed_after_a_refresh() -> Result<()> {
    let (argocd, api) = start()?;
    create(&api, GIT_URL)?;
    settle(&argocd)?;
    argocd.commit("plain", &["demo", "new"]);
    let refreshed = api.call("GET", "applications/web?refresh=normal", json!({}))?.body;
    assert_eq!(refreshed["status"]["sync"]["status"], "OutOfSync");
    settle(&argocd)?;
    assert!(argocd.is_deployed("web", "new"));
    Ok(())
}

#[test]
fn other_hosts_answer_only_on_an_open_network() -> Result<()> {
    let (argocd, api) = start()?;
    assert_eq!(create(&api, "https://git.example.com/web.git")?, 400);
    argocd.set_network(Network::Open);
    assert_eq!(create(&api, "https://git.example.com/web.git")?, 200);
    Ok(())
}

#[test]
fn the_stream_starts_with_the_present_and_follows_changes() -> Result<()> {
    let (argocd, api) = start()?;
    create(&api, GIT_URL)?;
    settle(&argocd)?;
    let mut stream = TcpStream::connect(argocd.addr())?;
    stream.set_read_timeout(Some(DEADLINE))?;
    let target = "/api/v1/stream/applications?name=web";
    write!(stream, "GET {target} HTTP/1.0\r\nAuthorization: {}\r\n\r\n", api.bearer)?;
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let mut changes =
        lines.filter_map(|line| Some(line.parse::<Value>().ok()?["result"]["type"].take()));
    assert_eq!(changes.next(), Some(json!("ADDED")));
    api.call("DELETE", "applications/web?cascade=false", json!({}))?;
    assert_eq!(changes.next(), Some(json!("DELETED")));
    Ok(())
}

#[test]
fn a_host_key_can_stay_unknown_for_some_writes() -> Result<()> {
    let (argocd, api) = start()?;
    argocd.configure(|settings| settings.unknown_host_keys = 1);
    let register = || api.call("POST", "repositories", json!({"repo": GIT_URL}));
    assert!(register()?.body["message"].to_string().contains("knownhosts: key is unknown"));
    assert!(argocd.secrets("repository").is_empty());
    assert_eq!(register()?.status, 200);
    // The real server gave this URL the same name.
    assert_eq!(argocd.secrets("repository")[0]["metadata"]["name"], "repo-3484494508");
    Ok(())
}

#[test]
fn overlapping_certificate_writes_conflict_and_gpg_calls_fail() -> Result<()> {
    let (argocd, _api) = start()?;
    argocd.seed(&fixture("certificates-and-keys-v7.16.0")?)?;
    let key = BASE64_STANDARD
        .encode("AAAAC3NzaC1lZDI1NTE5AAAAIDBodCCOsXrPlmo1aVhp8mpzt6P1wQcc0ysQUaWN6nGG");
    let writes = ["a", "b"].map(|host| {
        let item = json!({"serverName": host, "certType": "ssh", "certSubType": "ssh-ed25519", "certData": key});
        ("POST", "certificates", json!({"items": [item]}))
    });
    assert_eq!(overlap(&argocd, route::CREATE_CERTIFICATES, writes)?, [200, 409]);
    let reads = [(); 2].map(|()| ("GET", "gpgkeys", json!({})));
    assert_eq!(overlap(&argocd, route::LIST_GPG_KEYS, reads)?, [500, 500]);
    Ok(())
}

#[test]
fn every_fixture_is_served_as_it_was_recorded() -> Result<()> {
    let mut compared = 0;
    for entry in fs::read_dir(FIXTURES)? {
        let Some(case) = Some(entry?).filter(|entry| entry.path().is_dir()) else { continue };
        let (recorded, (argocd, api)) = (fixture(&case.file_name().to_string_lossy())?, start()?);
        argocd.seed(&recorded)?;
        for (plural, parameter) in
            [("applications", "appNamespace"), ("applicationsets", "appsetNamespace")]
        {
            for object in recorded[plural].as_array().into_iter().flatten() {
                let [name, namespace] =
                    ["name", "namespace"].map(|f| object["metadata"][f].as_str().unwrap());
                let ours = api
                    .call("GET", &format!("{plural}/{name}?{parameter}={namespace}"), json!({}))?
                    .body;
                assert_eq!(comparable(&ours["spec"]), comparable(&object["spec"]), "{name}");
                let stored =
                    argocd.application_set(namespace, name).filter(|_| plural == "applicationsets");
                let stored = stored.or_else(|| argocd.application(namespace, name)).unwrap();
                assert_eq!(comparable(&stored["status"]), comparable(&object["status"]), "{name}");
                compared += 1;
            }
        }
        for (request, answer) in recorded["answers"].as_object().into_iter().flatten() {
            let ours = api.call("GET", request.trim_start_matches("GET /api/v1/"), json!({}))?.body;
            let ours = Vec::from_iter(ours["items"].as_array().unwrap().iter().map(comparable));
            for item in answer["items"].as_array().unwrap() {
                assert!(ours.contains(&comparable(item)), "{item} is not among {ours:?}");
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 41);
    Ok(())
}

/// Without nulls and empty lists, on which Kubernetes and REST differ, or what Redis holds.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, value)| {
                !value.is_null()
                    && **value != json!([])
                    && !["attemptedAt", "serverVersion"].contains(&key.as_str())
            });
            kept.map(|(key, value)| (key, comparable(value))).collect()
        }
        other => other.clone(),
    }
}
