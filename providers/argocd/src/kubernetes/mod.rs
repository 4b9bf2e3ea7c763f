//! `core = true`: Argo CD's objects, read and written through the Kubernetes API.

mod config_maps;
mod custom;
mod secrets;

use std::time::Duration;

use interlock::{Cx, Error, Flights, Result};
use interlock_kube::{Cluster, Method, Reply, Request, Status};
use serde_json::Value;

use crate::backend::{Edit, Reading, Registry};

const DEFAULT_NAMESPACE: &str = "argocd";
/// Every installation has this ConfigMap.
const SETTINGS: &str = "argocd-cm";
/// How long one list may serve the reads of a run.
const SHARED_FOR: Duration = Duration::from_secs(30);

pub struct Core {
    cluster: Cluster,
    configured_namespace: Option<String>,
    home: Flights<(), String>,
    lists: Flights<Registry, Vec<Value>>,
}

fn unless_missing(sent: Result<Reply>, name: &str) -> Result<Option<Value>> {
    match sent {
        Err(error) if Status::of(&error).is_some_and(|status| status.is_missing(name)) => Ok(None),
        sent => sent?.json().map(Some),
    }
}

impl Core {
    pub fn new(cluster: Cluster, namespace: Option<&str>) -> Self {
        let configured_namespace = namespace.map(str::to_owned);
        Self { cluster, configured_namespace, home: Flights::default(), lists: Flights::default() }
    }

    /// Argo CD's namespace. In one that holds no Argo CD, every object would read as deleted.
    pub async fn home(&self, cx: &Cx) -> Result<String> {
        let find = async {
            let namespace = match &self.configured_namespace {
                Some(namespace) => namespace.clone(),
                None => {
                    self.cluster.context_namespace(cx).await?.unwrap_or(DEFAULT_NAMESPACE.into())
                }
            };
            let route = ["api", "v1", "namespaces", &namespace, "configmaps", SETTINGS];
            match unless_missing(self.cluster.get(&route).send(cx).await, SETTINGS) {
                Ok(Some(_)) => Ok(namespace),
                Err(error) if Status::of(&error).is_some_and(|it| it.code == 403) => Ok(namespace),
                Ok(None) => Err(Error::new(format!(
                    "The namespace {namespace:?} holds no Argo CD"
                ))
                .hint(format!("It has no ConfigMap {SETTINGS}."))
                .hint(
                    "Check the cluster, and name Argo CD's namespace in `core_namespace`. If \
                         this configuration installs Argo CD, put that in `depends_on`.",
                )),
                Err(error) => Err(error),
            }
        };
        self.home.once(cx, (), find).await
    }

    /// A request for Secrets or ConfigMaps in Argo CD's namespace.
    async fn request(&self, cx: &Cx, method: Method, path: &[&str]) -> Result<Request<'_>> {
        let home = self.home(cx).await?;
        let route = [&["api", "v1", "namespaces", &home], path].concat();
        Ok(self.cluster.request(method, &route).confidential(true))
    }

    pub async fn entries(&self, cx: &Cx, list: Registry, reading: Reading) -> Result<Vec<Value>> {
        let read = async {
            match list {
                Registry::Certificates => self.certificates(cx).await,
                Registry::GpgKeys => self.gpg_keys(cx).await,
                _ => self.secrets(cx, list).await,
            }
        };
        match reading {
            Reading::Current => self.lists.fresh(cx, list, SHARED_FOR, read).await,
            _ => self.lists.get(cx, list, SHARED_FOR, read).await,
        }
    }

    pub async fn add(&self, cx: &Cx, list: Registry, entry: &Value) -> Result<()> {
        match list {
            Registry::Certificates | Registry::GpgKeys => self.put_text(cx, list, entry).await,
            _ => self.create_secret(cx, list, entry).await,
        }
    }

    pub async fn edit(&self, cx: &Cx, list: Registry, edit: Edit<'_>) -> Result<()> {
        match list {
            Registry::Certificates | Registry::GpgKeys => {
                self.put_text(cx, list, edit.wanted).await
            }
            _ => self.edit_secret(cx, list, edit).await,
        }
    }

    pub async fn remove(&self, cx: &Cx, list: Registry, live: &Value) -> Result<()> {
        match list {
            Registry::Certificates | Registry::GpgKeys => self.remove_text(cx, list, live).await,
            _ => self.delete_secret(cx, live).await,
        }
    }
}
