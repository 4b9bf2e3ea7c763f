//! Reading and writing the object that a manifest names.

use std::sync::Arc;
use std::time::Duration;

use interlock::{Cx, Effect, Error, Removal, Result, ResultExt, Stamp, Warning, bail};
use interlock_kube::{Cluster, Kind, Method, Reply, Request, Status, api_route};
use serde_json::{Value, json};

use super::annotation::{Compress, Overflow};
use super::kinds::is_built_in;
use super::manifest::Manifest;
use super::{aliases, annotation, ownership, redaction};
use crate::Kustomize;
use crate::id::ObjectId;
use crate::patch::{Schemas, three_way};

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
    pub provider: &'a Kustomize,
    pub kind: Kind,
    /// What a write puts on the object.
    pub stamp: Option<Stamp>,
}

pub fn has_status(error: &Error, test: impl FnOnce(&Status) -> bool) -> bool {
    Status::of(error).is_some_and(test)
}

/// Whether the server has stopped, or not yet begun, to serve the kind.
pub fn is_unserved(error: &Error) -> bool {
    has_status(error, Status::is_unknown_route)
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
            let hint = match cluster.kind_at_any_version(cx, group, kind).await? {
                Some(other) => {
                    format!("It serves {kind} at version {}; change `apiVersion`.", other.version)
                }
                None => "Check the spelling of `apiVersion` and `kind`.".to_owned(),
            };
            return Err(Error::new(unserved(manifest)).hint(hint));
        };
        match (found.is_namespaced, namespace.is_empty()) {
            (true, true) => Err(Error::new(format!(
                "{kind} is namespace scoped and must set metadata.namespace"
            ))
            .hint("Set it in the manifest, or set the overlay's `namespace`.")),
            (false, false) => {
                bail!("{kind} is not namespace scoped but has metadata.namespace set; remove it")
            }
            _ => Ok(Some(Self { manifest, cluster, cx, provider, kind: found, stamp: None })),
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
        let mut retrier = cx.retrier(Duration::from_secs(30));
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
            let found = match found {
                None => cluster.kind_for_certain(cx, group, kind).await?,
                found => found,
            };
            let Some(kind) = found else { return Ok(None) };
            let target = Self { manifest, cluster, cx, provider, kind, stamp: None };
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
            Err(error) if has_status(&error, |status| status.is_missing(&id.name)) => Ok(None),
            reply => object_in(&reply?).map(Some),
        }
    }

    /// Creates the object. A lost request is not retried: only a read can tell whether it worked.
    pub async fn create(&self, options: &Options, run: Run) -> Result<Value> {
        let body = self.body(aliases::stored_form(self.manifest), options)?;
        let request = if options.server_side {
            self.applying(&body, options.force)
        } else {
            self.posting(&body)
        };
        self.send(request, run).await
    }

    /// What a new object made from `object` would be. Nothing is stored, and no warning shown.
    pub async fn try_create(&self, object: Value, options: &Options) -> Result<Value> {
        let request = self.posting(&self.body(object, options)?).dry_run();
        object_in(&request.send(self.cx).await?)
    }

    /// Creates `body` as it is.
    pub async fn post(&self, body: &Value) -> Result<Value> {
        self.send(self.posting(body), Run::Real).await
    }

    pub async fn patch(&self, content_type: &'static str, body: &Value, run: Run) -> Result<Value> {
        self.send(self.patching(content_type, body).idempotent(), run).await
    }

    /// Sends `body` by server-side apply.
    pub async fn apply(&self, body: &Value, force: bool, run: Run) -> Result<Value> {
        match self.send(self.applying(body, force).idempotent(), run).await {
            Err(error)
                if has_status(&error, |status| status.code == 409 && !status.causes.is_empty()) =>
            {
                Err(error.hint("Remove those fields from the manifest, or set `force_conflicts`."))
            }
            applied => applied,
        }
    }

    /// What `live` would be with every declared field put back; `None` if it has them all.
    pub async fn repaired(&self, live: &Value) -> Result<Option<Value>> {
        redaction::refuse_placeholders(self.manifest)?;
        let declared = &aliases::stored_form(self.manifest);
        let patch = three_way(declared, declared, live, self.schemas().await?.as_deref())?;
        if patch.is_empty() {
            return Ok(None);
        }
        let request = self.patching(patch.content_type, &patch.body).dry_run();
        object_in(&request.send(self.cx).await?).map(Some)
    }

    /// Deletes `live`, unless it has changed since it was read: another state may have adopted it.
    pub async fn delete(&self, live: &Value) -> Result<Removal> {
        let id = &self.manifest.id;
        let metadata = &live["metadata"];
        let unchanged =
            json!({"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]});
        // Without a policy, a Job's pods would stay behind.
        let options = json!({"propagationPolicy": "Background", "preconditions": unchanged});
        let request =
            self.cluster.request(Method::DELETE, &self.kind.object(&id.namespace, &id.name));
        let request =
            request.body("application/json", &options).idempotent().retry_limit(Duration::MAX);
        match self.noting_route(request.send(self.cx).await) {
            Err(error) if has_status(&error, |status| status.is_missing(&id.name)) => {
                Ok(Removal::Done)
            }
            // The CRD may be being deleted. A conflict makes the caller read the object again.
            Err(error) if is_unserved(&error) => Err(error.with_effect(Effect::Conflict)),
            Err(error) => Err(error),
            Ok(reply) if object_in(&reply)?["kind"] == "Status" => Ok(Removal::Done),
            Ok(_) => Ok(Removal::Begun),
        }
    }

    /// `body` with the last-applied annotation.
    pub fn body(&self, mut body: Value, options: &Options) -> Result<Value> {
        redaction::refuse_placeholders(self.manifest)?;
        let compress = if self.provider.gzip { Compress::IfTooLong } else { Compress::Never };
        let overflow = if options.server_side { Overflow::Omit } else { Overflow::Fail };
        annotation::record(
            &mut body,
            &self.manifest.text,
            self.stamp.as_ref(),
            compress,
            overflow,
        )?;
        Ok(body)
    }

    /// Custom resources take no strategic patch, so they need none.
    pub async fn schemas(&self) -> Result<Option<Arc<Schemas>>> {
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

    fn posting(&self, body: &Value) -> Request<'a> {
        let route = self.kind.collection(&self.manifest.id.namespace);
        self.write(Method::POST, &route).body("application/json", body)
    }

    fn applying(&self, body: &Value, force: bool) -> Request<'a> {
        self.patching("application/apply-patch+yaml", body).query("force", &force.to_string())
    }

    async fn send(&self, request: Request<'_>, run: Run) -> Result<Value> {
        let request = match run {
            Run::Dry => request.dry_run(),
            Run::Real => request.retry_limit(Duration::MAX),
        };
        let reply = self.noting_route(request.send(self.cx).await)?;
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
