//! A provider that uses every SDK feature and misbehaves on request, for the SDK's own tests.
//! Its service is the working directory: an object is a file.

mod lease;
mod legacy;
mod shape;
mod task;

use interlock::{Catalog, Computed, Cx, DataSource, Maybe, Model, Provider, Result, Secret};

#[derive(Model)]
struct Settings {
    #[tf(default = "none")]
    label: Maybe<String>,
    /// Not a `Maybe`, so the provider waits while it is unknown.
    region: Option<String>,
    #[tf(env = "PROBE_TOKEN")]
    token: Maybe<Secret>,
}

struct Probe(Settings);

impl Provider for Probe {
    type Config = Settings;
    const TYPE_NAME: &str = "probe";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.identified::<task::Task>().resource::<shape::Shape>().resource::<legacy::Legacy>();
        catalog.data_source::<Echo>().ephemeral::<lease::Lease>();
    }

    async fn configure(settings: Settings, _cx: &Cx) -> Result<Self> {
        Ok(Self(settings))
    }
}

/// Reports how the provider was configured.
#[derive(Model)]
struct Echo {
    #[tf(default = "label")]
    prefix: String,
    text: Computed<String>,
}

impl DataSource for Echo {
    type Provider = Probe;
    const TYPE_NAME: &str = "probe_echo";

    async fn read(mut self, probe: &Probe, _cx: &Cx) -> Result<Self> {
        self.text.fill(format!("{}: {:?}", self.prefix, probe.0.label));
        Ok(self)
    }
}

fn main() -> std::process::ExitCode {
    interlock::serve::<Probe>()
}
