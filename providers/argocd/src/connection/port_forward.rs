//! The way to a server that is reached through its cluster.

use interlock::{Error, Maybe, Result};
use interlock_kube::{Cluster, Connection, Exec, Source, Target, Tunnel};

use super::given;
use crate::settings::{Kubernetes, Settings};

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
    let connection = match &settings.kubernetes {
        Maybe::Known(block) if !block.exec.as_ref().is_some_and(Exec::is_unknown) => {
            overrides(block)
        }
        block if block.is_null() => Connection::default(),
        _ => {
            return Err(Error::new("The provider's `kubernetes` is not known until apply")
                .hint("Apply what it depends on first, with -target."));
        }
    };
    let target = Target {
        namespace: given(&settings.port_forward_with_namespace).unwrap_or(DEFAULT_NAMESPACE).into(),
        label: "app.kubernetes.io/name",
        value: given(&settings.server_name).unwrap_or(DEFAULT_SERVER_NAME).into(),
        port: SERVER_PORT,
        cure: "Name Argo CD's namespace in `port_forward_with_namespace`. If the server's pods have \
               another name in that label, put it in `server_name` (or ARGOCD_SERVER_NAME).",
    };
    Tunnel::listen(Cluster::new(Connection { source: Source::Usual, ..connection }), target)
}

fn overrides(block: &Kubernetes) -> Connection {
    Connection {
        context: block.config_context.clone(),
        cluster: block.config_context_cluster.clone(),
        user: block.config_context_auth_info.clone(),
        host: block.host.clone(),
        username: block.username.clone(),
        password: block.password.clone(),
        token: block.token.clone(),
        client_certificate: block.client_certificate.clone(),
        client_key: block.client_key.clone(),
        cluster_ca_certificate: block.cluster_ca_certificate.clone(),
        insecure: block.insecure,
        exec: block.exec.clone(),
        ..Connection::default()
    }
}
