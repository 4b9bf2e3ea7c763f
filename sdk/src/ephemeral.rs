//! Ephemeral resources.

use crate::{Config, Cx, Model, Provider, Result};

/// Something that exists for one plan or one apply, and is never stored. The struct is its
/// configuration and its result.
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
