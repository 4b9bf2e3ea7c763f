//! The cluster that Argo CD runs in.

use interlock::{Error, Maybe, Result};
use interlock_kube::{Cluster, Connection, Exec, Source};

use crate::settings::{Kubernetes, Settings};

pub fn cluster(settings: &Settings) -> Result<Cluster> {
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
    Ok(Cluster::new(Connection { source: Source::Usual, ..connection }))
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
