//! The Argo CD simulator, over its REST API.

mod controllers;
mod delivery;
mod races;
mod replay;
mod sessions;
mod state;
mod volatile;

use anyhow::{Context, Result};
use interlock_sim::argocd::{Argocd, USERNAME};
use serde_json::{Value, json};

use crate::client::{Answer, Client};

const JSON: (&str, &str) = ("Content-Type", "application/json");

const FIXTURES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../providers/argocd/tests/fixtures/upstream");

/// The objects of a case that upstream's provider made.
fn fixture(case: &str) -> Result<Value> {
    Ok(std::fs::read_to_string(format!("{FIXTURES}/{case}/objects.json"))?.parse()?)
}

/// A server with the projects `a` and `b`, each with the role `ci`, and an administrator's client.
fn start() -> Result<(Argocd, Api)> {
    let argocd = Argocd::start()?;
    argocd.clock().stop_at(1_800_000_000);
    for name in ["a", "b"] {
        let spec = json!({"roles": [{"name": "ci"}]});
        argocd.create_project(json!({"metadata": {"name": name}, "spec": spec}))?;
    }
    let api = Api::new(&argocd)?;
    Ok((argocd, api))
}

struct Api {
    client: Client,
    bearer: String,
}

impl Api {
    fn new(argocd: &Argocd) -> Result<Self> {
        let bearer = format!("Bearer {}", argocd.session(USERNAME)?);
        Ok(Self { client: Client::new(argocd, false)?, bearer })
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Result<Answer> {
        let headers = [JSON, ("Authorization", &self.bearer)];
        self.client.send(method, &format!("/api/v1/{path}"), &headers, &body.to_string())
    }

    fn try_mint(&self, project: &str, id: &str) -> Result<Answer> {
        self.call("POST", &format!("projects/{project}/roles/ci/token"), json!({"id": id}))
    }

    fn mint(&self, project: &str, id: &str) -> Result<String> {
        token(&self.try_mint(project, id)?)
    }

    fn revoke(&self, project: &str, iat: i64, id: &str) -> Result<u16> {
        let path = format!("projects/{project}/roles/ci/token/{iat}?id={id}");
        Ok(self.call("DELETE", &path, json!({}))?.status)
    }
}

fn token(answer: &Answer) -> Result<String> {
    Ok(answer.body["token"].as_str().with_context(|| format!("{answer:?}"))?.to_owned())
}
