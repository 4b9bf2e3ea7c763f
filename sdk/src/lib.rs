//! A concurrency-safe SDK for Terraform and OpenTofu providers.
//!
//! A provider is a [`Provider`] passed to [`serve`]. Each [`Resource`] and [`DataSource`] is a
//! struct with [`#[derive(Model)]`](macro@Model). Calls run in parallel and share the provider by
//! `&`; everything that belongs to one call is in its [`Cx`].

// The derive names this crate as providers do.
extern crate self as interlock;

mod batches;
mod concurrency;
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
mod log;
mod owner;
mod plan;
mod provider;
mod redaction;
mod resource;
mod retry;
mod secret;
mod server;
mod shared;
mod switching;
pub mod text;
mod timeouts;
mod tls;
pub mod user_path;
mod wait;

pub use batches::Batches;
pub use concurrency::concurrently;
pub use contact::FirstContact;
pub use cx::{Cx, Held, Interruption, Key};
pub use data_source::DataSource;
pub use ephemeral::Ephemeral;
pub use flights::Flights;
pub use function::Function;
pub use identity::Identified;
pub use interlock_core::{
    Attr, Attribute, Computed, Effect, Error, JsonText, Maybe, Model, Number, Partial, Path,
    Result, ResultExt, Set, Step, Value, Warning, bail, check, duration, mapping,
};
pub use interlock_derive::{Choice, Model};
pub use interlock_sync::Access;
pub use leftovers::Stamped;
pub use lifecycle::{Adoption, Created, Facts, Name, Origin, Purpose, Remote, Removal, STAMP_KEY};
pub use owner::{Owner, Stamp};
pub use plan::{Config, Plan, fulfils, replaces};
pub use provider::Provider;
pub use redaction::{Redacted, Redaction};
pub use resource::{Operation, Resource};
pub use retry::Retrier;
pub use secret::{Secret, random_hex, random_uuid};
pub use server::{Catalog, check_catalog, run_command, serve};
pub use shared::{Guarded, Lazy};
pub use switching::{Coverage, StoredInstance, Upstream};
pub use timeouts::Timeouts;
pub use tls::{NameCheck, Tls};
pub use wait::{Backoff, Waiter};

/// What the derive builds. Providers need it only to implement [`Attribute`] by hand.
pub mod schema {
    pub use interlock_core::{
        Block, CanBeComputed, CanBeOmitted, Collection, Field, FieldBuilder, Group, GroupRule,
        HasPart, Presence, Rules, Schema, SchemaCell, SingleBlock, Syntax, Type, choose,
        is_omitted,
    };

    pub use crate::plan::model_check;
}
