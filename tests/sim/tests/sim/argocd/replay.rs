//! Replays every exchange recorded from a real `argocd-server` v3.4.6, in order.
//!
//! Steps taken in Kubernetes are taken through the simulator's outside writer, and its clock is set
//! to the recorded times. None is left out; `Replay::prepare` lists those that need a set-up which
//! the recording only describes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use interlock_sim::Tls;
use interlock_sim::argocd::{Account, Application, Argocd, Options, USERNAME};
use serde_json::{Value, json};

use super::volatile::{Pairs, jwt_in};
use super::{JSON, token};
use crate::client::{Answer, Client};

const RECORDING: &str = include_str!("../../../fixtures/argocd-rest.json");

#[test]
fn every_recorded_exchange_gets_the_recorded_reply() -> Result<()> {
    let recording: Value = serde_json::from_str(RECORDING)?;
    let steps = recording["exchanges"].as_array().unwrap();
    let mut replay = Replay::new()?;
    let mut failures = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        // A deletion is dated only by the read after it.
        let deleted = steps.get(index + 1).and_then(|next| time(next, "deletionTimestamp"));
        let dates = [issued(step), time(step, "creationTimestamp"), deleted];
        let clock = replay.argocd.clock();
        clock.stop_at(dates.into_iter().flatten().fold(clock.now(), i64::max));

        let outside = step.get("kubernetes").is_some();
        if let Err(error) = if outside { replay.outside(step) } else { replay.exchange(step) } {
            failures.push(format!("{index}, {}: {error:#}", step["note"]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert_eq!(replay.compared, 120);
    Ok(())
}

struct Replay {
    argocd: Argocd,
    tls: Argocd,
    rooted: Argocd,
    client: Client,
    /// By the recording's name for each.
    credentials: BTreeMap<String, String>,
    pairs: Pairs,
    compared: usize,
}

impl Replay {
    fn new() -> Result<Self> {
        let argocd = Argocd::start()?;
        argocd.clock().stop_at(0);
        // The recorded binary was not stamped with its version.
        argocd.configure(|settings| settings.version = "v99.99.99+unknown".to_owned());
        Ok(Self {
            tls: argocd.replica(Options { tls: Some(Tls::default()), ..Options::default() })?,
            rooted: argocd.replica(Options { root_path: "/argocd".into(), tls: None })?,
            client: Client::new(&argocd, false)?,
            argocd,
            credentials: BTreeMap::new(),
            pairs: Pairs::default(),
            compared: 0,
        })
    }

    fn prepare(&mut self, note: &str) -> Result<()> {
        let server = match note {
            "plain HTTP to a TLS server" => &self.tls,
            "server with --rootpath /argocd" | "the same server without the prefix" => &self.rooted,
            _ => &self.argocd,
        };
        self.client.base = format!("http://{}", server.addr());
        if note == "the right password after five wrong ones" {
            self.argocd.add_account("typo", Account::default());
            let wrong = json!({"username": "typo", "password": "wrong"}).to_string();
            for _ in 0..5 {
                self.client.send("POST", "/api/v1/session", &[JSON], &wrong)?;
            }
        }
        Ok(())
    }

    fn credential(&self, name: &str) -> Result<String> {
        let session_of_age = |age: i64| {
            self.argocd.configure(|settings| settings.session_lifetime = 200);
            self.argocd.clock().advance(-age);
            let session = self.argocd.session(USERNAME);
            self.argocd.clock().advance(age);
            session
        };
        match name {
            "garbage" => Ok(name.to_owned()),
            "expired session" => session_of_age(300),
            "session in its last minutes" => session_of_age(0),
            "wrong signature" => {
                let good = self.credential("ops")?;
                let (signed, _) = good.rsplit_once('.').context("no signature")?;
                Ok(format!("{signed}.{}", "A".repeat(43)))
            }
            _ => self.credentials.get(name).cloned().with_context(|| format!("no token {name}")),
        }
    }

    fn exchange(&mut self, step: &Value) -> Result<()> {
        let (note, recorded) = (text(&step["note"]), &step["response"]);
        self.prepare(note)?;
        let mut answer = self.send(&step["request"])?;
        if let Some((_, name)) = note.split_once("used below as ") {
            self.credentials.insert(name.trim_matches('\'').to_owned(), token(&answer)?);
        }

        ensure!(recorded["status"] == answer.status, "expected {recorded}, got {answer:?}");
        for (name, value) in recorded["headers"].as_object().into_iter().flatten() {
            let ours = answer.headers.get(name).with_context(|| format!("no {name}"))?.to_str()?;
            ensure!(self.pairs.agree(name, value, &ours.into()), "{name} is {ours}, not {value}");
        }
        let typed_json = answer.headers.get(JSON.0).is_some_and(|kind| kind == JSON.1);
        ensure!(typed_json == recorded.get("body").is_some(), "wrong type: {answer:?}");
        let body = recorded.get("body").unwrap_or(&recorded["text"]);
        // The recording keeps `managedFields` in one reply only.
        if let Some(Value::Object(metadata)) = answer.body.get_mut("metadata")
            && body["metadata"].get("managedFields").is_none()
        {
            metadata.remove("managedFields");
        }
        ensure!(self.pairs.agree("", body, &answer.body), "expected {body}\ngot {}", answer.body);
        self.compared += 1;
        Ok(())
    }

    fn send(&self, request: &Value) -> Result<Answer> {
        let mut headers = BTreeMap::from([(JSON.0, JSON.1.to_owned())]);
        if let Some(name) = request["as"].as_str() {
            headers.insert("Authorization", format!("Bearer {}", self.credential(name)?));
        }
        for (name, value) in request["headers"].as_object().into_iter().flatten() {
            match value.as_str() {
                Some(value) => {
                    headers.insert(name, value.replace("<ops>", &self.credential("ops")?))
                }
                None => headers.remove(name.as_str()),
            };
        }
        let headers: Vec<_> = headers.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let body = request.get("body").map(|body| self.pairs.translate(body).to_string());
        let body = body.as_deref().unwrap_or(text(&request["text"]));
        self.client.send(text(&request["method"]), text(&request["path"]), &headers, body)
    }

    fn outside(&mut self, step: &Value) -> Result<()> {
        let call = &step["kubernetes"];
        let body = self.pairs.translate(&call["body"]);
        let path: Vec<_> = text(&call["path"]).split('/').collect();
        match (text(&call["method"]), &path[..]) {
            ("GET", [.., "appprojects", name]) => {
                let stored = self.argocd.project(name).context("no such project")?;
                let ours = json!({"spec": stored["spec"], "status": stored["status"]});
                ensure!(self.pairs.agree("", &step["stored"], &ours), "the store holds {ours}");
            }
            ("PATCH", [.., "appprojects", name]) => {
                self.argocd.edit_project(name, |project| merge(project, &body))?;
            }
            ("POST", [.., "applications"]) => {
                let repo = text(&body["spec"]["source"]["repoURL"]).to_owned();
                let app = Application { repo, ..Application::of(text(&body["spec"]["project"])) };
                self.argocd.add_application(text(&body["metadata"]["name"]), app);
            }
            ("DELETE", [.., "applications", name]) => self.argocd.remove_application(name)?,
            ("PATCH", [.., "argocd-cm"]) => {
                self.argocd
                    .configure(|s| s.anonymous = body["data"]["users.anonymous.enabled"] == "true");
            }
            _ => bail!("cannot replay {call}"),
        }
        Ok(())
    }
}

pub fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(fields) => fields.iter().for_each(|(key, patch)| merge(&mut target[key], patch)),
        None => *target = patch.clone(),
    }
}

fn issued(step: &Value) -> Option<i64> {
    let reply = &step["response"];
    let jwt = reply["body"]["token"].as_str().or(reply["headers"]["Set-Cookie"].as_str())?;
    jwt_in(jwt)?.1["iat"].as_i64()
}

fn time(step: &Value, field: &str) -> Option<i64> {
    let time = text(&step["response"]["body"]["metadata"][field]);
    time.parse().ok().map(jiff::Timestamp::as_second)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
