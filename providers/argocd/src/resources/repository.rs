//! `argocd_repository` and `argocd_repository_credentials`.

use std::time::Duration;

use interlock::check::{between, not_blank};
use interlock::mapping::{NUMBER, from_json, to_json};
use interlock::{Choice, Computed, Config, Cx, Error, Maybe, Model, Plan, Result, Secret, Warning};
use serde_json::Value;

use super::check_whole_number;
use super::entry::Entry;
use crate::api::{self, is_unknown_host};
use crate::backend::{Backend, Reading, Registry, normalized_url, text};
use crate::keys::tls::{check_certificates, check_private_key};

/// A new host key takes about a minute to reach the repo server.
const HOST_KEY_DELAY: Duration = Duration::from_secs(120);
/// How Git, SSH and Helm say that they were not let in.
const DENIALS: [&str; 5] =
    ["authentication", "authorization", "unable to authenticate", "401", "403"];

/// A Git, Helm or OCI repository. The server never reveals its credentials, so a change to them
/// elsewhere goes unseen, except in `core` mode.
#[derive(Clone, Model)]
pub struct Repository {
    /// The URL, followed by a bar and the project if it has one.
    #[tf(stable, local)]
    id: Computed<String>,
    /// The URL.
    #[tf(replace, check = not_blank, canonical = normalized_url)]
    repo: String,
    /// The only project that may use it.
    #[tf(replace)]
    project: Option<String>,
    /// Its name, which a Helm repository needs.
    name: Option<String>,
    /// Accept any server certificate or host key.
    #[tf(default = false)]
    insecure: bool,
    /// Fetch files from Git LFS.
    #[tf(default = false)]
    enable_lfs: bool,
    /// How many commits to clone. Zero means all.
    #[tf(default = 0, check = between(0, i64::MAX), since = "3.3")]
    depth: i64,
    /// Do not render its manifests ahead when a webhook arrives.
    #[tf(concealed, since = "3.5")]
    webhook_manifest_cache_warm_disabled: Option<bool>,
    #[tf(flatten)]
    access: Access,
    /// Whether it uses an `argocd_repository_credentials` whose URL is a prefix of its own.
    inherited_creds: Computed<bool>,
    /// `Successful` or `Failed`, from a test that is up to an hour old. It is empty in `core` mode.
    #[tf(api = "connectionState.status")]
    connection_state_status: Computed<String>,
}

/// Credentials for every repository whose URL starts with a prefix, unless it has its own. The
/// server reveals only the user, so other changes elsewhere go unseen, except in `core` mode.
#[derive(Clone, Model)]
pub struct Credentials {
    /// The URL.
    #[tf(stable, local)]
    id: Computed<String>,
    /// The prefix.
    #[tf(replace, check = not_blank)]
    url: String,
    #[tf(flatten)]
    access: Access,
}

