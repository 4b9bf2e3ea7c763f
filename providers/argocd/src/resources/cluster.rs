//! `argocd_cluster`.

use interlock::check::not_blank;
use interlock::mapping::{BASE64, NUMBER, from_json};
use interlock::{Computed, Config, Error, JsonText, Maybe, Model, Plan, Result, Secret};
use serde_json::Value;

use super::entry::Entry;
use super::metadata::{check_label_value, key_owner};
use super::{Strings, check_whole_number};
use crate::api;
use crate::backend::{Registry, text};
use crate::keys::tls::{check_certificates, check_private_key};

/// A cluster that applications can deploy to. The server tests the connection at every write. It
/// never reveals credentials, so a change to them elsewhere goes unseen, except in `core` mode.
#[derive(Clone, Model)]
pub struct Cluster {
    /// The address, followed by a slash and the name if it has one.
    #[tf(stable, local)]
    id: Computed<String>,
    /// The address of the cluster's API server.
    #[tf(replace, check = not_blank, canonical = trimmed)]
    server: String,
    /// The name by which applications can refer to it. The default is its address.
    #[tf(optional, stable)]
    name: Computed<String>,
    /// The only project that may use it.
    project: Option<String>,
    /// The only namespaces that Argo CD manages in it.
    namespaces: Option<Vec<String>>,
    /// With `namespaces`, manage cluster-scoped objects too.
    cluster_resources: Option<bool>,
    /// The number of the controller shard that serves it.
    #[tf(codec = NUMBER, check = check_whole_number)]
    shard: Option<String>,
    /// What generators can select it by.
    #[tf(block, api = "")]
    metadata: Option<Tags>,
    /// How Argo CD connects to it.
    #[tf(block)]
    config: Access,
    /// What Argo CD knew of it at the last refresh. It is empty in `core` mode.
    #[tf(plain)]
    info: Computed<Vec<Info>>,
}

#[derive(Clone, Model)]
struct Tags {
    /// Its labels.
    #[tf(keys = key_owner, each = check_label_value)]
    labels: Option<Strings>,
    /// Its annotations.
    #[tf(keys = key_owner)]
    annotations: Option<Strings>,
}

#[derive(Clone, Model)]
struct Access {
    /// A token, such as that of a service account.
    #[tf(concealed)]
    bearer_token: Option<Secret>,
    /// The write-only form of `bearer_token`.
    #[tf(write_only)]
    bearer_token_wo: Option<Secret>,
    /// The user for basic authentication.
    #[tf(concealed)]
    username: Option<String>,
    /// That user's password.
    #[tf(concealed)]
    password: Option<Secret>,
    /// The write-only form of `password`.
    #[tf(write_only)]
    password_wo: Option<Secret>,
    /// Change this number to send the write-only arguments again.
    #[tf(local)]
    secrets_wo_version: Option<i64>,
    /// Signs in to EKS with IAM.
    #[tf(block)]
    aws_auth_config: Option<Aws>,
    /// A program in Argo CD's pods that gives credentials.
    #[tf(block, concealed)]
    exec_provider_config: Option<Exec>,
    /// The certificates.
    #[tf(block)]
    tls_client_config: Option<Tls>,
    /// A proxy to connect through.
    #[tf(since = "2.14")]
    proxy_url: Option<String>,
    /// Do not ask for compressed replies.
    #[tf(since = "2.14")]
    disable_compression: Option<bool>,
}

#[derive(Clone, Model)]
struct Aws {
    /// The cluster's name in EKS.
    cluster_name: Option<String>,
    /// A role to assume.
    #[tf(api = "roleARN")]
    role_arn: Option<String>,
    /// The profile to use.
    #[tf(since = "2.11")]
    profile: Option<String>,
}

#[derive(Clone, Model)]
struct Exec {
    /// The program.
    #[tf(concealed)]
    command: Option<String>,
    /// Its arguments.
    #[tf(concealed, sensitive)]
    args: Option<Vec<String>>,
    /// Variables to add to its environment.
    #[tf(concealed, sensitive)]
    env: Option<Strings>,
    /// The version of the credential that it prints.
    #[tf(concealed)]
    api_version: Option<String>,
    /// What to say if it is missing.
    #[tf(concealed)]
    install_hint: Option<String>,
    /// Tell it about the cluster.
    #[tf(concealed, since = "3.5")]
    provide_cluster_info: Option<bool>,
    /// Settings to pass to it with that, as JSON.
    #[tf(concealed, since = "3.5")]
    config: Option<JsonText>,
}

