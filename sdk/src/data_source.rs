//! Data sources.

use crate::{Config, Cx, Model, Provider, Result};

/// A look-up. The struct is its configuration and its result.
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
/// /// Counts the words of a text.
/// #[derive(Model)]
/// struct Words {
///     /// The text.
///     text: String,
///     /// How many words it has.
///     total: Computed<u32>,
/// }
///
/// impl DataSource for Words {
///     type Provider = Notes;
///     const TYPE_NAME: &str = "notes_words";
///
///     async fn read(mut self, _notes: &Notes, _cx: &Cx) -> Result<Self> {
///         self.total.set(u32::try_from(self.text.split_whitespace().count())?);
///         Ok(self)
///     }
/// }
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// let query = Words { text: "a b".into(), total: Computed::Unknown };
/// assert_eq!(query.read(&Notes, &Cx::for_test().0).await?.total, Computed::Known(2));
/// # Ok(())
/// # }
/// ```
pub trait DataSource: Model {
    /// The provider that serves this type.
    type Provider: Provider;

    /// The name in HCL.
    const TYPE_NAME: &'static str;

    /// Fills in the computed fields, which start out unknown.
    fn read(self, provider: &Self::Provider, cx: &Cx) -> impl Future<Output = Result<Self>> + Send;

    /// Checks attributes against each other. It runs without a provider.
    fn validate(_config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}
