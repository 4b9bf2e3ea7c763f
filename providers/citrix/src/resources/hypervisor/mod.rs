//! The connection types, which the API calls hypervisors. They share one life cycle, and a
//! [`Platform`] adds only its attributes and what is peculiar in its requests and replies.

mod aws;
mod azure;
mod daas;
mod gcp;
mod hosts;
mod lifecycle;
mod parts;
mod properties;
mod requests;

use interlock::check::length;
use interlock::{Catalog, Computed, Config, Cx, Model, Result, Set};

use super::timeouts::Timeouts;
use super::{Body, check_guid};
use crate::Citrix;
use crate::api::{Api, LiveObject};

pub fn register(catalog: &mut Catalog<Citrix>) {
    catalog
        .listed::<Hypervisor<aws::Aws>>()
        .listed::<Hypervisor<aws::WorkSpaces>>()
        .listed::<Hypervisor<azure::Azure>>()
        .listed::<Hypervisor<daas::Daas>>()
        .listed::<Hypervisor<gcp::Gcp>>()
        .listed::<Hypervisor<hosts::Moonshot>>()
        .listed::<Hypervisor<hosts::Nutanix>>()
        .listed::<Hypervisor<hosts::OpenShift>>()
        .listed::<Hypervisor<hosts::Scvmm>>()
        .listed::<Hypervisor<hosts::VSphere>>()
        .listed::<Hypervisor<hosts::WakeOnLan>>()
        .listed::<Hypervisor<hosts::XenServer>>();
}

/// Which request a body is for.
#[derive(Clone, Copy, PartialEq)]
enum Write {
    Create,
    Update,
}

/// What differs between the connection types. The model's doc comment describes the resource.
trait Platform: Model + Clone + Default {
    const TYPE_NAME: &'static str;
    /// The `ConnectionType`s that it manages.
    const CONNECTION_TYPES: &'static [&'static str];
    /// The `PluginId` of a `Custom` connection.
    const PLUGIN: Option<&'static str> = None;
    /// The earlier names of the type.
    const MOVED_FROM: &'static [&'static str] = &[];
    /// Whether its writes add the metadata entry `ManagedBy`.
    const SENDS_MANAGED_BY: bool = true;

    fn connection_type(&self) -> &str {
        Self::CONNECTION_TYPES[0]
    }

    /// Checks that the configuration has the credentials that a write needs. An imported
    /// connection can do without them until it changes.
    fn check_credentials(config: &Config<Self>) -> Result<()>;

    /// Checks that the site can have such a connection.
    fn check_site(
        _config: &Config<Self>,
        _api: &Api,
        _cx: &Cx,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Changes what the mapping has made of the model.
    fn edit_request(&self, _body: &mut Body, _write: Write) -> Result<()> {
        Ok(())
    }

    /// Changes a reply before the mapping reads it.
    fn edit_reply(_reply: &mut Body) {}

    /// Takes from `live` what only an import reads.
    fn complete_import(&mut self, _live: &LiveObject) {}

    fn serves(live: &LiveObject) -> bool {
        Self::CONNECTION_TYPES.contains(&live.text("ConnectionType"))
            && Self::PLUGIN.is_none_or(|plugin| live.text("PluginId") == plugin)
    }
}

// The resource. It has no doc comment, so that the platform's describes it.
#[derive(Clone, Default, Model)]
struct Hypervisor<P: Platform> {
    #[tf(flatten)]
    platform: P,
    #[tf(flatten)]
    common: Common,
}

#[derive(Clone, Default, Model)]
struct Common {
    /// The connection's GUID.
    #[tf(stable)]
    id: Computed<String>,
    /// The connection's name.
    #[tf(check = length(1, 64))]
    name: String,
    /// The GUID of its zone.
    #[tf(replace, concealed, check = check_guid, canonical = str::to_lowercase)]
    zone: String,
    /// The ids of its tenants; null if it has none.
    #[tf(stable)]
    tenants: Computed<Set<String>>,
    /// How many minutes each operation may take.
    #[tf(local)]
    timeout: Option<Timeouts>,
}
