//! A provider that uses every SDK feature and misbehaves on request, for the SDK's own tests.
//! Its service is the working directory: an object is a file.

mod counter;
mod lease;
mod legacy;
mod loose;
mod shape;
mod task;

use interlock::{Catalog, Computed, Cx, DataSource, Maybe, Model, Provider, Result, Secret};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

#[derive(Model)]
struct Settings {
    #[tf(default = "none")]
    label: Maybe<String>,
    /// Not a `Maybe`, so the provider waits while it is unknown.
    region: Option<String>,
    #[tf(env = "PROBE_TOKEN")]
    token: Maybe<Secret>,
}

struct Probe {
    settings: Settings,
    cli_version: String,
}

impl Provider for Probe {
    type Config = Settings;
    const TYPE_NAME: &str = "probe";

    fn register(catalog: &mut Catalog<Self>) {
        catalog.identified::<task::Task>().resource::<shape::Shape>().resource::<legacy::Legacy>();
        catalog.data_source::<Echo>().ephemeral::<lease::Lease>();
        catalog.resource::<loose::Loose>().function::<loose::Join>().provider_meta::<loose::Meta>();
        catalog.listed::<counter::Number>().action::<counter::Count>();
    }

    async fn configure(settings: Settings, cx: &Cx) -> Result<Self> {
        Ok(Self { settings, cli_version: cx.cli_version().unwrap_or_default() })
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
        self.text.fill(format!("{}: {:?}", self.prefix, probe.settings.label));
        Ok(self)
    }
}

/// A logger of the provider's own, which knows nothing of masking.
struct Careless;

impl<S: Subscriber> Layer<S> for Careless {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        eprintln!("{event:?}");
    }
}

fn main() -> std::process::ExitCode {
    if std::env::var_os("PROBE_SUBSCRIBER").is_some() {
        tracing_subscriber::registry().with(Careless).init();
    }
    interlock::serve::<Probe>()
}
