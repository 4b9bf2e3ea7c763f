//! Data sources.

use crate::{Config, Cx, Model, Provider, Result};

/// A look-up. The struct is its configuration and its result.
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
