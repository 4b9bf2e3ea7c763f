//! What the cluster has of a stack.

use std::collections::{BTreeMap, HashMap};

use interlock::concurrency::concurrently;
use interlock::redaction::Redacted;
use interlock::{Guarded, Result};
use interlock_kube::Kind;
use serde_json::Value;

use super::input::Declared;
use super::inventory::Contents;
use super::membership::{ApplySet, Holder};
use super::scope::Scope;
use super::{PARALLELISM, Views, listing, policy, suspects, view};
use crate::id::ObjectId;
use crate::resources::manifest::Manifest;
use crate::resources::target::Run;
use crate::resources::{aliases, annotation, drift, field_path, kinds};

#[derive(Default)]
pub struct Survey {
    /// The objects that the stack holds and that are not being deleted, by id.
    pub members: BTreeMap<String, Member>,
}

pub struct Member {
    pub id: ObjectId,
    pub record: Record,
    /// The declared fields that have other values in the cluster.
    pub drift: Vec<String>,
    /// What deleting it would lose.
    pub data: Option<&'static str>,
    pub is_marked_to_keep: bool,
}

/// What tells whether a member is as declared.
pub enum Record {
    /// The manifest that was applied to it last.
    Applied(String),
    /// The live object, since its manifest did not fit in an annotation or was removed from there.
    Live(Box<Value>),
}

/// The surveys of this run's refreshes, by ApplySet, which spare each plan a second one.
#[derive(Default)]
pub struct Surveys(Guarded<HashMap<String, Survey>>);

impl Surveys {
    pub(super) fn keep(&self, set: &ApplySet, survey: Survey) {
        self.0.with(|surveys| surveys.insert(set.id.clone(), survey));
    }

    pub(super) fn take(&self, set: &ApplySet) -> Option<Survey> {
        self.0.with(|surveys| surveys.remove(&set.id))
    }
}

/// A member that may have drifted, with what a dry run needs to tell.
struct Suspect {
    manifest: Manifest,
    live: Value,
}

impl Survey {
    pub async fn take(scope: Scope<'_>, contents: Contents) -> Result<Self> {
        let inspect = |id: &ObjectId, kind: &Kind, live| inspect(scope, id, kind, live);
        let mut members = BTreeMap::new();
        let mut suspects = Vec::new();
        for (key, found) in listing::read(scope, &contents, inspect).await? {
            let Some((member, suspect)) = found else { continue };
            if let Some(suspect) = suspect {
                suspects.push((key.clone(), suspect));
            }
            members.insert(key, member);
        }
        let confirm = |(key, suspect): (String, Box<Suspect>)| async move {
            (key, confirm(scope, &suspect.manifest, &suspect.live).await)
        };
        for (key, confirmed) in concurrently(PARALLELISM, suspects, confirm).await {
            if let (Some(member), Some(drift)) = (members.get_mut(&key), confirmed) {
                member.drift = drift;
            }
        }
        scope.cx.check()?;
        Ok(Self { members })
    }

    /// The members as a refresh stores them. `prior` is what the state showed.
    pub fn views(&self, prior: &Views) -> Views {
        let view =
            |(id, member): (&String, &Member)| (id.clone(), view::of_member(member, prior.get(id)));
        self.members.iter().map(view).collect()
    }

    /// Whether the cluster has `declared`, so that there is nothing to write. `shown` is the state.
    pub fn is_current(
        &self,
        scope: Scope<'_>,
        id: &str,
        declared: &Declared,
        shown: &Views,
    ) -> bool {
        let Some(member) = self.members.get(id) else { return false };
        match &member.record {
            Record::Applied(text) => *text == declared.text && member.drift.is_empty(),
            Record::Live(live) => {
                let (Some(shown), Ok(manifest)) = (shown.get(id), scope.manifest(&declared.text))
                else {
                    return false;
                };
                let unchanged = Redacted { shown, full: &declared.text };
                let mut live = (**live).clone();
                // A Secret's view says nothing of its values, so every difference in them counts.
                if manifest.is_secret() {
                    live["metadata"]["managedFields"].take();
                }
                let ignored = scope.policy.ignored_fields(&manifest);
                *shown == view::of(&declared.id, &declared.text, Some(unchanged))
                    && suspects::find(&aliases::stored_form(&manifest), &live, ignored).is_empty()
            }
        }
    }
}

fn inspect(
    scope: Scope<'_>,
    id: &ObjectId,
    kind: &Kind,
    live: Value,
) -> Option<(Member, Option<Box<Suspect>>)> {
    if scope.set.holder(&live) != Holder::ThisStack
        || live["metadata"]["deletionTimestamp"].is_string()
    {
        return None;
    }
    let data = kinds::data_in(id, &live);
    let is_marked_to_keep = policy::is_marked_to_keep(&live);
    let member = |record, drift| Member { id: id.clone(), record, drift, data, is_marked_to_keep };
    let Some(mut manifest) = annotation::last_applied(&live, &Manifest::of_id(id.clone())) else {
        return Some((member(Record::Live(Box::new(live)), Vec::new()), None));
    };
    let mut drift = Vec::new();
    // The fields of two versions cannot be compared.
    if manifest.id.version == kind.version && scope.set.mark(&mut manifest.value).is_ok() {
        let ignored = scope.policy.ignored_fields(&manifest);
        drift = suspects::find(&aliases::stored_form(&manifest), &live, ignored);
    }
    let member = member(Record::Applied(manifest.text.clone()), drift);
    let suspect =
        if member.drift.is_empty() { None } else { Some(Box::new(Suspect { manifest, live })) };
    Some((member, suspect))
}

/// The fields that applying `manifest` again would change. `None` if the server does not say, as
/// when the credentials may only read.
async fn confirm(scope: Scope<'_>, manifest: &Manifest, live: &Value) -> Option<Vec<String>> {
    let target = scope.target(manifest).await.ok()??;
    let mut options = scope.options(manifest);
    let body = target.body(aliases::stored_form(manifest), &options).ok()?;
    let repaired = target.apply(&body, options.force, Run::Dry).await.ok()?;
    options.ignored.extend(suspects::bookkeeping());
    let differences = drift::differences(live, &repaired, options.ignored);
    Some(differences.iter().map(|(path, _)| field_path::spell(path)).collect())
}
