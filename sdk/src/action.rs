//! Actions.

use std::time::Duration;

use crate::resource::DEFAULT_TIMEOUT;
use crate::{Config, Cx, Model, Provider, Result};

/// Something that the provider does on request and that leaves no state, such as a restart. The
/// struct is its configuration. Users start it with `-invoke` or from a resource's `action_trigger`,
/// from Terraform 1.14 on.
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
/// /// Builds the search index again.
/// #[derive(Model)]
/// struct Reindex {
///     /// How many shards there are.
///     shards: u8,
/// }
///
/// impl Action for Reindex {
///     type Provider = Notes;
///     const TYPE_NAME: &str = "notes_reindex";
///
///     async fn invoke(self, _notes: &Notes, cx: &Cx) -> Result<()> {
///         for shard in 1..=self.shards {
///             cx.progress(format!("Indexing shard {shard} of {}", self.shards));
///         }
///         Ok(())
///     }
/// }
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> interlock::Result<()> {
/// Reindex { shards: 2 }.invoke(&Notes, &Cx::for_test().0).await
/// # }
/// ```
pub trait Action: Model {
    /// The provider that serves this type.
    type Provider: Provider;

    /// The name in HCL.
    const TYPE_NAME: &'static str;

    /// Does it. The user sees each [`Cx::progress`], and each new status of a [`Cx::waiter`].
    fn invoke(self, provider: &Self::Provider, cx: &Cx) -> impl Future<Output = Result<()>> + Send;

    /// Checks attributes against each other. It runs without a provider.
    fn validate(_config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Ok(())
    }

    /// How long it may take: 20 minutes unless overridden, and `None` for no limit.
    fn timeout(&self) -> Option<Duration> {
        Some(DEFAULT_TIMEOUT)
    }
}
