//! A concurrency-safe SDK for Terraform and OpenTofu providers.
//!
//! A provider is a type that implements [`Provider`]. Its `main` passes that type to [`serve`], and
//! the CLI starts the program whenever it needs it. Each kind of object is a struct with
//! [`#[derive(Model)]`](macro@Model). That one struct is the schema, the configuration, the plan and
//! the state, and its doc comments are what users read.
//!
//! ```
//! use std::collections::BTreeMap;
//! use std::sync::Arc;
//!
//! use interlock::{Catalog, Cx, Guarded, Model, Provider, Resource, Result};
//!
//! /// Manages notes, which this example keeps in memory.
//! #[derive(Model)]
//! struct Settings {}
//!
//! #[derive(Clone, Default)]
//! struct Notes(Arc<Guarded<BTreeMap<String, String>>>);
//!
//! impl Provider for Notes {
//!     type Config = Settings;
//!     const TYPE_NAME: &str = "notes";
//!
//!     fn register(catalog: &mut Catalog<Self>) {
//!         catalog.resource::<Note>();
//!     }
//!
//!     async fn configure(_settings: Settings, _cx: &Cx) -> Result<Self> {
//!         Ok(Self::default())
//!     }
//! }
//!
//! /// A note.
//! #[derive(Model)]
//! struct Note {
//!     /// Its title.
//!     #[tf(replace, check = interlock::check::not_blank)]
//!     title: String,
//!     /// What it says.
//!     #[tf(default = "")]
//!     text: String,
//! }
//!
//! impl Resource for Note {
//!     type Provider = Notes;
//!     const TYPE_NAME: &str = "notes_note";
//!
//!     async fn create(self, notes: &Notes, cx: &Cx) -> Result<Self> {
//!         notes.0.with(|all| all.insert(self.title.clone(), self.text.clone()));
//!         // From here on, the note reaches the state whatever goes wrong.
//!         cx.checkpoint(&self);
//!         cx.sleep(std::time::Duration::from_millis(1)).await?;
//!         Ok(self)
//!     }
//!
//!     async fn read(self, notes: &Notes, _cx: &Cx) -> Result<Option<Self>> {
//!         let text = notes.0.with(|all| all.get(&self.title).cloned());
//!         Ok(text.map(|text| Self { text, ..self }))
//!     }
//!
//!     async fn update(self, _prior: Self, notes: &Notes, cx: &Cx) -> Result<Self> {
//!         self.create(notes, cx).await
//!     }
//!
//!     async fn delete(self, notes: &Notes, _cx: &Cx) -> Result<()> {
//!         notes.0.with(|all| all.remove(&self.title));
//!         Ok(())
//!     }
//! }
//!
//! // A real `main` is `interlock::serve::<Notes>()`.
//! interlock::check_catalog::<Notes>().unwrap();
//! ```
//!
//! # What the SDK does for you
//!
//! - It plans. A field's type says who gives its value, and `#[tf]` options say what a change means.
//! - It runs calls in parallel. They share the provider by `&`, so state that changes must be in a
//!   [`Guarded`], a [`Lazy`] or [`Flights`]. Whatever belongs to one call is in its [`Cx`].
//! - It contains failures. A panic fails one resource, a [checkpoint](Cx::checkpoint) reaches the
//!   state through any error, and a [`Remote`] lets the next run finish a killed one.
//! - It masks each [`Secret`] in logs and diagnostics.
//!
//! # Where to go next
//!
//! | To | Use |
//! |---|---|
//! | Manage an object | [`Resource`], with [`Identified`] for imports and [`Listed`] for `terraform query` |
//! | Look something up | [`DataSource`] |
//! | Make something for one run | [`Ephemeral`] |
//! | Do something once, on request | [`Action`] |
//! | Add a function to HCL | [`Function`] |
//! | Convert a model to and from JSON | [`mapping`] |
//! | Poll, or retry a transient failure | [`wait`] |
//! | Report a failure | [`Error`] |
//! | Test a resource without a CLI | [`testing`] |

// The derive names this crate as providers do.
extern crate self as interlock;

mod action;
mod batches;
pub mod concurrency;
mod contact;
mod cx;
mod data_source;
mod ephemeral;
pub mod file;
mod flights;
mod function;
mod identity;
mod leftovers;
mod lifecycle;
mod list;
mod log;
mod owner;
mod plan;
mod provider;
pub mod redaction;
mod resource;
mod retry;
mod secret;
mod server;
mod shared;
pub mod switching;
pub mod testing;
pub mod text;
mod timeouts;
pub mod tls;
pub mod user_path;
pub mod wait;

pub use action::Action;
pub use batches::Batches;
pub use cx::Cx;
pub use data_source::DataSource;
pub use ephemeral::Ephemeral;
pub use flights::Flights;
pub use function::Function;
pub use identity::Identified;
pub use interlock_core::{
    Attr, Attribute, Computed, Dynamic, Effect, Error, JsonText, Maybe, Model, Number, Partial,
    Path, Result, ResultExt, Set, Step, Value, Warning, bail, check, duration, mapping,
};
pub use interlock_derive::{Choice, Model};
pub use lifecycle::{Facts, Name, Purpose, Remote, Removal};
pub use list::{Listed, NoFilter};
pub use owner::Stamp;
pub use plan::{Config, Plan};
pub use provider::Provider;
pub use resource::{Operation, Resource};
pub use secret::{Secret, random_uuid};
pub use server::{Catalog, Results, check_catalog, run_command, serve};
pub use shared::{Guarded, Lazy};
pub use timeouts::Timeouts;
pub use tls::Tls;

/// Whose an object is, beyond what a [`Remote`] needs to say.
pub mod ownership {
    pub use crate::leftovers::Stamped;
    pub use crate::lifecycle::{Adoption, Created, Origin, STAMP_KEY};
    pub use crate::owner::Owner;
}

/// What the derive builds. Providers need it only to implement [`Attribute`] by hand, or to
/// compare two values of a model.
pub mod schema {
    pub use interlock_core::{
        Block, CanBeComputed, CanBeOmitted, Coder, Collection, Field, FieldBuilder, Group,
        GroupRule, HasPart, Presence, Rules, Schema, SchemaCell, SingleBlock, Syntax, Type, choose,
        is_omitted,
    };

    pub use crate::plan::{fulfils, model_check, replaces};
}
