//! Reading and writing the object that a manifest names.

use std::sync::Arc;

use interlock::{Cx, Error, Result, ResultExt, Warning, bail};
use interlock_kube::{Cluster, Kind, Method, Reply, Request, Status, api_route};
use serde_json::{Value, json};

use super::manifest::Manifest;
use super::{annotation, field_path, ownership};
use crate::Kustomize;
use crate::id::ObjectId;
use crate::patch::{Patch, Schemas, three_way};

/// The groups that only Kubernetes itself can add kinds to, besides those without a dot.
const BUILT_IN: [&str; 17] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "authentication",
    "authorization",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "internal.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

/// How a resource is written.
pub struct Options {
    pub server_side: bool,
    pub force: bool,
    pub ignored: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Real,
    Dry,
}

/// An object's place in a cluster.
pub struct Target<'a> {
    pub manifest: &'a Manifest,
    pub cluster: &'a Cluster,
    pub cx: &'a Cx,
    provider: &'a Kustomize,
    kind: Kind,
}

pub fn has_status(error: &Error, test: impl FnOnce(&Status) -> bool) -> bool {
    Status::of(error).is_some_and(test)
}

/// Whether the server has stopped, or not yet begun, to serve the kind.
pub fn is_unserved(error: &Error) -> bool {
    has_status(error, |status| status.code == 404 && !status.is_missing_object())
}

fn is_built_in(group: &str) -> bool {
    !group.contains('.')
        || group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN.contains(&name))
}

impl<'a> Target<'a> {
    /// At the manifest's own version. `None` if that is not served but a CRD could yet add it.
    pub async fn exact(
        manifest: &'a Manifest,
        provider: &'a Kustomize,
        cx: &'a Cx,
    ) -> Result<Option<Self>> {
        let cluster = provider.access.cluster()?;
        let ObjectId { group, version, kind, namespace, .. } = &manifest.id;
        let Some(found) = cluster.kind(cx, group, version, kind).await? else {
            if !is_built_in(group) {
                return Ok(None);
            }
            let cure = match cluster.kind_at_any_version(cx, group, kind).await? {
                Some(other) => {
                    format!("It serves {kind} at version {}; change `apiVersion`.", other.version)
                }
                None => "Check the spelling of `apiVersion` and `kind`.".to_owned(),
            };
            return Err(Error::new(unserved(manifest)).hint(cure));
        };
        match (found.is_namespaced, namespace.is_empty()) {
            (true, true) => Err(Error::new(format!(
                "{kind} is namespace scoped and must set metadata.namespace"
            ))
            .hint("Set it in the manifest, or set the overlay's `namespace`.")),
            (false, false) => {
                bail!("{kind} is not namespace scoped but has metadata.namespace set; remove it")
            }
            _ => Ok(Some(Self { manifest, cluster, cx, provider, kind: found })),
        }
    }

    /// At any version, with the live object. `None` if there is none, or its kind is gone.
    pub async fn find(
        manifest: &'a Manifest,
        provider: &'a Kustomize,
        cx: &'a Cx,
    ) -> Result<Option<(Self, Value)>> {
        let cluster = provider.access.cluster()?;
        let ObjectId { group, version, kind, .. } = &manifest.id;
        let mut retrier = cx.retrier(std::time::Duration::from_secs(30));
        let mut is_ready = false;
        loop {
            let exact = if version.is_empty() {
                None
            } else {
                cluster.kind(cx, group, version, kind).await?
            };
            let found = match exact {
                None => cluster.kind_at_any_version(cx, group, kind).await?,
                exact => exact,
            };
            let Some(kind) = found else {
                if is_ready {
                    return Ok(None);
                }
                // A server that is starting lists no custom kinds, so a miss counts only after this.
                match cluster.get(&["readyz"]).send(cx).await {
                    Err(error)
                        if !has_status(&error, |status| matches!(status.code, 403 | 404)) =>
                    {
                        return Err(error
                            .context("The kind is not served, but the API server is not ready"));
                    }
                    _ => is_ready = true,
                }
                cluster.forget_group(group);
                continue;
            };
            let target = Self { manifest, cluster, cx, provider, kind };
            match target.get().await {
                Err(error) if is_unserved(&error) => retrier.after(error).await?,
                live => return Ok(live?.map(|live| (target, live))),
            }
        }
    }

