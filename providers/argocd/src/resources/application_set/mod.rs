//! `argocd_application_set`.

mod code_hosts;
mod generators;
mod preview;

use std::collections::BTreeSet;

use interlock::mapping::{NUMBER, to_json};
use interlock::{
    Choice, Computed, Config, Cx, Error, Identified, Model, Name, Plan, Resource, Result, Set,
    Warning,
};
use serde_json::Value;

use super::Strings;
use super::application::spec::{self, Spec};
use super::application::status::SetStatus;
use super::application::{annotate_namespace_error, upgrade};
use super::custom::{self, Custom, Head, Identity, Object};
use super::metadata::check_label_template;
use crate::backend::{Backend, Kind};
use crate::{ArgoCd, api};
use generators::{Expression, Generator};

/// Private state: the labels and annotations that were dropped from the configuration, and that
/// the server could not remove.
const UNREMOVED: &str = "unremoved";

type Keys = BTreeSet<(String, String)>;

/// An application set: a template, from which Argo CD makes one application for each set of
/// parameters that its generators give. A plan says which applications a change adds or deletes.
#[derive(Clone, Model)]
pub struct ApplicationSet {
    #[tf(flatten)]
    head: Head,
    /// What to generate.
    #[tf(block)]
    spec: SetSpec,
    /// What Argo CD reported at the last refresh.
    #[tf(plain)]
    status: Computed<Vec<SetStatus>>,
}

#[derive(Clone, Model)]
struct SetSpec {
    /// The sources of parameters.
    #[tf(block(min = 1), api = "generators")]
    generator: Vec<Generator>,
    /// The application to make for each set of parameters.
    #[tf(block)]
    template: Template,
    /// A template of YAML to merge into each application. It needs `go_template`.
    #[tf(since = "2.10")]
    template_patch: Option<String>,
    /// Use Go's template language.
    go_template: Option<bool>,
    /// Its options, such as `missingkey=error`.
    #[tf(since = "2.8")]
    go_template_options: Option<Set<String>>,
    /// What the set may do to its applications.
    #[tf(block)]
    sync_policy: Option<SetPolicy>,
    /// The order in which they are synced.
    #[tf(block, since = "2.6")]
    strategy: Option<Strategy>,
    /// Fields of the applications that may differ from the template.
    #[tf(block, since = "2.9")]
    ignore_application_differences: Vec<IgnoredFields>,
    /// Keys that others write on the applications, and that the set leaves alone.
    #[tf(block, since = "2.7")]
    preserved_fields: Option<PreservedFields>,
    /// Before Argo CD 3.0, honour the `selector` of the innermost generators.
    #[tf(since = "2.8")]
    apply_nested_selectors: Option<bool>,
}

#[derive(Clone, Model)]
struct Template {
    /// The application's metadata.
    #[tf(block)]
    metadata: TemplateMetadata,
    /// Its spec.
    #[tf(block)]
    spec: Spec,
}

#[derive(Clone, Model)]
struct TemplateMetadata {
    /// Its name, which must differ for each application.
    name: String,
    /// The namespace that holds it, which Argo CD replaces by the set's.
    namespace: Option<String>,
    /// Its labels.
    #[tf(each = check_label_template)]
    labels: Option<Strings>,
    /// Its annotations.
    annotations: Option<Strings>,
    /// Its finalizers.
    finalizers: Option<Vec<String>>,
}

#[derive(Clone, Model)]
struct SetPolicy {
    /// The changes that the set may make, if the controller lets it choose.
    #[tf(since = "2.8")]
    applications_sync: Option<Policy>,
    /// Keep what an application has deployed when it is deleted.
    preserve_resources_on_deletion: Option<bool>,
}

#[derive(Clone, Copy, Choice)]
enum Policy {
    #[tf(name = "create-only")]
    CreateOnly,
    #[tf(name = "create-update")]
    CreateUpdate,
    #[tf(name = "create-delete")]
    CreateDelete,
    Sync,
}

#[derive(Clone, Model)]
struct Strategy {
    /// `AllAtOnce` or `RollingSync`.
    r#type: String,
    /// The stages of a `RollingSync`.
    #[tf(block)]
    rolling_sync: Option<RollingSync>,
    /// `AllAtOnce`, or `Reverse` to delete the last stage first.
    #[tf(since = "3.2")]
    deletion_order: Option<String>,
}

#[derive(Clone, Model)]
struct RollingSync {
    /// The stages, in order.
    #[tf(block(min = 1), api = "steps")]
    step: Vec<Stage>,
}

#[derive(Clone, Model)]
struct Stage {
    /// The labels of the applications in this stage.
    #[tf(block)]
    match_expressions: Vec<Expression>,
    /// How many of them may sync at once, as a number or as in `"25%"`.
    #[tf(codec = NUMBER)]
    max_update: Option<String>,
}

