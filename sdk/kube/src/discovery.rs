//! Which kinds a cluster serves, and where. Each group version is read when it is first needed.

use std::sync::Arc;
use std::time::Duration;

use interlock::concurrency::concurrently;
use interlock::{Cx, Error, Flights, Result, ResultExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::cluster::Cluster;
use crate::failure::Status;

/// How long the news that a kind is missing serves the other calls that are waiting for it.
const MISS_LASTS: Duration = Duration::from_millis(250);
/// How long a look at all groups waits for one whose server is down.
const GROUP_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Discovery {
    kinds: Flights<(String, String), Arc<Vec<Resource>>>,
    versions: Flights<String, Arc<Vec<String>>>,
}

/// A kind at one version that the cluster serves.
#[derive(Clone, Debug)]
pub struct Kind {
    /// Empty for the core group.
    pub group: String,
    /// The version.
    pub version: String,
    /// Its name in routes, such as `deployments`.
    pub resource: String,
    /// Whether its objects have a namespace.
    pub is_namespaced: bool,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    kind: String,
    namespaced: bool,
}

#[derive(Default, Deserialize)]
struct Resources {
    /// Required, so that another service's JSON is not read as a version without kinds.
    #[serde(rename = "groupVersion")]
    _group_version: String,
    resources: Option<Vec<Resource>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    versions: Vec<Version>,
    preferred_version: Option<Version>,
}

#[derive(Deserialize)]
struct Groups {
    groups: Vec<Named>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    name: String,
    preferred_version: Option<Version>,
}

#[derive(Deserialize)]
struct Version {
    version: String,
}

/// The route under which a group version is served.
pub fn api_route<'a>(group: &'a str, version: &'a str) -> Vec<&'a str> {
    if group.is_empty() { vec!["api", version] } else { vec!["apis", group, version] }
}

impl Kind {
    /// The route of its objects in `namespace`, which counts only if they have one.
    pub fn collection<'a>(&'a self, namespace: &'a str) -> Vec<&'a str> {
        let mut route = api_route(&self.group, &self.version);
        if self.is_namespaced {
            route.extend(["namespaces", namespace]);
        }
        route.push(&self.resource);
        route
    }

    /// The route of one object.
    pub fn object<'a>(&'a self, namespace: &'a str, name: &'a str) -> Vec<&'a str> {
        let mut route = self.collection(namespace);
        route.push(name);
        route
    }
}

impl Cluster {
    /// The kind, if it is served at this version. A miss is asked about again; a hit is not.
    pub async fn kind(
        &self,
        cx: &Cx,
        group: &str,
        version: &str,
        kind: &str,
    ) -> Result<Option<Kind>> {
        let key = || (group.to_owned(), version.to_owned());
        let read = || self.resources(cx, group, version);
        let find = |resources: &[Resource]| {
            let found = resources.iter().find(|r| r.kind == kind && !r.name.contains('/'))?;
            let (group, version) = key();
            Some(Kind {
                group,
                version,
                resource: found.name.clone(),
                is_namespaced: found.namespaced,
            })
        };
        let kinds = &self.discovery.kinds;
        if let Some(found) = find(&kinds.once(cx, key(), read()).await?) {
            return Ok(Some(found));
        }
        Ok(find(&kinds.get(cx, key(), MISS_LASTS, read()).await?))
    }

