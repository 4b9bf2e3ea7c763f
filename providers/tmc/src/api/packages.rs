//! The package routes that are not those of a collection.

use interlock::{Cx, Effect, Error, Result};
use interlock_http::Method;
use serde_json::{Value, json};

use super::{Address, Api, ClusterName, open};
use crate::free_form::text;

impl Api {
    /// The namespace of a cluster's package repositories, fetched once per process. The error is
    /// transient until the cluster's package agent has reported it.
    pub async fn package_namespace(&self, cx: &Cx, cluster: ClusterName<'_>) -> Result<String> {
        let fetch = async {
            let route = ["clusters", cluster.name, "tanzupackage"];
            let reply = self.request(Method::GET, route, &cluster.query())?.send(cx).await?;
            let status = &reply.json::<Value>()?["tanzuPackages"][0]["status"];
            let namespace = text(&status["packageRepositoryGlobalNamespace"]);
            if namespace.trim().is_empty() {
                let id = cluster.id();
                let summary = format!("Cluster {id} has not reported its package namespace yet");
                return Err(Error::new(summary).with_effect(Effect::Transient));
            }
            Ok(namespace)
        };
        self.package_namespaces.once(cx, cluster.id(), fetch).await
    }

    /// Disables or enables a repository, and returns it.
    pub async fn set_availability(
        &self,
        cx: &Cx,
        repository: &Address,
        disabled: bool,
    ) -> Result<Value> {
        let body = json!({ "fullName": repository.full_name, "disabled": disabled });
        let request = self.custom(Method::POST, repository, "setavailability")?;
        let reply = request.json(&body).idempotent().send(cx).await?;
        match open(repository, &reply) {
            Ok(live) if live["status"].is_object() => Ok(live),
            _ => self.existing(cx, repository).await,
        }
    }
}
