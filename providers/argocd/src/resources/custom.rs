//! The life cycle that projects, applications and application sets share.

use interlock::mapping::{from_json, overlay, to_json};
use interlock::ownership::Adoption;
use interlock::schema::HasPart;
use interlock::{
    Computed, Config, Cx, Error, Facts, Model, Name, Plan, Purpose, Remote, Removal, Result,
    ResultExt, Stamp,
};
use serde_json::{Value, json};

use super::metadata::Metadata;
use super::{PREVIEW_LIMIT, support};
use crate::ArgoCd;
use crate::backend::{Backend, Kind, Options, Place, Reading, STAMP_KEY};

/// Where nearly every Argo CD is installed.
const USUAL_NAMESPACE: &str = "argocd";

#[derive(Clone, Model)]
pub struct Head {
    /// The ID by which the object is imported.
    #[tf(stable, local)]
    pub id: Computed<String>,
    /// Take over an object of this name if one exists, instead of failing. Its spec, labels and
    /// annotations are then replaced by these, and a destroy deletes it.
    #[tf(local)]
    adopt: Option<bool>,
    /// The Kubernetes metadata.
    #[tf(block)]
    pub metadata: Metadata,
}

#[derive(Model)]
pub struct Identity {
    /// The object's name.
    name: String,
    /// The namespace that holds it, if not Argo CD's own.
    namespace: Option<String>,
}

pub trait Custom: Model + Clone + HasPart<Head> {
    const KIND: Kind;

    fn head(&self) -> &Head;
    fn head_mut(&mut self) -> &mut Head;

    /// Points a refusal at the attribute that it is about.
    fn annotate_error(
        &self,
        error: Error,
        backend: &Backend,
        cx: &Cx,
    ) -> impl Future<Output = Error> + Send;

    fn options(&self) -> Options {
        Options::default()
    }

    fn place(&self) -> Place<'_> {
        self.head().place(Self::KIND)
    }

    /// The resource as `live` describes it. The SDK then restores equivalent spellings.
    fn refreshed(&self, live: &Value, _cx: &Cx) -> Result<Self> {
        refreshed(self, live)
    }
}

impl Head {
    fn namespace(&self) -> Option<&str> {
        self.metadata.namespace.known().map(String::as_str).filter(|it| !it.is_empty())
    }

    pub fn place(&self, kind: Kind) -> Place<'_> {
        Place {
            kind,
            name: &self.metadata.name,
            namespace: self.namespace(),
            project: "default",
            generation: self.metadata.generation.known().copied().unwrap_or_default(),
        }
    }

    pub fn identity(&self) -> Identity {
        Identity { name: self.metadata.name.clone(), namespace: self.namespace().map(Into::into) }
    }

    /// The id has the configured namespace, as in the Go provider, so it may end in the colon.
    fn id(&self, kind: Kind) -> String {
        match (self.id.known(), kind) {
            (Some(id), _) if !id.is_empty() => id.clone(),
            (_, Kind::Project) => self.metadata.name.clone(),
            _ => format!("{}:{}", self.metadata.name, self.namespace().unwrap_or_default()),
        }
    }
}

/// A plan does not know the default namespace, so the usual one is left out of the name.
fn name_of(kind: Kind, name: &str, namespace: Option<&str>) -> Name {
    match namespace {
        Some(namespace) if kind != Kind::Project && !["", USUAL_NAMESPACE].contains(&namespace) => {
            Name::new(kind.noun(), format!("{name}:{namespace}"))
        }
        _ => Name::new(kind.noun(), name),
    }
}

fn identity_in(values: &Config<Head>) -> Option<Identity> {
    let name = values.get(Head::ATTR.metadata.then(Metadata::ATTR.name)).known()?;
    let namespace = values.get(Head::ATTR.metadata.then(Metadata::ATTR.namespace)).known();
    Some(Identity { name, namespace })
}

pub fn name<M: Custom>(values: &Config<M>) -> Option<Name> {
    let Identity { name, namespace } = identity_in(&values.part::<Head>())?;
    Some(name_of(M::KIND, &name, namespace.as_deref()))
}

/// A resource that has nothing but its name.
fn named<M: Custom>(identity: &Identity) -> Result<M> {
    from_json(&json!({ "metadata": to_json(identity) }), None)
}

pub fn refreshed<M: Custom>(known: &M, live: &Value) -> Result<M> {
    let mut found = from_json(live, Some(known))?;
    found.head_mut().id.set(known.head().id(M::KIND));
    Ok(found)
}

/// Checks a planned change against the server. Gives the backend, unless that cannot be reached
/// before the apply: the same run may yet make the server, or the files that lead to it.
pub async fn plan<'a, M: Custom>(
    plan: &Plan<M>,
    argo: &'a ArgoCd,
    cx: &'a Cx,
) -> Result<Option<Backend<'a>>> {
    argo.check()?;
    if !plan.has_changes() || cx.is_applying() {
        return Ok(None);
    }
    let brief = &cx.with_timeout(PREVIEW_LIMIT);
    if argo.backend(brief).await.is_err() {
        return Ok(None);
    }
    let backend = argo.backend(cx).await?;
    if let Some(wanted) = plan.values().known() {
        support::preview(&wanted, &backend, brief).await?;
    }
    let config = plan.config().part::<Head>();
    let adopt = config.get(Head::ATTR.adopt);
    let namespace = config.get(Head::ATTR.metadata.then(Metadata::ATTR.namespace));
    if plan.is_create()
        && !adopt.is_unknown()
        && !namespace.is_unknown()
        && let Some(identity) = identity_in(&config)
    {
        let mut wanted: M = named(&identity)?;
        wanted.head_mut().adopt = adopt.known();
        let object = Object { reading: Reading::Preview, ..Object::new(&backend, None, &wanted) };
        if let Some(Some(live)) = backend.if_answered(object.find(brief).await)? {
            let stored = name_of(M::KIND, &identity.name, live["metadata"]["namespace"].as_str());
            if !cx.is_in_state(&stored) {
                let at = Head::ATTR.metadata.then(Metadata::ATTR.name);
                cx.check_existing(&object, &live).at(at)?;
            }
        }
    }
    Ok(Some(backend))
}

