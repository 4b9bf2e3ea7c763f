//! The pool types. They share one life cycle, and a [`Platform`] adds only its attributes, its
//! look-ups and its part of the request.

mod aws;
mod azure;
mod daas;
mod gcp;
mod import;
mod lifecycle;
mod nutanix;
mod openshift;
mod parts;
mod remote;
mod scvmm;
mod storage;
mod vsphere;
mod xenserver;

use interlock::check::length;
use interlock::{Catalog, Computed, Config, Cx, Model, Plan, Result};

use super::timeouts::check_minutes;
use super::{Body, body, check_guid};
use crate::Citrix;
use crate::api::{Api, Hypervisor, LivePool, Lookup};

pub fn register(catalog: &mut Catalog<Citrix>) {
    catalog
        .listed::<Pool<aws::Aws>>()
        .listed::<Pool<aws::WorkSpaces>>()
        .listed::<Pool<azure::Azure>>()
        .listed::<Pool<daas::Daas>>()
        .listed::<Pool<gcp::Gcp>>()
        .listed::<Pool<nutanix::Nutanix>>()
        .listed::<Pool<openshift::OpenShift>>()
        .listed::<Pool<scvmm::Scvmm>>()
        .listed::<Pool<vsphere::VSphere>>()
        .listed::<Pool<xenserver::XenServer>>();
}

/// What differs between the pool types. The model's doc comment describes the resource.
trait Platform: Model + Clone + Default {
    const TYPE_NAME: &'static str;
    /// The `ConnectionType`s that it can be made on.
    const CONNECTIONS: &'static [&'static str];
    /// How the `PluginId` starts, where the connection type alone is too wide.
    const PLUGIN: Option<&'static str> = None;
    /// The earlier names of the type.
    const MOVED_FROM: &'static [&'static str] = &[];

    /// The members of a create's body, or with `prior` of an update's. Every name is resolved
    /// before anything is written.
    fn body(
        &self,
        prior: Option<&Self>,
        lookup: &Lookup,
    ) -> impl Future<Output = Result<Body>> + Send;

    /// Takes the served values. `self` is the default after an import.
    fn refresh_from(&mut self, live: &LivePool);

    /// Fills in what is computed, after a create.
    fn complete(&mut self, _live: &LivePool) {}

    fn validate(_config: &Config<Self>) -> Result<()> {
        Ok(())
    }

    /// What the plan needs no service for.
    fn plan_offline(_plan: &mut Plan<Self>) -> Result<()> {
        Ok(())
    }

    fn plan(
        _plan: &mut Plan<Pool<Self>>,
        _api: &Api,
        _cx: &Cx,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn serves(connection: &Hypervisor) -> bool {
        Self::CONNECTIONS.contains(&connection.connection_type.as_str())
            && Self::PLUGIN.is_none_or(|plugin| connection.plugin_id.starts_with(plugin))
    }
}

// The resource. It has no doc comment, so that the platform's describes it.
#[derive(Clone, Default, Model)]
struct Pool<P: Platform> {
    #[tf(flatten)]
    platform: P,
    #[tf(flatten)]
    common: Common,
}

#[derive(Clone, Default, Model)]
struct Common {
    /// The pool's GUID.
    #[tf(stable)]
    id: Computed<String>,
    /// The pool's name, unique across all connections of the site.
    #[tf(check = length(1, 64))]
    name: String,
    /// The GUID of the hypervisor connection.
    #[tf(replace, check = check_guid, canonical = str::to_lowercase)]
    hypervisor: String,
    /// How many minutes each operation may take.
    timeout: Option<Timeouts>,
}

#[derive(Clone, Model)]
struct Timeouts {
    /// For a create.
    #[tf(default = Timeouts::USUAL.create, check = check_minutes)]
    create: f64,
    /// For an update.
    #[tf(default = Timeouts::USUAL.update, check = check_minutes)]
    update: f64,
    /// For a delete, including the wait for the pool to be unused.
    #[tf(default = Timeouts::USUAL.delete, check = check_minutes)]
    delete: f64,
}

impl Timeouts {
    const USUAL: Self = Self { create: 10.0, update: 5.0, delete: 10.0 };
}
