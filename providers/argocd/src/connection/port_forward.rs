//! The way to a server that is reached through its cluster.

use interlock::Result;
use interlock_kube::{Target, Tunnel};

use super::cluster::cluster;
use super::given;
use crate::settings::Settings;

pub const PROVENANCE: &str = "a port forward to the server's pod";
/// What requests and errors call the pod. The name is never looked up.
pub const ADDRESS: &str = "port-forward.invalid:8080";

const DEFAULT_NAMESPACE: &str = "argocd";
const DEFAULT_SERVER_NAME: &str = "argocd-server";
const SERVER_PORT: u16 = 8080;

pub fn is_wanted(settings: &Settings) -> bool {
    settings.port_forward || given(&settings.port_forward_with_namespace).is_some()
}

pub fn listen(settings: &Settings) -> Result<Tunnel> {
    let target = Target {
        namespace: given(&settings.port_forward_with_namespace).unwrap_or(DEFAULT_NAMESPACE).into(),
        label: "app.kubernetes.io/name",
        value: given(&settings.server_name).unwrap_or(DEFAULT_SERVER_NAME).into(),
        port: SERVER_PORT,
        hint: "Name Argo CD's namespace in `port_forward_with_namespace`. If the server's pods \
               have another name in that label, put it in `server_name` (or ARGOCD_SERVER_NAME).",
    };
    Tunnel::listen(cluster(settings)?, target)
}
