//! What one plan does to each name. The CLI plans each resource alone, so only the provider can
//! see that two of them mean one object.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::concurrency::Key;
use crate::{Error, Result};

/// What a service knows an object by. No two objects have one name at once.
#[derive(Clone, Debug)]
pub struct Name {
    kind: &'static str,
    id: String,
    comparable: String,
}

impl Name {
    /// `kind` starts a sentence, as in `Project`. `id` tells the object from the others of its
    /// kind, and is usually its import ID.
    pub fn new(kind: &'static str, id: impl Into<String>) -> Self {
        let id = id.into();
        Self { kind, comparable: id.clone(), id }
    }

    /// For a service to which case makes no difference.
    #[must_use]
    pub fn ignoring_case(self) -> Self {
        Self { comparable: self.id.to_lowercase(), ..self }
    }

    /// The id as it was given.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn declared_twice(&self) -> Error {
        Error::new(format!("{self} is declared twice")).hint(
            "It already exists, or is about to, for another resource of this configuration. \
             Remove or rename one of the two.",
        )
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.comparable) == (other.kind, &other.comparable)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)
    }
}

/// The lock that the life cycle holds while it writes the object.
impl From<&Name> for Key {
    fn from(name: &Name) -> Self {
        (name.kind, &name.comparable).into()
    }
}

/// What one resource's plan does with a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Create,
    Keep,
    /// The object is destroyed, or takes another name.
    Release,
}

#[derive(Default)]
pub struct Names {
    entries: Mutex<HashMap<Key, Entry>>,
    is_applying: AtomicBool,
}

#[derive(Default)]
struct Entry {
    intents: Vec<Intent>,
    is_in_state: bool,
    is_dropped: bool,
    stamp: Option<String>,
}

impl Names {
    fn with<R>(&self, name: &Name, work: impl FnOnce(&mut Entry) -> R) -> R {
        work(self.entries.lock().entry(name.into()).or_default())
    }

    pub fn note_apply(&self) {
        self.is_applying.store(true, Ordering::Relaxed);
    }

    /// An apply plans each change again, and cannot be told from a plan before its first change.
    pub fn is_applying(&self) -> bool {
        self.is_applying.load(Ordering::Relaxed)
    }

    pub fn note_stored(&self, name: &Name) {
        self.with(name, |entry| entry.is_in_state = true);
    }

    pub fn note_held(&self, name: &Name, stamp: Option<String>) {
        self.with(name, |entry| {
            entry.is_in_state = true;
            entry.stamp = stamp;
        });
    }

    pub fn note_dropped(&self, name: &Name) {
        self.with(name, |entry| {
            entry.is_in_state = false;
            entry.is_dropped = true;
        });
    }

    pub fn is_in_state(&self, name: &Name) -> bool {
        self.with(name, |entry| entry.is_in_state)
    }

    pub fn is_dropped(&self, name: &Name) -> bool {
        self.with(name, |entry| entry.is_dropped)
    }

    /// The stamp that the refresh of `name` recorded.
    pub fn stamp(&self, name: &Name) -> Option<String> {
        self.with(name, |entry| entry.stamp.clone())
    }

    /// Takes back a [`Keep`](Intent::Keep), since the CLI replaces that resource after all.
    pub fn withdraw(&self, name: &Name) {
        self.with(name, |entry| {
            if let Some(place) = entry.intents.iter().position(|it| *it == Intent::Keep) {
                entry.intents.swap_remove(place);
            }
        });
    }

    /// Fails if another resource has another intent. Two creates are left to the apply, where the
    /// second meets the first one's stamp.
    pub fn plan(&self, name: &Name, intent: Intent) -> Result<()> {
        // An apply plans only the destroys of objects that `create_before_destroy` has replaced.
        if intent == Intent::Release && self.is_applying() {
            return Ok(());
        }
        let rival = self.with(name, |entry| {
            entry.is_in_state |= intent != Intent::Create;
            entry.intents.push(intent);
            entry.intents.iter().copied().find(|other| *other != intent)
        });
        let Some(rival) = rival else { return Ok(()) };
        let involves = |wanted| intent == wanted || rival == wanted;
        if !involves(Intent::Release) {
            return Err(name.declared_twice());
        }
        if involves(Intent::Keep) {
            let summary = format!("{name} would be deleted, although another resource keeps it");
            return Err(Error::new(summary).hint(
                "The state has it at two addresses. Drop the old one with `state rm` or a \
                 `removed` block.",
            ));
        }
        Err(Error::new(format!("{name} would be deleted at one address and created at another"))
            .hint(
                "If a block or key was renamed, keep the object with a `moved` block:\n\n  \
                 moved {\n    from = <old address>\n    to   = <new address>\n  }",
            )
            .hint(
                "If another type adopts it, name the old address in a `removed` block with \
                 `destroy = false`.",
            )
            .hint(
                "To rebuild it instead, remove the old resource in one apply and add the new in \
                 the next.",
            ))
    }
}

#[cfg(test)]
mod tests {
    use super::Intent::{Create, Keep, Release};
    use super::*;

    #[test]
    fn two_intents_clash_in_either_order_unless_they_are_the_same() {
        for (a, b, words) in
            [(Create, Release, "`moved`"), (Create, Keep, "twice"), (Keep, Release, "state rm")]
        {
            for (first, second) in [(a, b), (b, a)] {
                let names = Names::default();
                let name = Name::new("Pool", "A").ignoring_case();
                names.plan(&name, first).unwrap();
                names.plan(&name, first).unwrap();
                names.plan(&Name::new("Pool", "b"), second).unwrap();
                let error = names.plan(&Name::new("Pool", "a"), second).unwrap_err();
                assert!(format!("{error:?}").contains(words), "{error:?}");
            }
        }
    }
}
