//! Which Terraform state a process works for.

mod backend;
mod folder;
mod invocation;
mod stamp;

use std::collections::HashSet;
use std::env;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use self::backend::Surroundings;
pub(crate) use self::folder::DataFolder;
use self::invocation::Invocation;
pub use self::stamp::{Owner, Stamp};
use crate::text::random_hex;
use crate::{Cx, Result, Warning};

/// Who started the process.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Caller {
    Cli,
    Person,
    #[default]
    UnitTest,
}

#[derive(Default)]
pub(crate) struct Ownership {
    caller: Caller,
    owner: OnceCell<Owner>,
    source: OnceCell<Source>,
    issued: Mutex<HashSet<Stamp>>,
}

/// What the default owner is made from.
enum Source {
    Location(Vec<String>),
    /// These parts, and the data folder's random id.
    Folder(Vec<String>),
    /// Nothing that outlasts the process.
    Chance,
}

struct ThisProcess;

impl Surroundings for ThisProcess {
    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn host_name(&self) -> Option<String> {
        sysinfo::System::host_name()
    }
}

impl Ownership {
    pub fn new(caller: Caller, name: Option<&str>) -> Self {
        let named = name.map(|name| OnceCell::with_value(Owner::of(&["name", name.trim()])));
        Self { caller, owner: named.unwrap_or_default(), ..Self::default() }
    }

    fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            let invocation = match self.caller {
                Caller::Cli => Invocation::of_parent(),
                Caller::Person => Invocation::default(),
                Caller::UnitTest => return Source::Chance,
            };
            if invocation.is_test {
                return Source::Chance;
            }
            // HCP Terraform's own runners have no lasting folder, and are told their workspace.
            if let Some(id) = ThisProcess.variable("TFC_WORKSPACE_ID") {
                return Source::Location(vec!["hosted".into(), id]);
            }
            let folder = DataFolder::of_process();
            let backend = folder.backend();
            let workspace = folder.workspace();
            if let Some(mut parts) = backend::location(&backend, &ThisProcess) {
                parts.push(workspace);
                return Source::Location(parts);
            }
            // A copy of the folder, or another state used from it, is another owner.
            let directory = env::current_dir().unwrap_or_default().display().to_string();
            let settings = Owner::of(&[backend["config"].to_string()]).to_string();
            Source::Folder(vec![directory, settings, workspace, invocation.state_file])
        })
    }

    /// `None` while no object can have been stamped.
    pub fn owner(&self) -> Option<Owner> {
        let find = || match self.source() {
            Source::Location(parts) => Ok(Owner::of(parts)),
            Source::Folder(parts) => {
                let id = DataFolder::of_process().random_id().ok_or(())?;
                Ok(Owner::of(&[&parts[..], &[id]].concat()))
            }
            Source::Chance => Err(()),
        };
        self.owner.get_or_try_init(find).ok().copied()
    }

    pub fn has_issued(&self, stamp: &Stamp) -> bool {
        self.issued.lock().contains(stamp)
    }

    pub fn note_issued(&self, stamp: Stamp) {
        self.issued.lock().insert(stamp);
    }
}

impl Cx {
    /// This state's owner, for a write. The first call may put a random id in the data folder.
    pub fn owner(&self) -> Result<Owner> {
        let ownership = &self.run().ownership;
        if ownership.owner().is_none()
            && matches!(ownership.source(), Source::Folder(_))
            && let Err(error) = DataFolder::of_process().make_random_id()
        {
            let warning: Warning = error.context("Cannot keep the owner's id in the data folder");
            self.warn(warning.hint(
                "If this run is killed, the next cannot resume it. Set INTERLOCK_OWNER to a name \
                 that only this state uses.",
            ));
        }
        if let Some(owner) = ownership.owner() {
            return Ok(owner);
        }
        let by_chance = Owner::of(&[random_hex(16)?]);
        Ok(*ownership.owner.get_or_init(|| by_chance))
    }

    /// This state's owner, for a read. `None` if it cannot have made anything yet.
    pub fn owner_so_far(&self) -> Option<Owner> {
        self.run().ownership.owner()
    }

    /// Whether `stamp` is of this state's owner.
    pub fn is_own(&self, stamp: &Stamp) -> bool {
        self.owner_so_far() == Some(stamp.owner())
    }

    /// A stamp for a new object. [`create_once`](Self::create_once) makes its own.
    pub fn new_stamp(&self) -> Result<Stamp> {
        let stamp = Stamp::new(self.owner()?)?;
        self.run().ownership.note_issued(stamp.clone());
        Ok(stamp)
    }
}
