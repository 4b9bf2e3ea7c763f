//! Resource identity.

use crate::{Cx, Model, Resource, Result};

/// A resource that an `import` block can name by `identity = { ... }` instead of by an id in a
/// format of its own. Serve it with [`Catalog::identified`](crate::Catalog::identified).
///
/// A CLI that knows identities (Terraform 1.12 or later) also keeps one in state beside each
/// object. The SDK derives it afresh after every read, apply and import. Other CLIs never ask.
///
/// ```
/// # use interlock::*;
/// # #[derive(Model)] struct Settings {}
/// # struct Notes;
/// # impl Provider for Notes {
/// #     type Config = Settings;
/// #     const TYPE_NAME: &str = "notes";
/// #     fn register(_: &mut Catalog<Self>) {}
/// #     async fn configure(_: Settings, _: &Cx) -> Result<Self> { Ok(Self) }
/// # }
/// # #[derive(Model)] struct Note { title: String }
/// # impl Resource for Note {
/// #     type Provider = Notes;
/// #     const TYPE_NAME: &str = "notes_note";
/// #     async fn create(self, _: &Notes, _: &Cx) -> Result<Self> { Ok(self) }
/// #     async fn read(self, _: &Notes, _: &Cx) -> Result<Option<Self>> { Ok(Some(self)) }
/// #     async fn delete(self, _: &Notes, _: &Cx) -> Result<()> { Ok(()) }
/// # }
/// #[derive(Model)]
/// struct Identity {
///     /// The note's title.
///     title: String,
/// }
///
/// impl Identified for Note {
///     type Identity = Identity;
///     const IMPORT_ID: &[&str] = &["{title}"];
///
///     fn identity(&self) -> Option<Identity> {
///         Some(Identity { title: self.title.clone() })
///     }
///
///     async fn locate(identity: Identity, _notes: &Notes, _cx: &Cx) -> Result<Self> {
///         Ok(Self { title: identity.title })
///     }
/// }
///
/// assert_eq!(Note { title: "todo".into() }.identity().unwrap().title, "todo");
/// ```
pub trait Identified: Resource {
    /// What tells one object from all others: strings, numbers, bools and lists of them, and no
    /// secret. An `import` block may omit a field that is an `Option` or has a default.
    type Identity: Model;

    /// Raise it when a field of the identity is removed, renamed or changes its type. Stored
    /// identities are then dropped, and the next refresh derives them again.
    const IDENTITY_VERSION: u32 = 0;

    /// The formats of the import ID, in which `{field}` is a text field of the identity, as in
    /// `"{project}/{name}"`. A last part that may hold the separator is written `{field...}`.
    /// They give the parser, its error and the docs, and take the place of [`Resource::import`].
    const IMPORT_ID: &'static [&'static str] = &[];

    /// This object's identity. `None` if the state lacks it, as after a failed create.
    fn identity(&self) -> Option<Self::Identity>;

    /// Finds an existing object, as [`Resource::import`] does for an id.
    fn locate(
        identity: Self::Identity,
        provider: &Self::Provider,
        cx: &Cx,
    ) -> impl Future<Output = Result<Self>> + Send;
}
