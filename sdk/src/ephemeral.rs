//! Ephemeral resources.

use crate::{Config, Cx, Model, Provider, Result};

/// Something that exists for one plan or one apply, and is never stored. The struct is its
/// configuration and its result.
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
/// /// A password that lasts for one run.
/// #[derive(Model)]
/// struct Password {
///     /// The password.
///     value: Computed<Secret>,
/// }
///
/// impl Ephemeral for Password {
///     type Provider = Notes;
///     const TYPE_NAME: &str = "notes_password";
///
///     async fn open(mut self, _notes: &Notes, _cx: &Cx) -> Result<Self> {
///         self.value.set(Secret::new(random_uuid()?));
///         Ok(self)
///     }
///
///     async fn close(self, _notes: &Notes, _cx: &Cx) -> Result<()> {
///         Ok(())
///     }
/// }
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let opened = Password { value: Computed::Unknown }.open(&Notes, &Cx::for_test().0).await?;
/// assert_eq!(opened.value.get()?.expose().len(), 36);
/// # Ok(())
/// # }
/// ```
pub trait Ephemeral: Model {
    /// The provider that serves this type.
    type Provider: Provider;

    /// The name in HCL.
    const TYPE_NAME: &'static str;

    /// Makes the object and fills in what is computed. If this fails after a
    /// [`Cx::checkpoint`], the SDK closes the checkpoint.
    fn open(self, provider: &Self::Provider, cx: &Cx) -> impl Future<Output = Result<Self>> + Send;

    /// Extends the object's life at the time given to [`Cx::renew_after`], which this may call again.
    fn renew(
        &self,
        _provider: &Self::Provider,
        _cx: &Cx,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Removes the object. After Ctrl-C, when the CLI does not ask for it, the SDK calls it at shutdown.
    fn close(self, provider: &Self::Provider, cx: &Cx) -> impl Future<Output = Result<()>> + Send;

    /// Checks attributes against each other. It runs without a provider.
    fn validate(_config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}