    pub fn is_at_declared_version(&self) -> bool {
        self.kind.version == self.manifest.id.version
    }

    pub async fn get(&self) -> Result<Option<Value>> {
        let id = &self.manifest.id;
        let request = self.cluster.get(&self.kind.object(&id.namespace, &id.name));
        match self.noting_route(request.send(self.cx).await) {
            Err(error) if has_status(&error, Status::is_missing_object) => Ok(None),
            reply => object_in(&reply?).map(Some),
        }
    }

    /// Makes the object. `doubt` is set if a failure may have made it all the same.
    pub async fn create(&self, options: &Options, run: Run, doubt: &mut bool) -> Result<Value> {
        let body = self.body(self.manifest.value.clone(), options)?;
        let request = match options.server_side {
            true => self.apply(&body, options.force),
            false => {
                let route = self.kind.collection(&self.manifest.id.namespace);
                self.write(Method::POST, &route).body("application/json", &body)
            }
        };
        self.send(request, run, doubt).await
    }

    /// Brings `live` to the manifest. `original` is what was applied last, if that is known.
    pub async fn change(
        &self,
        live: &Value,
        original: Option<&Value>,
        options: &Options,
        run: Run,
    ) -> Result<Value> {
        if !options.server_side {
            let patch = self.patch(live, original, options).await?;
            return match patch.is_empty() {
                true => Ok(live.clone()),
                false => {
                    self.send(self.patching(patch.content_type, &patch.body), run, &mut false).await
                }
            };
        }
        let handover = ownership::handover(live);
        if let Some(handover) = handover.as_ref().filter(|_| run == Run::Real) {
            self.send(self.patching("application/json-patch+json", handover), run, &mut false)
                .await?;
        }
        // A dry run cannot see the handover, and would clash with the very entries that it removes.
        let force = options.force || (run == Run::Dry && handover.is_some());
        let body = self.body(self.wanted(live, original, options), options)?;
        let applied = self.send(self.apply(&body, force), run, &mut false).await;
        applied.map_err(|error| {
            match has_status(&error, |s| s.code == 409 && !s.causes.is_empty()) {
                true => {
                    error.hint("Remove those fields from the manifest, or set `force_conflicts`.")
                }
                false => error,
            }
        })
    }

    /// What `live` would be with every declared field put back; `None` if it has them all.
    pub async fn repaired(&self, live: &Value) -> Result<Option<Value>> {
        let declared = &self.manifest.value;
        let patch = three_way(declared, declared, live, self.schemas().await?.as_deref())?;
        if patch.is_empty() {
            return Ok(None);
        }
        let request = self.patching(patch.content_type, &patch.body).dry_run();
        object_in(&request.send(self.cx).await?).map(Some)
    }

    /// Asks for the object with this uid to go, and tells whether it has gone already.
    pub async fn delete(&self, uid: &str) -> Result<bool> {
        let id = &self.manifest.id;
        // Without a policy, a Job's pods would stay behind.
        let options = json!({"propagationPolicy": "Background", "preconditions": {"uid": uid}});
        let request =
            self.cluster.request(Method::DELETE, &self.kind.object(&id.namespace, &id.name));
        let request = request.body("application/json", &options).patience(std::time::Duration::MAX);
        match self.noting_route(request.send(self.cx).await) {
            Err(error) if has_status(&error, Status::is_missing_object) => Ok(true),
            // Another object has its name by now, or the kind is going: the next look tells which.
            Err(error)
                if is_unserved(&error) || has_status(&error, |status| status.code == 409) =>
            {
                Ok(false)
            }
            reply => Ok(object_in(&reply?)?["kind"] == "Status"),
        }
    }