#[derive(Clone, Model)]
struct Access {
    /// The kind of repository.
    #[tf(default = Type::Git)]
    r#type: Type,
    /// A `helm` repository is an OCI registry.
    #[tf(default = false, api = "enableOCI")]
    enable_oci: bool,
    /// The user.
    #[tf(concealed)]
    username: Option<String>,
    /// That user's password or token.
    #[tf(concealed)]
    password: Option<Secret>,
    /// The write-only form of `password`.
    #[tf(write_only)]
    password_wo: Option<Secret>,
    /// A token for Bitbucket Data Center.
    #[tf(concealed, since = "3.0")]
    bearer_token: Option<Secret>,
    /// The write-only form of `bearer_token`.
    #[tf(write_only)]
    bearer_token_wo: Option<Secret>,
    /// An SSH key, as PEM.
    #[tf(concealed, check = check_private_key)]
    ssh_private_key: Option<Secret>,
    /// The write-only form of `ssh_private_key`.
    #[tf(write_only, check = check_private_key)]
    ssh_private_key_wo: Option<Secret>,
    /// A client certificate, as PEM.
    #[tf(concealed, check = check_certificates)]
    tls_client_cert_data: Option<String>,
    /// Its key, as PEM.
    #[tf(concealed, check = check_private_key)]
    tls_client_cert_key: Option<Secret>,
    /// The write-only form of `tls_client_cert_key`.
    #[tf(write_only, check = check_private_key)]
    tls_client_cert_key_wo: Option<Secret>,
    /// The id of a GitHub App.
    #[tf(optional, stable, api = "githubAppID", codec = NUMBER, check = check_whole_number)]
    githubapp_id: Computed<String>,
    /// The id of its installation.
    #[tf(optional, stable, api = "githubAppInstallationID", codec = NUMBER, check = check_whole_number)]
    githubapp_installation_id: Computed<String>,
    /// The address of GitHub Enterprise's API.
    #[tf(optional, stable, api = "githubAppEnterpriseBaseUrl")]
    githubapp_enterprise_base_url: Computed<String>,
    /// The App's key, as PEM.
    #[tf(api = "githubAppPrivateKey", concealed, check = check_private_key)]
    githubapp_private_key: Option<Secret>,
    /// The write-only form of `githubapp_private_key`.
    #[tf(write_only, check = check_private_key)]
    githubapp_private_key_wo: Option<Secret>,
    /// The JSON key of a Google service account.
    #[tf(concealed, since = "2.6")]
    gcp_service_account_key: Option<Secret>,
    /// The write-only form of `gcp_service_account_key`.
    #[tf(write_only)]
    gcp_service_account_key_wo: Option<Secret>,
    /// Sign in with Azure Workload Identity.
    #[tf(default = false, since = "3.0")]
    use_azure_workload_identity: bool,
    /// The id of an Azure service principal.
    #[tf(since = "3.5")]
    azure_service_principal_client_id: Option<String>,
    /// Its tenant.
    #[tf(since = "3.5")]
    azure_service_principal_tenant_id: Option<String>,
    /// Its secret.
    #[tf(concealed, since = "3.5")]
    azure_service_principal_client_secret: Option<Secret>,
    /// The write-only form of `azure_service_principal_client_secret`.
    #[tf(write_only)]
    azure_service_principal_client_secret_wo: Option<Secret>,
    /// Where it signs in, outside Azure's public cloud.
    #[tf(since = "3.5")]
    azure_active_directory_endpoint: Option<String>,
    /// Change this number to send the write-only arguments again.
    #[tf(local)]
    secrets_wo_version: Option<i64>,
    /// Send the password without waiting for a challenge.
    #[tf(since = "2.6")]
    force_http_basic_auth: Option<bool>,
    /// Reach an OCI registry without TLS.
    #[tf(api = "insecureOCIForceHttp", concealed, since = "3.1")]
    insecure_oci_force_http: Option<bool>,
    /// A proxy to connect through.
    proxy: Option<String>,
    /// The hosts to reach without it, separated by commas.
    #[tf(since = "2.13")]
    no_proxy: Option<String>,
}

#[derive(Clone, Copy, Choice)]
enum Type {
    Git,
    Helm,
    Oci,
}

#[derive(Model)]
pub struct RepositoryIdentity {
    /// The repository's URL.
    repo: String,
    /// Its project, if it has one.
    project: Option<String>,
}

#[derive(Model)]
pub struct CredentialsIdentity {
    /// The prefix of the URLs.
    url: String,
}

impl Access {
    /// The Go provider stores the ids of a GitHub App that a repository inherits, so they are
    /// computed. Left out, they are never written.
    fn clear_omitted_app(plan: &mut Plan<Self>) {
        let attr = Self::ATTR;
        for id in
            [attr.githubapp_id, attr.githubapp_installation_id, attr.githubapp_enterprise_base_url]
        {
            let is_omitted = match plan.config().get(id.clone()) {
                Maybe::Known(id) => id.is_empty(),
                id => id.is_null(),
            };
            if is_omitted && plan.get(id.clone()) != Maybe::Known(String::new()) {
                plan.set_null(id);
            }
        }
    }

    /// The name of the argument that signs in, if there is one.
    fn secret_argument(&self) -> Option<&'static str> {
        let json = to_json(self);
        let arguments = [
            ("password", "password"),
            ("bearerToken", "bearer_token"),
            ("sshPrivateKey", "ssh_private_key"),
            ("githubAppPrivateKey", "githubapp_private_key"),
        ];
        arguments.into_iter().find(|(member, _)| json[member].is_string()).map(|(_, name)| name)
    }
}

impl Entry for Repository {
    type Identity = RepositoryIdentity;
    const TYPE_NAME: &str = "argocd_repository";
    const IMPORT_ID: &[&str] = &["{repo}|{project}", "{repo}"];
    const LIST: Registry = Registry::Repositories;

