//! Projects, applications and application sets as custom resources.

use std::time::Duration;

use interlock::{Cx, Effect, Error, Result};
use interlock_kube::{Method, Pages, Request, Status};
use serde_json::{Value, json};

use super::{Core, unless_missing};
use crate::backend::{Kind, Options, Place, items, text};

const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";
/// Makes the controller delete an application's resources. It may end in a propagation policy.
const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";
/// How long a definition that the same run has installed may take to be served.
const INSTALLATION_DELAY: Duration = Duration::from_secs(30);

/// The kind and its plural.
fn names(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Project => ("AppProject", "appprojects"),
        Kind::Application => ("Application", "applications"),
        Kind::ApplicationSet => ("ApplicationSet", "applicationsets"),
    }
}

impl Core {
    async fn custom(&self, cx: &Cx, method: Method, at: Place<'_>) -> Result<Request<'_>> {
        let home = self.home(cx).await?;
        let namespace = at.namespace.unwrap_or(&home);
        let mut route = vec!["apis", "argoproj.io", "v1alpha1", "namespaces", namespace];
        route.push(names(at.kind).1);
        if method != Method::POST {
            route.push(at.name);
        }
        Ok(self.cluster.request(method, &route))
    }

    pub async fn find(&self, cx: &Cx, at: Place<'_>) -> Result<Option<Value>> {
        unless_missing(self.custom(cx, Method::GET, at).await?.send(cx).await, at.name)
    }

    pub async fn list(&self, cx: &Cx, kind: Kind, namespace: &str) -> Result<Vec<Value>> {
        let kind = interlock_kube::Kind {
            group: "argoproj.io".into(),
            version: "v1alpha1".into(),
            resource: names(kind).1.into(),
            is_namespaced: true,
        };
        let mut pages = Pages::new(&self.cluster, &kind, Some(namespace), "");
        let mut objects = Vec::new();
        while let Some(page) = pages.next(cx).await? {
            objects.extend(page);
        }
        Ok(objects)
    }

    pub async fn create(&self, cx: &Cx, at: Place<'_>, body: &Value) -> Result<Value> {
        let mut body = body.clone();
        body["apiVersion"] = "argoproj.io/v1alpha1".into();
        body["kind"] = names(at.kind).0.into();
        let mut retrier = cx.retrier(INSTALLATION_DELAY);
        loop {
            match self.custom(cx, Method::POST, at).await?.body(JSON, &body).send(cx).await {
                Err(error) if Status::of(&error).is_some_and(Status::is_unknown_route) => {
                    retrier
                        .after(error.hint("Install Argo CD's custom resource definitions."))
                        .await?;
                }
                sent => return sent?.json().map_err(|error| error.with_effect(Effect::InDoubt)),
            }
        }
    }

    pub async fn replace(&self, cx: &Cx, at: Place<'_>, body: &Value) -> Result<Value> {
        self.custom(cx, Method::PUT, at).await?.body(JSON, body).send(cx).await?.json()
    }

    /// Fails as a conflict if `live` is out of date.
    async fn patch(&self, cx: &Cx, at: Place<'_>, live: &Value, mut patch: Value) -> Result<Value> {
        patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        self.custom(cx, Method::PATCH, at).await?.body(MERGE_PATCH, &patch).send(cx).await?.json()
    }

    pub async fn delete(
        &self,
        cx: &Cx,
        at: Place<'_>,
        live: &Value,
        options: Options,
    ) -> Result<()> {
        let mut finalizers = items(&live["metadata"]["finalizers"]).to_vec();
        let is_cascade = |finalizer: &Value| text(finalizer).starts_with(CASCADE);
        if at.kind == Kind::Application && finalizers.iter().any(is_cascade) != options.cascade {
            finalizers.retain(|finalizer| !is_cascade(finalizer));
            if options.cascade {
                finalizers.push(CASCADE.into());
            }
            self.patch(cx, at, live, json!({ "metadata": { "finalizers": finalizers } })).await?;
        }
        let options = json!({ "preconditions": { "uid": live["metadata"]["uid"] } });
        let request = self.custom(cx, Method::DELETE, at).await?.body(JSON, &options);
        unless_missing(request.send(cx).await, at.name).map(drop)
    }

    pub async fn sync(&self, cx: &Cx, at: Place<'_>, sync: &Value) -> Result<Value> {
        let mut waiter = cx.waiter(Duration::MAX);
        loop {
            let live = self.find(cx, at).await?.ok_or_else(|| Error::new("It was deleted"))?;
            if live["operation"].is_null() {
                let retry = &live["spec"]["syncPolicy"]["retry"];
                let initiator = json!({ "username": "terraform" });
                let operation = json!({ "initiatedBy": initiator, "sync": sync, "retry": retry });
                let patch = json!({ "operation": operation, "status": { "operationState": null } });
                match self.patch(cx, at, &live, patch).await {
                    Err(error) if error.effect() != Effect::Refused => cx.check()?,
                    patched => return patched,
                }
            }
            waiter.again("another operation is running").await?;
        }
    }
}