#[derive(Clone, Model)]
struct IgnoredFields {
    /// The application, if not all of them.
    name: Option<String>,
    /// The fields, as JSON pointers.
    json_pointers: Option<Set<String>>,
    /// The fields, as jq expressions.
    jq_path_expressions: Option<Set<String>>,
}

#[derive(Clone, Model)]
struct PreservedFields {
    /// Keys of labels.
    #[tf(since = "2.9")]
    labels: Option<Vec<String>>,
    /// Keys of annotations.
    annotations: Option<Vec<String>>,
}

/// The labels and annotations of a set's JSON, each after the name of its map.
fn keys_of(set: &Value) -> Keys {
    let mut keys = Keys::new();
    for map in ["labels", "annotations"] {
        for key in set["metadata"][map].as_object().into_iter().flat_map(|map| map.keys()) {
            keys.insert((map.to_owned(), key.clone()));
        }
    }
    keys
}

impl ApplicationSet {
    /// Otherwise every plan would remove these keys again. Replacing the set for them would delete
    /// its applications.
    fn note_unremoved(&self, prior: &Self, live: &Value, cx: &Cx) -> Result<()> {
        let wanted = keys_of(&to_json(self));
        let stuck = &(&keys_of(&to_json(prior)) - &wanted) & &keys_of(live);
        if !stuck.is_empty() {
            let names: Vec<_> = stuck.iter().map(|(_, key)| key.as_str()).collect();
            let summary = format!("The set {} keeps {}", self.head.metadata.name, names.join(", "));
            cx.warn(Warning::new(summary).hint(
                "Argo CD's API cannot remove a label or an annotation from a set. Later plans \
                 ignore these. Remove them with kubectl if they are in the way.",
            ));
        }
        let earlier: Keys = cx.private(UNREMOVED).unwrap_or_default();
        cx.set_private(UNREMOVED, &(&(&earlier - &wanted) | &stuck))
    }
}

impl Custom for ApplicationSet {
    const KIND: Kind = Kind::ApplicationSet;

    fn head(&self) -> &Head {
        &self.head
    }

    fn head_mut(&mut self) -> &mut Head {
        &mut self.head
    }

    fn refreshed(&self, live: &Value, cx: &Cx) -> Result<Self> {
        let mut live = live.clone();
        for (map, key) in cx.private::<Keys>(UNREMOVED).unwrap_or_default() {
            if let Some(map) = live["metadata"][map].as_object_mut() {
                map.remove(&key);
            }
        }
        custom::refreshed(self, &live)
    }

    async fn annotate_error(&self, error: Error, _backend: &Backend<'_>, _cx: &Cx) -> Error {
        let message = api::message(&error);
        let template = Self::ATTR.spec.then(SetSpec::ATTR.template).then(Template::ATTR.spec);
        if message.ends_with("is not permitted") {
            annotate_namespace_error(error)
        } else if message.contains("templated") {
            error
                .hint("A templated project needs `core = true`.")
                .at(template.then(Spec::ATTR.project))
        } else if message.contains("references project") {
            error.at(template.then(Spec::ATTR.project))
        } else {
            error
        }
    }
}

impl Resource for ApplicationSet {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_application_set";
    const VERSION: u32 = 1;
    const LEGACY: bool = true;

    fn upgrade(_version: u32, state: &mut interlock::Value) -> Result<()> {
        upgrade::add_namespace_to_id(state);
        Ok(())
    }

    fn name(values: &Config<Self>) -> Option<Name> {
        custom::name(values)
    }

    fn validate(config: &Config<Self>, cx: &Cx) -> Result<()> {
        let template = Self::ATTR.spec.then(SetSpec::ATTR.template);
        spec::warn_of_bare_refs(config, &template.then(Template::ATTR.spec), cx);
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        match custom::plan(plan, argo, cx).await? {
            Some(backend) => preview::show(plan, &backend, cx).await,
            None => Ok(()),
        }
    }

    async fn create(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        cx.remove_private(UNREMOVED)?;
        custom::written(&self, &custom::create(&self, &argo.backend(cx).await?, cx).await?, cx)
    }

    async fn read(self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let live = custom::read(&self, &argo.backend(cx).await?, cx).await?;
        live.map(|live| self.refreshed(&live, cx)).transpose()
    }

    async fn update(self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let live = custom::update(&prior, &self, &argo.backend(cx).await?, cx).await?;
        self.note_unremoved(&prior, &live, cx)?;
        custom::written(&self, &live, cx)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let backend = &argo.backend(cx).await?;
        cx.begin_delete(&Object::new(backend, Some(&self), &self)).await.map(drop)
    }
}

impl Identified for ApplicationSet {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{name}:{namespace}", "{name}:", "{name}"];

    fn identity(&self) -> Option<Identity> {
        Some(self.head.identity())
    }

    async fn locate(identity: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        custom::locate(identity, argo, cx).await
    }
}