    fn identity(values: &Config<Self>) -> Option<RepositoryIdentity> {
        let project = match values.get(Self::ATTR.project) {
            Maybe::Unknown => return None,
            project => project.known().filter(|project| !project.is_empty()),
        };
        Some(RepositoryIdentity { repo: values.get(Self::ATTR.repo).known()?, project })
    }

    /// The server fills in what a repository inherits, which is not the repository's own.
    fn refreshed(&self, live: &Value) -> Result<Self> {
        let mut found = from_json(live, Some(self))?;
        if live["inheritedCreds"] == true {
            let mut own = to_json(&self.access);
            for (member, value) in own.as_object_mut().into_iter().flatten() {
                if *value != false && !live[member].is_null() {
                    value.clone_from(&live[member]);
                }
            }
            found.access = from_json(&own, Some(&self.access))?;
        }
        found.id.set(match self.project.as_deref() {
            None | Some("") => self.repo.clone(),
            Some(project) => format!("{}|{project}", self.repo),
        });
        Ok(found)
    }

    fn secrets_version(&self) -> Option<i64> {
        self.access.secrets_wo_version
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        if plan.has_changes() || plan.get_prior(Self::ATTR.inherited_creds) != Maybe::Known(true) {
            plan.with_part(Access::clear_omitted_app);
        }
    }

    /// The error does not point at a secret's argument, since the CLI would print that line.
    fn annotate_error(&self, error: Error) -> Error {
        let message = api::message(&error).to_lowercase();
        if message.is_empty() || message.starts_with("permission denied") {
            return error;
        }
        let error = match self.access.secret_argument() {
            _ if is_unknown_host(&message) => {
                error.hint("Add the host's key with an `argocd_repository_certificate`.")
            }
            _ if !DENIALS.iter().any(|denial| message.contains(denial)) => error,
            Some(argument) => error.context(format!("The repository does not accept `{argument}`")),
            None => error.hint("Give it credentials, or an `argocd_repository_credentials`."),
        };
        error.at(Self::ATTR.repo)
    }

    /// The server does not test a repository of a project before it stores it.
    async fn list_again(&self, backend: &Backend<'_>, cx: &Cx) -> Result<Vec<Value>> {
        let mut entries = backend.entries(cx, Self::LIST, Reading::Current).await?;
        let Backend::Server(api) = backend else { return Ok(entries) };
        if self.id.known().is_some() {
            entries = api.retested_repositories(cx).await?;
        }
        let name = Self::LIST.name_of(&to_json(self));
        let mut waiter = cx.waiter(HOST_KEY_DELAY);
        loop {
            let ours = entries.iter().find(|entry| Self::LIST.name_of(entry) == name);
            let state = ours.map_or(&Value::Null, |ours| &ours["connectionState"]);
            let message = text(&state["message"]);
            if is_unknown_host(message) && waiter.again(message).await.is_ok() {
                entries = api.retested_repositories(cx).await?;
                continue;
            }
            if state["status"] == "Failed" {
                let summary = format!("Argo CD cannot connect to the repository {}", self.repo);
                cx.warn(Warning::new(summary).hint(message).at(Self::ATTR.repo));
            }
            return Ok(entries);
        }
    }
}

impl Entry for Credentials {
    type Identity = CredentialsIdentity;
    const TYPE_NAME: &str = "argocd_repository_credentials";
    const IMPORT_ID: &[&str] = &["{url}"];
    const LIST: Registry = Registry::Credentials;

    fn identity(values: &Config<Self>) -> Option<CredentialsIdentity> {
        Some(CredentialsIdentity { url: values.get(Self::ATTR.url).known()? })
    }

    fn refreshed(&self, live: &Value) -> Result<Self> {
        // Only a Secret has annotations. The server's list has nothing but the URL and the user.
        let mut found = if live["annotations"].is_object() {
            from_json(live, Some(self))?
        } else {
            let username = live["username"].as_str().map(str::to_owned);
            Self { access: Access { username, ..self.access.clone() }, ..self.clone() }
        };
        found.id.set(&self.url);
        Ok(found)
    }

    fn secrets_version(&self) -> Option<i64> {
        self.access.secrets_wo_version
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan.with_part(Access::clear_omitted_app);
    }
}
