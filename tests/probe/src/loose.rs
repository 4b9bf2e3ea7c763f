//! Dynamic values and tuples, in a deprecated type whose service keeps nothing but JSON.

use std::collections::BTreeMap;

use interlock::check::between;
use interlock::{Computed, Cx, Dynamic, Function, Model, Resource, Result};

use crate::Probe;

/// Keeps:
///
/// - any value,
///   of any type
/// - a pair
///
/// ```hcl
/// pair = [
///   "a", 1]
/// ```
#[derive(Model)]
#[tf(deprecated = "Use probe_shape.")]
pub(crate) struct Loose {
    value: Option<Dynamic>,
    pair: Option<(String, i64)>,
    #[tf(empty_is_null)]
    labels: Option<BTreeMap<String, String>>,
    /// The weight.
    #[tf(check = between(1, 9))]
    weight: Option<i64>,
    echo: Computed<Dynamic>,
    /// The module's `provider_meta`, and the CLI's version.
    context: Computed<String>,
}

#[derive(Model)]
pub(crate) struct Meta {
    module: String,
}

impl Loose {
    fn served(mut self, probe: &Probe, cx: &Cx) -> Result<Self> {
        self.value = self.value.map(|value| Dynamic::from(&value.to_json()));
        self.echo = self.value.clone().into();
        self.labels = match self.labels {
            None => Some(BTreeMap::new()),
            Some(labels) => Some(labels).filter(|labels| !labels.is_empty()),
        };
        let module = cx.provider_meta::<Meta>()?.map(|meta| meta.module).unwrap_or_default();
        self.context.set(format!("{module} {}", probe.cli_version));
        Ok(self)
    }
}

impl Resource for Loose {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_loose";

    async fn create(self, probe: &Probe, cx: &Cx) -> Result<Self> {
        self.served(probe, cx)
    }

    async fn read(self, probe: &Probe, cx: &Cx) -> Result<Option<Self>> {
        self.served(probe, cx).map(Some)
    }

    async fn update(self, _prior: Self, probe: &Probe, cx: &Cx) -> Result<Self> {
        self.served(probe, cx)
    }

    async fn delete(self, _probe: &Probe, _cx: &Cx) -> Result<()> {
        Ok(())
    }
}

#[derive(Model)]
pub(crate) struct Join {
    separator: String,
    #[tf(each = between(0, 99))]
    numbers: Vec<i64>,
}

impl Function for Join {
    type Output = String;
    const NAME: &str = "join";
    const VARIADIC: bool = true;

    fn call(self) -> Result<String> {
        Ok(Vec::from_iter(self.numbers.iter().map(i64::to_string)).join(&self.separator))
    }
}