    async fn patch(
        &self,
        live: &Value,
        original: Option<&Value>,
        options: &Options,
    ) -> Result<Patch> {
        let modified = self.body(self.wanted(live, original, options), options)?;
        let mut original = original.cloned().unwrap_or_else(|| json!({"metadata": {}}));
        // So that the form of the annotation which is not written now is deleted.
        for key in annotation::KEYS {
            if let Some(value) = live["metadata"]["annotations"].get(key) {
                original["metadata"]["annotations"][key] = value.clone();
            }
        }
        three_way(&original, &modified, live, self.schemas().await?.as_deref())
    }

    fn wanted(&self, live: &Value, original: Option<&Value>, options: &Options) -> Value {
        let mut wanted = self.manifest.value.clone();
        field_path::keep_live(&mut wanted, original, live, &options.ignored);
        wanted
    }

    fn body(&self, mut body: Value, options: &Options) -> Result<Value> {
        annotation::record(
            &mut body,
            &self.manifest.text,
            self.provider.gzip,
            !options.server_side,
        )?;
        Ok(body)
    }

    /// Custom resources take no strategic patch, so they need none.
    async fn schemas(&self) -> Result<Option<Arc<Schemas>>> {
        let (Kind { group, version, .. }, cx) = (&self.kind, self.cx);
        if group.contains('.') && !group.ends_with(".k8s.io") {
            return Ok(None);
        }
        let read = async {
            let route = [vec!["openapi", "v3"], api_route(group, version)].concat();
            let reply = self.cluster.get(&route).send(cx).await?;
            cx.blocking(move || Schemas::parse(reply.bytes()).map(Arc::new)).await
        };
        match self.provider.schemas.once(cx, (group.clone(), version.clone()), read).await {
            Err(error)
                if !is_built_in(group) && has_status(&error, |status| status.code == 404) =>
            {
                Ok(None)
            }
            schemas => schemas
                .map(Some)
                .map_err(Error::opaque)
                .context("Cannot read the server's merge keys"),
        }
    }

    fn write(&self, method: Method, route: &[&str]) -> Request<'a> {
        let request = self.cluster.request(method, route).query("fieldManager", ownership::MANAGER);
        request.confidential(self.manifest.is_confidential)
    }

    fn patching(&self, content_type: &'static str, body: &Value) -> Request<'a> {
        let id = &self.manifest.id;
        self.write(Method::PATCH, &self.kind.object(&id.namespace, &id.name))
            .body(content_type, body)
    }

    fn apply(&self, body: &Value, force: bool) -> Request<'a> {
        self.patching("application/apply-patch+yaml", body).query("force", &force.to_string())
    }

    async fn send(&self, request: Request<'_>, run: Run, doubt: &mut bool) -> Result<Value> {
        let request = match run {
            Run::Dry => request.dry_run(),
            Run::Real => request.patience(std::time::Duration::MAX),
        };
        let reply = self.noting_route(request.send_noting_doubt(self.cx, doubt).await)?;
        for warning in reply.warnings() {
            self.cx.warn(
                Warning::new(format!("The API server warns about {}", self.manifest)).hint(warning),
            );
        }
        object_in(&reply)
    }

    fn noting_route(&self, reply: Result<Reply>) -> Result<Reply> {
        if reply.as_ref().is_err_and(is_unserved) {
            self.cluster.forget_group(&self.kind.group);
        }
        reply
    }
}

pub fn unserved(manifest: &Manifest) -> String {
    let api_version = super::manifest::text_at(&manifest.value, "/apiVersion");
    format!("The cluster does not serve kind {} in {api_version}", manifest.id.kind)
}

fn object_in(reply: &Reply) -> Result<Value> {
    reply.json().map(Value::Object)
}
