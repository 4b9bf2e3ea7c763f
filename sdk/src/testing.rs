//! Unit tests of a resource, with no CLI.
//!
//! A [`ResourceTest`] validates, refreshes, plans and applies one instance, and keeps its state.
//! It can end an apply with a [`Fault`] at any step. A step is a point at which the resource's code
//! has to wait, so a fake service should call `tokio::task::yield_now` before and after each write.
//!
//! ```
//! # use std::collections::BTreeMap;
//! # use std::sync::Arc;
//! # use interlock::{Catalog, Cx, Guarded, Model, Provider, Resource, Result};
//! # /// Manages notes, which this example keeps in memory.
//! # #[derive(Model)]
//! # struct Settings {}
//! # #[derive(Clone, Default)]
//! # struct Notes(Arc<Guarded<BTreeMap<String, String>>>);
//! # impl Provider for Notes {
//! #     type Config = Settings;
//! #     const TYPE_NAME: &str = "notes";
//! #     fn register(catalog: &mut Catalog<Self>) {
//! #         catalog.resource::<Note>();
//! #     }
//! #     async fn configure(_settings: Settings, _cx: &Cx) -> Result<Self> {
//! #         Ok(Self::default())
//! #     }
//! # }
//! # /// A note.
//! # #[derive(Model)]
//! # struct Note {
//! #     /// Its title.
//! #     #[tf(replace, check = interlock::check::not_blank)]
//! #     title: String,
//! #     /// What it says.
//! #     #[tf(default = "")]
//! #     text: String,
//! # }
//! # impl Resource for Note {
//! #     type Provider = Notes;
//! #     const TYPE_NAME: &str = "notes_note";
//! #     async fn create(self, notes: &Notes, cx: &Cx) -> Result<Self> {
//! #         notes.0.with(|all| all.insert(self.title.clone(), self.text.clone()));
//! #         // From here on, the note reaches the state whatever goes wrong.
//! #         cx.checkpoint(&self);
//! #         cx.sleep(std::time::Duration::from_millis(1)).await?;
//! #         Ok(self)
//! #     }
//! #     async fn read(self, notes: &Notes, _cx: &Cx) -> Result<Option<Self>> {
//! #         let text = notes.0.with(|all| all.get(&self.title).cloned());
//! #         Ok(text.map(|text| Self { text, ..self }))
//! #     }
//! #     async fn update(self, _prior: Self, notes: &Notes, cx: &Cx) -> Result<Self> {
//! #         self.create(notes, cx).await
//! #     }
//! #     async fn delete(self, notes: &Notes, _cx: &Cx) -> Result<()> {
//! #         notes.0.with(|all| all.remove(&self.title));
//! #         Ok(())
//! #     }
//! # }
//! use interlock::testing::{Change, Fault, ResourceTest};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> interlock::Result<()> {
//! let notes = Notes::default();
//! let mut note = ResourceTest::<Note>::new(move || notes.clone());
//! assert_eq!(note.validate(json!({"title": " "})).errors[0].summary(), "Invalid value for `title`");
//!
//! let config = json!({"title": "todo"});
//! assert!(note.apply_with_fault(config.clone(), Fault::Panic, 0).await.met_fault);
//! assert!(note.is_tainted());
//!
//! note.apply(config.clone()).await.into_result()?;
//! assert_eq!(note.plan(config).await?.change, Change::None);
//! # Ok(())
//! # }
//! ```

pub use crate::server::unit_tests::{Change, Fault, PlannedChange, Report, ResourceTest, UNKNOWN};
