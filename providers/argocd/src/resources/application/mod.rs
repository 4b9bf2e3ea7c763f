//! `argocd_application`.

mod lookup;
mod source;
pub mod spec;
pub mod status;
mod sync_action;
pub mod upgrade;
mod wait;

use std::time::Duration;

use interlock::mapping::to_json;
use interlock::{
    Computed, Config, Cx, Error, Identified, Maybe, Model, Name, Operation, Plan, Resource, Result,
    ResultExt, Timeouts, Warning,
};
use serde_json::Value;

pub use lookup::Lookup;
pub use sync_action::SyncAction;

use super::custom::{self, Custom, Head, Identity, Object};
use super::metadata::Metadata;
use crate::backend::{Backend, Kind, Options, Place, Reading};
use crate::{ArgoCd, api};
use spec::{Destination, Spec};
use status::Status;
use wait::Progress;

const USUAL_TIMEOUT: Duration = Duration::from_secs(5 * 60);
/// Private state: the spec is written, and the sync or wait after it has not succeeded yet.
const UNCONFIRMED: &str = "unconfirmed";

/// An application: manifests from a repository, which Argo CD keeps deployed on a cluster. An
/// update keeps its finalizers and the fields not listed here.
#[derive(Clone, Model)]
pub struct Application {
    #[tf(flatten)]
    head: Head,
    /// What to deploy, and where.
    #[tf(block)]
    spec: Spec,
    /// Start a sync after each create and each change. It prunes if `automated.prune` is set or
    /// `sync_options` has `Prune=true`.
    #[tf(local)]
    sync: Option<bool>,
    /// Wait until the application is synced and healthy, and on destroy until it is gone. A sync
    /// that fails for good ends the wait at once.
    #[tf(local, default = false)]
    wait: bool,
    /// On destroy, also delete what the application has deployed.
    #[tf(local, default = true)]
    cascade: bool,
    /// Have the server render the manifests before it stores a change.
    #[tf(local, default = true)]
    validate: bool,
    /// What Argo CD reported at the last refresh, or at the end of the wait.
    #[tf(plain)]
    status: Computed<Vec<Status>>,
    /// The limits, each 5 minutes by default.
    #[tf(block(single), local)]
    timeouts: Option<Timeouts>,
}

impl Application {
    /// Syncs and waits as configured. After a failure the next plan is an update, which tries again.
    async fn sync_and_wait(&self, mut live: Value, backend: &Backend<'_>, cx: &Cx) -> Result<Self> {
        let stored = custom::written(self, &live, cx)?;
        cx.checkpoint(&stored);
        cx.set_private(UNCONFIRMED, &true)?;
        if self.sync == Some(true) {
            let synced = backend.sync(cx, stored.place(), &live, None).await;
            live = synced.context("Cannot start the sync").at(Self::ATTR.sync)?;
        }
        if self.wait {
            wait::until_ready(backend, stored.place(), &mut live, cx).await?;
        }
        cx.remove_private(UNCONFIRMED)?;
        self.refreshed(&live, cx)
    }
}

pub fn annotate_namespace_error(error: Error) -> Error {
    error
        .hint(
            "`metadata.namespace` is where the object is kept, and `destination.namespace` where \
             it deploys. Leave the first out, unless it is listed both in the server's \
             --application-namespaces and in the project's `source_namespaces`.",
        )
        .at(Head::ATTR.metadata.then(Metadata::ATTR.namespace))
}

impl Custom for Application {
    const KIND: Kind = Kind::Application;

    fn head(&self) -> &Head {
        &self.head
    }

    fn head_mut(&mut self) -> &mut Head {
        &mut self.head
    }

    fn options(&self) -> Options {
        Options { validate: self.validate, cascade: self.cascade }
    }

