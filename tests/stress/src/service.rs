//! What the driver needs of a service. None of it goes through a provider's code.

use anyhow::Result;
use fastrand::Rng;
use interlock_sim::Server;
use interlock_test::Workspace;
use serde::Serialize;
use serde_json::Value;

use super::wishes::Item;

/// The start of the name of all that the outside writer makes.
pub const OUTSIDE: &str = "outside";

/// The start of every password in a configuration. A diagnostic would quote a literal.
pub const PASSPHRASE: &str = "${var.passphrase}";

/// An object at the service.
#[derive(Clone, Debug, Serialize)]
pub struct Live {
    /// No other object has had it.
    pub id: String,
    /// What it is for. Two objects with one name are one too many.
    pub name: String,
    /// Its contents, in which stamps and marks are looked for.
    pub text: String,
}

impl Live {
    /// The part of its id that stays when it is resumed.
    pub fn lasting_id(&self) -> &str {
        self.id.split(' ').next().unwrap_or_default()
    }
}

/// An item as configuration, and as the objects that should come of it.
#[derive(Default)]
pub struct Declared {
    pub hcl: String,
    /// Each name, with text that its object must hold.
    pub objects: Vec<(String, String)>,
}

impl Declared {
    pub fn resource(&mut self, kind: &str, label: &str, arguments: &str) {
        self.hcl += &interlock_test::hcl::resource(kind, label, arguments);
    }

    pub fn expect(&mut self, name: impl Into<String>, text: impl Into<String>) {
        self.objects.push((name.into(), text.into()));
    }
}

/// What the outside writer has done.
#[derive(Clone, Debug, Serialize)]
pub enum Deed {
    /// It made the object of this name, which must stay.
    Made(String),
    /// It put `mark` on one of the provider's objects, where it must stay while that lives.
    Marked { id: String, mark: String },
    /// It deleted one of the provider's objects.
    Removed,
}

pub trait Service {
    /// Points the provider at the service. Under faults, tokens and patience may be short.
    fn connect(&self, ws: &mut Workspace, has_faults: bool) -> Result<()>;

    fn declare(&self, item: &Item, has_faults: bool) -> Declared;

    /// Every object of the provider and the outside writer, once work in the background has ended.
    fn live(&self) -> Result<Vec<Live>>;

    /// The ids or names of the objects that a resource in state stands for.
    fn held(&self, kind: &str, attributes: &Value) -> Vec<String>;

    /// The ids of replaced objects that a resource has yet to delete, from its private state.
    fn retiring(&self, _private: &Value) -> Vec<String> {
        Vec::new()
    }

    /// Whether a create cannot tell the object from others, so that a killed run leaves it behind.
    fn is_nameless(&self, _object: &Live) -> bool {
        false
    }

    /// Writes as another tool would, with `mark` as a name. `None` if it lost a race.
    fn meddle(&self, mark: &str, rng: &mut Rng) -> Result<Option<Deed>>;

    /// Makes the provider's token fail from now on.
    fn expire_tokens(&self) -> Result<()> {
        Ok(())
    }

    /// What no log may hold.
    fn secrets(&self) -> Vec<String>;

    /// The server that the provider calls, if it speaks HTTP.
    fn server(&self) -> Option<&Server>;
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
