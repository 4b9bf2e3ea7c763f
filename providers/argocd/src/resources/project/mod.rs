//! `argocd_project`.

mod checks;
mod overlay;
mod remote;
mod spec;
mod support;
mod window;

use std::collections::BTreeMap;
use std::time::Duration;

use interlock::{
    Computed, Config, Cx, Error, Identified, Model, Name, Plan, Resource, Result, ResultExt,
    STAMP_KEY, Step,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ArgoCd;
use crate::api::project_name;
use checks::check_project_name;
use remote::Server;
use spec::Spec;

/// How long a plan waits for a server that the same run may yet install.
const PREVIEW_LIMIT: Duration = Duration::from_secs(10);

type Strings = BTreeMap<String, String>;

/// A project: what a group of applications may deploy, from where and to where, and who may
/// manage them. An update keeps the project's tokens, finalizers and fields not listed here.
#[derive(Clone, Default, Model)]
pub struct Project {
    /// The project's name.
    #[tf(stable)]
    id: Computed<String>,
    /// Take over a project of this name if one exists, instead of failing. Its spec, labels and
    /// annotations are then replaced by these, and a destroy deletes it.
    adopt: Option<bool>,
    /// The Kubernetes metadata.
    #[tf(block)]
    metadata: Metadata,
    /// The project's rules.
    #[tf(block)]
    spec: Spec,
}

#[derive(Clone, Default, Model)]
struct Metadata {
    /// The project's name.
    #[tf(replace, check = check_project_name)]
    name: String,
    /// The namespace, which must be Argo CD's own and is by default.
    #[tf(optional, replace)]
    namespace: Computed<String>,
    /// Labels. Those under `kubernetes.io` that are not listed here are left alone.
    labels: Option<Strings>,
    /// Annotations. Those under `kubernetes.io`, and that of Argo CD's notifications, are left
    /// alone unless they are listed here.
    annotations: Option<Strings>,
    /// The object's unique id.
    #[tf(stable)]
    uid: Computed<String>,
    /// The object's version. Minting or revoking a token changes it too.
    resource_version: Computed<String>,
    /// How often the object has changed.
    generation: Computed<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LiveMetadata {
    name: String,
    namespace: Option<String>,
    labels: Option<Strings>,
    annotations: Option<Strings>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
}

/// Whether a key is one that Kubernetes, Argo CD or the SDK keeps, and that `ours` does not manage.
fn is_theirs(key: &str, ours: &Option<Strings>) -> bool {
    let domain = key.split('/').next().unwrap_or_default();
    (domain.ends_with("kubernetes.io")
        || key == "notified.notifications.argoproj.io"
        || key == STAMP_KEY)
        && !ours.as_ref().is_some_and(|ours| ours.contains_key(key))
}

fn visible(mut live: Option<Strings>, ours: &Option<Strings>) -> Option<Strings> {
    live.iter_mut().for_each(|live| live.retain(|key, _| !is_theirs(key, ours)));
    live.filter(|live| !live.is_empty())
}

impl Project {
    /// Lays the configuration over `live`. Keys that `prior` managed may be removed.
    fn write(&self, prior: &Metadata, live: &mut Value) -> Result<()> {
        let maps = [
            ("labels", &self.metadata.labels, &prior.labels),
            ("annotations", &self.metadata.annotations, &prior.annotations),
        ];
        for (name, wanted, managed) in maps {
            let present: Option<Strings> = Deserialize::deserialize(&live["metadata"][name])?;
            let mut merged = present.clone().unwrap_or_default();
            merged.retain(|key, _| is_theirs(key, managed));
            merged.extend(wanted.clone().unwrap_or_default());
            if merged != present.unwrap_or_default() {
                live["metadata"][name] = json!(merged);
            }
        }
        overlay::object(&mut live["spec"], serde_json::from_value(json!(self.spec))?);
        Ok(())
    }

    /// Takes everything from `live`. The SDK then restores equivalent spellings.
    fn absorb(&mut self, live: &Value) -> Result<()> {
        let unexpected = "The server's project is not in the expected form";
        let metadata = LiveMetadata::deserialize(&live["metadata"]).context(unexpected)?;
        let mut spec =
            Option::<Spec>::deserialize(&live["spec"]).context(unexpected)?.unwrap_or_default();
        let listed: BTreeMap<_, _> =
            self.spec.role.iter().map(|role| (&role.name, &role.jwt_tokens)).collect();
        for role in spec.role.iter_mut() {
            role.jwt_tokens = listed.get(&role.name).and_then(|tokens| (*tokens).clone());
        }
        self.spec = spec;
        self.id.set(&metadata.name);
        self.metadata = Metadata {
            name: metadata.name,
            namespace: metadata.namespace.into(),
            labels: visible(metadata.labels, &self.metadata.labels),
            annotations: visible(metadata.annotations, &self.metadata.annotations),
            uid: metadata.uid.into(),
            resource_version: metadata.resource_version.into(),
            generation: metadata.generation.into(),
        };
        Ok(())
    }

    /// Absorbs the result of a write, and fails if the server silently dropped a part of it.
    fn written(mut self, live: &Value) -> Result<Self> {
        let wanted = self.spec.clone();
        self.absorb(live)?;
        support::expect_kept(&wanted, &self.spec)?;
        Ok(self)
    }
}

impl Resource for Project {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_project";
    const VERSION: u32 = 2;
    const LEGACY: bool = true;

    /// In version 0 `orphaned_resources` was a map; since then it has been a block.
    fn upgrade(_version: u32, state: &mut interlock::Value) -> Result<()> {
        let path = Self::ATTR
            .spec
            .path()
            .join(Step::Index(0))
            .concat(&Spec::ATTR.orphaned_resources.path());
        if let Some(place @ interlock::Value::Map(_)) = state.at_mut(&path) {
            let is_set = !place.get("warn").is_null();
            *place = interlock::Value::List(is_set.then(|| place.clone()).into_iter().collect());
        }
        Ok(())
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        Some(project_name(&values.get(Self::ATTR.metadata.then(Metadata::ATTR.name)).known()?))
    }

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        checks::validate(config, cx);
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        argo.check()?;
        let spec = plan.get(Self::ATTR.spec).known().filter(|_| plan.changes(Self::ATTR.spec));
        let versioned = spec.filter(support::needs_version);
        if versioned.is_none() && !plan.is_create() {
            return Ok(());
        }
        // The same run may yet make the server, or the files and cluster that lead to it.
        let cx = &cx.with_timeout(PREVIEW_LIMIT);
        let Ok(api) = &argo.api(cx).await else { return Ok(()) };
        if let Some(spec) = versioned
            && let Some(version) = api.if_answered(api.version(cx).await)?
        {
            support::expect_version(&spec, version)?;
        }
        let attr = Self::ATTR.metadata.then(Metadata::ATTR.name);
        let adopt = plan.get(Self::ATTR.adopt);
        if plan.is_create()
            && !adopt.is_unknown()
            && let Some(name) = plan.get(attr.clone()).known()
            && let Some(Some(live)) = api.if_answered(api.project(cx, &name).await)?
        {
            let metadata = Metadata { name, ..Metadata::default() };
            let named = Self { metadata, adopt: adopt.known(), ..Self::default() };
            cx.check_namesake(&Server::writing(api, None, &named), &live).at(attr)?;
        }
        Ok(())
    }

    async fn create(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        support::check(&self.spec, api, cx).await?;
        let created = cx.create_once(&Server::writing(api, None, &self)).await?;
        self.written(&created.live)
    }

    async fn read(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let api = &argo.api(cx).await?;
        let Some(live) = cx.read_held(&Server::refreshing(api, &self)).await? else {
            return Ok(None);
        };
        self.absorb(&live)?;
        Ok(Some(self))
    }

    async fn update(self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        support::check(&self.spec, api, cx).await?;
        let live = cx.update_held(&Server::writing(api, Some(&prior), &self)).await?;
        self.written(&live)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let api = &argo.api(cx).await?;
        cx.begin_delete(&Server::writing(api, Some(&self), &self)).await.map(drop)
    }
}

#[derive(Model)]
pub struct Identity {
    /// The project's name.
    name: String,
}

impl Identified for Project {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{name}"];

    fn identity(&self) -> Option<Identity> {
        Some(Identity { name: self.metadata.name.clone() })
    }

    async fn locate(Identity { name }: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let live = argo.api(cx).await?.project(cx, &name).await?;
        let missing = || {
            Error::new(format!("Project {name:?} does not exist"))
                .hint("The import ID is the project's name.")
        };
        let mut project = Self::default();
        project.absorb(&live.ok_or_else(missing)?)?;
        Ok(project)
    }
}