    fn place(&self) -> Place<'_> {
        let place = self.head.place(Self::KIND);
        if self.spec.project.is_empty() {
            place
        } else {
            Place { project: &self.spec.project, ..place }
        }
    }

    fn refreshed(&self, live: &Value, _cx: &Cx) -> Result<Self> {
        let mut live = live.clone();
        status::drop_cached_health(&mut live);
        if live["status"].is_null() {
            live["status"] = serde_json::json!({});
        }
        let mut found = custom::refreshed(self, &live)?;
        if self.spec.project.is_empty() && found.spec.project == "default" {
            found.spec.project.clear();
        }
        Ok(found)
    }

    async fn annotate_error(&self, error: Error, backend: &Backend<'_>, cx: &Cx) -> Error {
        let message = api::message(&error);
        let spec = Self::ATTR.spec;
        if message.contains("is not allowed in project") {
            let at = self.place();
            let project = Place { kind: Kind::Project, name: at.project, namespace: None, ..at };
            let is_missing = matches!(backend.find(cx, project, Reading::Current).await, Ok(None));
            let home = backend.home(cx).await.ok();
            if is_missing || at.namespace.is_none() || at.namespace == home.as_deref() {
                let hint = format!("Create the project {:?} first, or name another.", at.project);
                return error.hint(hint).at(spec.then(Spec::ATTR.project));
            }
            annotate_namespace_error(error)
        } else if message.contains("namespace '") && message.ends_with("is not permitted") {
            annotate_namespace_error(error)
        } else if message.contains("application destination") {
            error.at(spec.then(Spec::ATTR.destination))
        } else if message.contains("application spec for") || message.contains("source name") {
            error.at(spec.then(Spec::ATTR.source))
        } else {
            error
        }
    }
}

impl Resource for Application {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_application";
    const VERSION: u32 = 4;
    const LEGACY: bool = true;

    fn upgrade(version: u32, state: &mut interlock::Value) -> Result<()> {
        upgrade::application(version, state)
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        custom::name(values)
    }

    fn timeout(&self, operation: Operation) -> Option<Duration> {
        Timeouts::limit(&self.timeouts, operation, USUAL_TIMEOUT)
    }

    /// These checks are not on `Spec`, since a set's template may leave the fields to a generator.
    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        let spec = Self::ATTR.spec;
        spec::warn_of_bare_refs(config, &spec, cx);
        let is_set = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
        if let Some(Destination { server, name, .. }) =
            config.get(spec.then(Spec::ATTR.destination)).known()
            && is_set(&server) == is_set(&name)
        {
            let error = Error::new("Give exactly one of `server` and `name` in `destination`");
            cx.error(error.at(spec.then(Spec::ATTR.destination)));
        }
        let sources = spec.then(Spec::ATTR.source);
        for source in (0..config.count(sources.clone())).map(|index| sources.index(index)) {
            if let Some(known) = config.get(source.clone()).known()
                && is_set(&known.chart)
                && !is_set(&known.target_revision)
            {
                cx.error(
                    Error::new("A source with a `chart` needs a `target_revision`").at(source),
                );
            }
        }
        Ok(())
    }

    fn plan_offline(plan: &mut Plan<Self>, cx: &Cx) -> Result<()> {
        if cx.private(UNCONFIRMED) == Some(true) {
            plan.set_unknown(Self::ATTR.status);
        }
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let backend = custom::plan(plan, argo, cx).await?;
        if backend.is_some_and(|backend| backend.is_core())
            && plan.config().get(Self::ATTR.validate) == Maybe::Known(true)
        {
            let warning = Warning::new("`validate` has no effect in `core` mode");
            cx.warn(
                warning.hint("Errors appear in `status`, and in a `wait`.").at(Self::ATTR.validate),
            );
        }
        Ok(())
    }

    async fn create(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let backend = &argo.backend(cx).await?;
        self.sync_and_wait(custom::create(&self, backend, cx).await?, backend, cx).await
    }

    async fn read(self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let Some(live) = custom::read(&self, &argo.backend(cx).await?, cx).await? else {
            return Ok(None);
        };
        if wait::progress(&live, &live["status"]["operationState"]) == Progress::Ready {
            cx.remove_private(UNCONFIRMED)?;
        }
        self.refreshed(&live, cx).map(Some)
    }

    async fn update(self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let backend = &argo.backend(cx).await?;
        let live = custom::update(&prior, &self, backend, cx).await?;
        if to_json(&self) != to_json(&prior) || cx.private(UNCONFIRMED) == Some(true) {
            self.sync_and_wait(live, backend, cx).await
        } else {
            self.refreshed(&live, cx)
        }
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let backend = &argo.backend(cx).await?;
        let object = Object::new(backend, Some(&self), &self);
        if self.wait {
            cx.delete_held(&object).await
        } else {
            cx.begin_delete(&object).await.map(drop)
        }
    }
}

impl Identified for Application {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{name}:{namespace}", "{name}:", "{name}"];

    fn identity(&self) -> Option<Identity> {
        Some(self.head.identity())
    }

    async fn locate(identity: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        custom::locate(identity, argo, cx).await
    }
}