    /// The kind at the first version that serves it, the group's preferred one leading.
    pub async fn kind_at_any_version(
        &self,
        cx: &Cx,
        group: &str,
        kind: &str,
    ) -> Result<Option<Kind>> {
        let read = async {
            if group.is_empty() {
                return Ok(Arc::new(vec!["v1".to_owned()]));
            }
            let Group { versions, preferred_version } =
                self.or_nothing(cx, &["apis", group]).await?;
            Ok(Arc::new(preferred_version.into_iter().chain(versions).map(|v| v.version).collect()))
        };
        for version in self.discovery.versions.get(cx, group.into(), MISS_LASTS, read).await?.iter()
        {
            if let Some(found) = self.kind(cx, group, version, kind).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Like [`kind_at_any_version`](Self::kind_at_any_version), but `None` only on the word of an
    /// API server that is ready. A 404 alone may come from a wrong path or from a proxy.
    pub async fn kind_for_certain(&self, cx: &Cx, group: &str, kind: &str) -> Result<Option<Kind>> {
        // A server that is starting lists no custom kinds.
        if let Err(error) = self.get(&["readyz"]).send(cx).await
            && !Status::of(&error).is_some_and(|status| matches!(status.code, 403 | 404))
        {
            return Err(error.context("The kind is not served, but the API server is not ready"));
        }
        self.forget_group(group);
        if let Some(found) = self.kind_at_any_version(cx, group, kind).await? {
            return Ok(Some(found));
        }
        let hint = "Check the cluster's address, its path included, and any proxy in front of it.";
        let listed = async { self.get(&["apis"]).send(cx).await?.json::<Groups>() };
        let listed =
            listed.await.context("The address does not list Kubernetes APIs").hint(hint)?;
        if group.is_empty() || listed.groups.iter().any(|listed| listed.name == group) {
            self.expect_discovery(cx, group).await.hint(hint)?;
        }
        Ok(None)
    }

    /// Fails unless every version of `group` lists its kinds.
    async fn expect_discovery(&self, cx: &Cx, group: &str) -> Result<()> {
        let unreadable =
            |error: Error| error.context(format!("Cannot list the API group {group:?}"));
        let versions = if group.is_empty() {
            vec![Version { version: "v1".into() }]
        } else {
            self.get(&["apis", group]).send(cx).await.map_err(unreadable)?.json::<Group>()?.versions
        };
        for Version { version } in &versions {
            let reply = self.get(&api_route(group, version)).send(cx).await.map_err(unreadable)?;
            reply.json::<Resources>()?;
        }
        Ok(())
    }

    /// Every kind that has namespaces, at its group's preferred version. A group that cannot be
    /// read, as when its own server is down, is left out.
    pub async fn namespaced_kinds(&self, cx: &Cx) -> Result<Vec<Kind>> {
        let listed: Groups = self.get(&["apis"]).send(cx).await?.json()?;
        let mut versions = vec![(String::new(), "v1".to_owned())];
        for Named { name, preferred_version } in listed.groups {
            versions.extend(preferred_version.map(|preferred| (name, preferred.version)));
        }
        let cx = &cx.with_timeout(GROUP_LIMIT);
        let kinds_in = |key: (String, String)| async move {
            let (group, version) = &key;
            let read = self.resources(cx, group, version);
            let resources = self.discovery.kinds.once(cx, key.clone(), read).await;
            let mut kinds = Vec::new();
            for resource in resources.unwrap_or_default().iter() {
                if resource.namespaced && !resource.name.contains('/') {
                    let (group, version) = key.clone();
                    let resource = resource.name.clone();
                    kinds.push(Kind { group, version, resource, is_namespaced: true });
                }
            }
            kinds
        };
        Ok(concurrently(usize::MAX, versions, kinds_in).await.concat())
    }

    async fn resources(&self, cx: &Cx, group: &str, version: &str) -> Result<Arc<Vec<Resource>>> {
        let list: Resources = self.or_nothing(cx, &api_route(group, version)).await?;
        Ok(Arc::new(list.resources.unwrap_or_default()))
    }

    /// Makes later calls ask about `group` afresh.
    pub fn forget_group(&self, group: &str) {
        self.discovery.kinds.forget(|(known, _)| known == group);
        self.discovery.versions.forget(|known| known == group);
    }

    async fn or_nothing<T: Default + DeserializeOwned>(
        &self,
        cx: &Cx,
        route: &[&str],
    ) -> Result<T> {
        match self.get(route).send(cx).await {
            Err(error) if Status::of(&error).is_some_and(|status| status.code == 404) => {
                Ok(T::default())
            }
            reply => reply?.json(),
        }
    }
}