pub async fn create<M: Custom>(wanted: &M, backend: &Backend<'_>, cx: &Cx) -> Result<Value> {
    support::check(wanted, backend, cx).await?;
    Ok(cx.create_once(&Object::new(backend, None, wanted)).await?.live)
}

pub async fn read<M: Custom>(held: &M, backend: &Backend<'_>, cx: &Cx) -> Result<Option<Value>> {
    cx.read_held(&Object { reading: Reading::Refresh, ..Object::new(backend, Some(held), held) })
        .await
}

pub async fn update<M: Custom>(
    prior: &M,
    new: &M,
    backend: &Backend<'_>,
    cx: &Cx,
) -> Result<Value> {
    support::check(new, backend, cx).await?;
    cx.update_held(&Object::new(backend, Some(prior), new)).await
}

/// The result of a write, which fails if a part of it was dropped on the way.
pub fn written<M: Custom>(wanted: &M, live: &Value, cx: &Cx) -> Result<M> {
    let stored = wanted.refreshed(live, cx)?;
    support::expect_kept(wanted, &stored)?;
    Ok(stored)
}

pub async fn locate<M: Custom>(identity: Identity, argo: &ArgoCd, cx: &Cx) -> Result<M> {
    let named: M = named(&identity)?;
    let found = argo.backend(cx).await?.find(cx, named.place(), Reading::Lookup).await?;
    let Some(live) = found else {
        let name = &identity.name;
        let error = Error::new(format!("{} {name:?} does not exist", M::KIND.noun()));
        return Err(error.hint(match M::KIND {
            Kind::Project => "The import ID is the project's name.",
            _ => "The namespace is the one that holds the object, and not its destination.",
        }));
    };
    named.refreshed(&live, cx)
}

/// One custom resource, as the SDK's life cycle sees it.
pub struct Object<'a, M> {
    backend: &'a Backend<'a>,
    prior: Option<&'a M>,
    wanted: &'a M,
    reading: Reading,
}

impl<'a, M: Custom> Object<'a, M> {
    pub fn new(backend: &'a Backend<'a>, prior: Option<&'a M>, wanted: &'a M) -> Self {
        Self { backend, prior, wanted, reading: Reading::Current }
    }

    fn place(&self) -> Place<'_> {
        self.prior.unwrap_or(self.wanted).place()
    }

    async fn annotated(&self, written: Result<Value>, cx: &Cx) -> Result<Value> {
        match written {
            Err(error) => Err(self.wanted.annotate_error(error, self.backend, cx).await),
            live => live,
        }
    }
}

impl<M: Custom> Remote for Object<'_, M> {
    type Live = Value;

    fn name(&self) -> Name {
        name_of(M::KIND, self.place().name, self.place().namespace)
    }

    fn stored_id(&self) -> Option<&str> {
        self.prior?.head().metadata.uid.known().map(String::as_str).filter(|uid| !uid.is_empty())
    }

    fn facts(live: &Value) -> Facts<'_> {
        let metadata = &live["metadata"];
        let deletion = if metadata["deletionTimestamp"].is_string() {
            Some(format!("it is held by finalizers {}", metadata["finalizers"]))
        } else {
            None
        };
        Facts {
            id: metadata["uid"].as_str().unwrap_or_default(),
            stamp: metadata["annotations"][STAMP_KEY].as_str(),
            deletion,
        }
    }

    fn resembles(&self, _live: &Value) -> bool {
        self.stored_id().is_none()
    }

    fn adoption(&self) -> Adoption {
        self.wanted.head().adopt.into()
    }

    /// A project is looked up first, since its tokens share that read.
    fn rejects_duplicates(&self) -> bool {
        M::KIND != Kind::Project
    }

    fn checkpoint(&self, cx: &Cx) {
        let mut made = self.wanted.clone();
        made.head_mut().id.set(self.wanted.head().id(M::KIND));
        cx.checkpoint(&made);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<Value>> {
        self.backend.find(cx, self.place(), self.reading).await
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<Value> {
        let mut body = to_json(self.wanted);
        body["metadata"]["annotations"][STAMP_KEY] = stamp.to_string().into();
        let created = self.backend.create(cx, self.place(), &body, self.wanted.options()).await;
        self.annotated(created, cx).await
    }

    async fn update(&self, live: Value, stamp: &Stamp, purpose: Purpose, cx: &Cx) -> Result<Value> {
        let mut body = live.clone();
        overlay(&mut body, self.prior, self.wanted);
        if body == live && purpose == Purpose::Change {
            return Ok(live);
        }
        if M::KIND != Kind::Project && Self::facts(&live).deletion.is_some() {
            let error = Error::new(format!("{} is being deleted", self.name()));
            return Err(error.hint("Apply again once it is gone, which makes it anew."));
        }
        body["metadata"]["annotations"][STAMP_KEY] = stamp.to_string().into();
        let replaced = self.backend.replace(cx, self.place(), body, self.wanted.options()).await;
        self.annotated(replaced, cx).await
    }

    async fn delete(&self, live: &Value, cx: &Cx) -> Result<Removal> {
        self.backend.delete(cx, self.place(), live, self.wanted.options()).await?;
        Ok(Removal::Begun)
    }
}
