//! Application sets.

use interlock::{Cx, Result};
use interlock_http::{Failure, Request, Verdict};
use serde_json::{Value, json};

use super::{Api, check_name, created, document, without_status};
use crate::backend::{Place, items, text};

const ROUTE: [&str; 3] = ["api", "v1", "applicationsets"];

fn route(name: &str) -> Result<Vec<&str>> {
    check_name(name)?;
    Ok([&ROUTE[..], &[name]].concat())
}

impl Api {
    pub async fn set(&self, cx: &Cx, at: Place<'_>) -> Result<Option<Value>> {
        let request = self.http.get(&route(at.name)?).confidential();
        let request = request.query("appsetNamespace", at.namespace.unwrap_or_default());
        self.find(cx, request, at.name).await?.as_ref().map(document).transpose()
    }

    fn post_set(&self, body: &Value) -> Request<'_> {
        self.http.post(&ROUTE).json(body).confidential()
    }

    pub async fn create_set(&self, cx: &Cx, body: &Value) -> Result<Value> {
        created(self.post_set(body).send(cx).await)
    }

    /// There is no PUT. An upsert merges labels and annotations, so it cannot remove one.
    pub async fn replace_set(&self, cx: &Cx, mut body: Value) -> Result<Value> {
        // The server first tries a create, which Kubernetes refuses for a stored version.
        if let Some(metadata) = body["metadata"].as_object_mut() {
            let written = ["name", "namespace", "labels", "annotations", "finalizers"];
            metadata.retain(|name, _| written.contains(&name.as_str()));
        }
        match self.post_set(&without_status(body)).query("upsert", "true").send(cx).await {
            Ok(reply) => document(&reply),
            Err(error) if Failure::is_not_found(&error) => Err(error.hint(
                "The set exists and is unchanged. Argo CD up to 3.1 cannot update a set outside \
                 its own namespace: upgrade it, or set `core = true`.",
            )),
            Err(error) => Err(error),
        }
    }

    pub async fn delete_set(&self, cx: &Cx, live: &Value) -> Result<()> {
        let name = text(&live["metadata"]["name"]);
        let request = self.http.delete(&route(name)?);
        let request = request.query("appsetNamespace", text(&live["metadata"]["namespace"]));
        self.delete(cx, request, &[name]).await
    }

    /// The names of the applications that `set` would make. Nothing is stored.
    pub async fn generate(&self, cx: &Cx, set: &Value) -> Result<Vec<String>> {
        let request = self.http.post(&route("generate")?).json(&json!({ "applicationSet": set }));
        // A generator that fails is a 500, and would fail again.
        let request = request.rule(|reply| (reply.status() == 500).then_some(Verdict::Fail));
        let generated: Value = request.read_only().confidential().send(cx).await?.json()?;
        let name = |application: &Value| text(&application["metadata"]["name"]).to_owned();
        Ok(items(&generated["applications"]).iter().map(name).collect())
    }
}
