//! Objects without a name that a killed run made and no state holds.
//!
//! Such an object cannot be matched to a resource, so it is reported and never reused. A plan sees
//! the state only piece by piece, and an apply not at all. So each plan ends by adding the claims
//! that it saw to a file in the data folder, and the apply reports the owner's other objects.

use std::collections::HashSet;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::owner::DataFolder;
use crate::{Cx, Stamp, Warning};

/// How many leftovers a warning lists.
const LISTED: usize = 100;
/// Keeps the file from being empty, since that would read as no plan at all.
const HEADING: &str = "# Claims that a plan saw in state";

/// An object at the service that has a stamp.
#[derive(Clone, Debug)]
pub struct Stamped {
    /// Its stamp.
    pub stamp: Stamp,
    /// Its import ID.
    pub id: String,
    /// What it is, for a person.
    pub description: String,
}

#[derive(Default)]
pub(crate) struct Sightings {
    provider: &'static str,
    /// `None` until the process plans a type that may have leftovers.
    seen: Mutex<Option<HashSet<String>>>,
    /// `None` if no plan has run in this folder.
    saved: OnceCell<Option<HashSet<String>>>,
    reported: Mutex<HashSet<Stamp>>,
}

impl Sightings {
    pub fn new(provider: &'static str) -> Self {
        Self { provider, ..Self::default() }
    }

    fn file(&self) -> String {
        format!("{}.claims", self.provider)
    }

    fn saved(&self) -> Option<&HashSet<String>> {
        let load = || {
            let text = DataFolder::of_process().read_own(&self.file())?;
            Some(text.lines().map(str::to_owned).collect())
        };
        self.saved.get_or_init(load).as_ref()
    }

    pub fn save(&self) {
        let Some(seen) = self.seen.lock().take() else { return };
        let lines = [HEADING].into_iter().chain(seen.iter().map(String::as_str));
        let new = lines.filter(|line| !self.saved().is_some_and(|saved| saved.contains(*line)));
        let new: String = new.map(|line| format!("{line}\n")).collect();
        if !new.is_empty()
            && let Err(error) = DataFolder::of_process().append_own(&self.file(), &new)
        {
            tracing::warn!("The apply will not be able to list leftovers: {error}");
        }
    }
}

impl Cx {
    /// From each read and plan of a type that may have leftovers: the claims that its state holds.
    pub fn note_claims<'a>(&self, claims: impl IntoIterator<Item = &'a str>) {
        let sightings = &self.run().sightings;
        sightings.seen.lock().get_or_insert_default().extend(claims.into_iter().map(str::to_owned));
    }

    /// From an apply: warns of those of `objects` that this owner made and the plan did not see.
    pub fn warn_of_leftovers(&self, objects: impl IntoIterator<Item = Stamped>) {
        let sightings = &self.run().sightings;
        let ownership = &self.run().ownership;
        let Some(saved) = sightings.saved() else { return };
        let is_seen = |claim: &str| {
            saved.contains(claim) || sightings.seen.lock().iter().any(|seen| seen.contains(claim))
        };
        let leftovers: Vec<String> = objects
            .into_iter()
            .filter(|it| !is_seen(it.stamp.claim()) && !ownership.has_issued(&it.stamp))
            .filter(|it| {
                self.is_own(&it.stamp) && sightings.reported.lock().insert(it.stamp.clone())
            })
            .map(|it| format!("  {} ({})", it.id, it.description))
            .collect();
        if leftovers.is_empty() {
            return;
        }
        let mut list = leftovers.iter().take(LISTED).cloned().collect::<Vec<_>>().join("\n");
        if leftovers.len() > LISTED {
            list += &format!("\n  and {} more", leftovers.len() - LISTED);
        }
        let summary = format!("A killed run may have left {} objects behind", leftovers.len());
        let hint = format!(
            "They were made for this state, and the plan did not find them in it, which -target \
             can also cause. To check them, and to free them with --free, run:\n\n  \
             terraform state pull | terraform-provider-{} leftovers",
            sightings.provider
        );
        self.warn(Warning::new(summary).hint(list).hint(hint));
    }
}
