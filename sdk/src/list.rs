//! List resources.

use crate::{Config, Cx, Identified, Model, Result, Results};

/// A resource whose objects `terraform query` can find, from Terraform 1.14 on. Serve it with
/// [`Catalog::listed`](crate::Catalog::listed).
///
/// A list only names the objects. When the CLI generates configuration, the SDK reads each of them
/// through [`Identified::locate`] and [`Resource::read`](crate::Resource::read), as an import does.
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
/// # #[derive(Model)]
/// # struct Identity {
/// #     /// The note's title.
/// #     title: String,
/// # }
/// # impl Identified for Note {
/// #     type Identity = Identity;
/// #     const IMPORT_ID: &[&str] = &["{title}"];
/// #     fn identity(&self) -> Option<Identity> {
/// #         Some(Identity { title: self.title.clone() })
/// #     }
/// #     async fn locate(identity: Identity, _notes: &Notes, _cx: &Cx) -> Result<Self> {
/// #         Ok(Self { title: identity.title })
/// #     }
/// # }
/// # impl Notes { async fn titles(&self, _page: u32) -> Result<Vec<String>> { Ok(Vec::new()) } }
/// impl Listed for Note {
///     type Filter = NoFilter;
///
///     async fn list(_: NoFilter, notes: &Notes, results: &Results<'_, Self>, _: &Cx) -> Result<()> {
///         for page in 0.. {
///             let titles = notes.titles(page).await?;
///             if titles.is_empty() {
///                 break;
///             }
///             results.extend(titles.into_iter().map(|title| Identity { title }).collect()).await?;
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Listed: Identified {
    /// The `config` block of a `list` block. [`NoFilter`] has no arguments.
    type Filter: Model;

    /// Gives `results` the identities of the objects, a page at a time.
    fn list(
        filter: Self::Filter,
        provider: &Self::Provider,
        results: &Results<'_, Self>,
        cx: &Cx,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Checks the filter's attributes against each other. It runs without a provider.
    fn validate_filter(_config: &Config<Self::Filter>, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}

/// Lists every object of this type.
#[derive(Model)]
pub struct NoFilter {}