#[derive(Clone, Model)]
struct Tls {
    /// The certificates to trust, as PEM.
    #[tf(concealed, codec = BASE64, check = check_certificates)]
    ca_data: Option<String>,
    /// The name that the server's certificate must have, if not its host's.
    server_name: Option<String>,
    /// Accept any server certificate.
    insecure: Option<bool>,
    /// A client certificate, as PEM.
    #[tf(concealed, codec = BASE64, check = check_certificates)]
    cert_data: Option<String>,
    /// Its key, as PEM.
    #[tf(concealed, codec = BASE64, check = check_private_key)]
    key_data: Option<Secret>,
    /// The write-only form of `key_data`.
    #[tf(write_only, check = check_private_key)]
    key_data_wo: Option<Secret>,
}

#[derive(Clone, Model)]
struct Info {
    /// Its version of Kubernetes.
    server_version: String,
    /// How many applications deploy to it.
    applications_count: String,
    /// The result of the last attempt to reach it.
    #[tf(block)]
    connection_state: ConnectionState,
}

#[derive(Clone, Model)]
struct ConnectionState {
    /// `Successful`, `Failed` or `Unknown`.
    status: String,
    /// The reason.
    message: String,
}

#[derive(Model)]
pub struct Identity {
    /// The address of the cluster's API server.
    server: String,
}

fn trimmed(server: &str) -> String {
    server.trim_end_matches('/').to_owned()
}

fn id_of(live: &Value) -> String {
    let server = trimmed(text(&live["server"]));
    let name = text(&live["name"]);
    if name.is_empty() || trimmed(name) == server { server } else { format!("{server}/{name}") }
}

impl Entry for Cluster {
    type Identity = Identity;
    const TYPE_NAME: &str = "argocd_cluster";
    const IMPORT_ID: &[&str] = &["{server}"];
    const LIST: Registry = Registry::Clusters;

    fn identity(values: &Config<Self>) -> Option<Identity> {
        Some(Identity { server: trimmed(&values.get(Self::ATTR.server).known()?) })
    }

    fn is_also(identity: &Identity, live: &Value) -> bool {
        id_of(live) == identity.server
    }

    fn refreshed(&self, live: &Value) -> Result<Self> {
        let mut found = from_json(live, Some(self))?;
        found.id.set(id_of(live));
        Ok(found)
    }

    /// Argo CD would store two spellings of one address as two clusters.
    fn write(&self, json: &mut Value) {
        interlock::mapping::overlay(json, None, self);
        json["server"] = trimmed(&self.server).into();
    }

    fn secrets_version(&self) -> Option<i64> {
        self.config.secrets_wo_version
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        let is_unnamed = match plan.config().get(Self::ATTR.name) {
            Maybe::Known(name) => name.is_empty(),
            name => name.is_null(),
        };
        let planned = plan.get(Self::ATTR.name).known().map(|name| trimmed(&name));
        if is_unnamed
            && let Some(server) = plan.get(Self::ATTR.server).known()
            && planned != Some(trimmed(&server))
        {
            plan.set(Self::ATTR.name, trimmed(&server));
        }
        if plan.changes(Self::ATTR.name) {
            plan.set_unknown(Self::ATTR.id);
        }
    }

    fn annotate_error(&self, error: Error) -> Error {
        let message = api::message(&error);
        if !api::is_cluster_failure(&message) {
            return error;
        }
        // A new error, since the hints for a 401 would be about the provider's own credentials.
        let error = Error::new(format!("Argo CD cannot connect to {}", self.server)).hint(&message);
        if message.contains("dial ") {
            error.hint("The address must be reachable from Argo CD's pods.").at(Self::ATTR.server)
        } else {
            error.hint("Check the credentials and certificates in `config`.").at(Self::ATTR.config)
        }
    }
}
