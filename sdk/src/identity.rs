//! Resource identity.

use crate::{Cx, Model, Resource, Result};

/// A resource that an `import` block can name by `identity = { ... }` instead of by an id in a
/// format of its own. Serve it with [`Catalog::identified`](crate::Catalog::identified).
///
/// A CLI that knows identities (Terraform 1.12 or later) also keeps one in state beside each
/// object. The SDK derives it afresh after every read, apply and import. Other CLIs never ask.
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
