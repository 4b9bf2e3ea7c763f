//! The `provider "argocd"` block.

use interlock::{Attr, Config, Cx, Error, Maybe, Model, Result, Secret, Set, Warning, bail};
use interlock_kube::{Exec, Target};

/// Manages Argo CD. Give `server_addr` or `port_forward` with a token or a password, set
/// `use_local_config`, or set `core` to work through Kubernetes alone.
#[derive(Model)]
pub struct Settings {
    /// The server, as `host`, `host:port` or a URL. Name the host that serves the web interface:
    /// one that carries only gRPC will not do. The default port is 443, even with `plain_text`,
    /// unless there is a scheme or `grpc_web` is set.
    #[tf(env = "ARGOCD_SERVER", env_unless = ["use_local_config", "port_forward", "port_forward_with_namespace"])]
    pub(crate) server_addr: Option<String>,
    /// A token. If all three come from variables, it wins over `username` and `password`.
    #[tf(env = "ARGOCD_AUTH_TOKEN", env_unless = ["username", "password", "use_local_config"])]
    pub(crate) auth_token: Option<Secret>,
    /// The account to sign in as.
    #[tf(env = "ARGOCD_AUTH_USERNAME", env_unless = ["auth_token", "use_local_config"])]
    pub(crate) username: Option<String>,
    /// Its password. A refused one is not tried again in the same run.
    #[tf(env = "ARGOCD_AUTH_PASSWORD", env_unless = ["auth_token", "use_local_config"])]
    pub(crate) password: Option<Secret>,
    /// Use HTTP without TLS.
    #[tf(default = false)]
    pub(crate) plain_text: bool,
    /// Accept any server certificate.
    #[tf(default = false, env = "ARGOCD_INSECURE", env_unless = ["cert_file", "use_local_config"])]
    pub(crate) insecure: bool,
    /// Path of PEM certificates to trust beside the system's.
    pub(crate) cert_file: Option<String>,
    /// Path of a PEM client certificate, for a proxy in front of the server.
    pub(crate) client_cert_file: Option<String>,
    /// Path of its PEM key.
    pub(crate) client_cert_key: Option<String>,
    /// Headers for every request, each as `Name: value`. Their values are masked in logs.
    #[tf(mask, check = check_headers)]
    pub(crate) headers: Option<Set<String>>,
    /// The `User-Agent` of every request.
    pub(crate) user_agent: Option<String>,
    /// Makes the default port that of the scheme. Requests use REST either way.
    #[tf(default = false)]
    pub(crate) grpc_web: bool,
    /// The path under which the server is served, as in its `--rootpath`.
    pub(crate) grpc_web_root_path: Option<String>,
    /// Take the address, TLS settings and token from the `argocd` CLI's file. An expired single
    /// sign-on token is renewed, and the file is then rewritten.
    #[tf(default = false)]
    pub(crate) use_local_config: bool,
    /// Path of that file, if it is not in the usual place.
    #[tf(env = "ARGOCD_CONFIG_PATH")]
    pub(crate) config_path: Option<String>,
    /// The context to use from it, if not the current one.
    #[tf(env = "ARGOCD_CONTEXT")]
    pub(crate) context: Option<String>,
    /// Reach the server through its cluster, by a port forward to one of its pods in the namespace
    /// `argocd`. The server's certificate is then not checked.
    #[tf(default = false)]
    pub(crate) port_forward: bool,
    /// Like `port_forward`, for a server in this namespace.
    #[tf(check = check_namespace)]
    pub(crate) port_forward_with_namespace: Option<String>,
    /// For port forwarding: the label `app.kubernetes.io/name` of the server's pods, if it is not
    /// `argocd-server`.
    #[tf(env = "ARGOCD_SERVER_NAME", check = check_server_name)]
    pub(crate) server_name: Option<String>,
    /// Work through the Kubernetes API alone, with no Argo CD server or account. Tokens cannot be
    /// managed this way.
    #[tf(default = false)]
    pub(crate) core: bool,
    /// For `core`: Argo CD's namespace. The default is that of the kubeconfig's context, or else
    /// `argocd`.
    #[tf(check = check_namespace)]
    pub(crate) core_namespace: Option<String>,
    /// The cluster for `core` and port forwarding, laid over the kubeconfig that `KUBECONFIG` names, or else
    /// `~/.kube/config`. Its variables count only if the block is there.
    #[tf(block)]
    pub(crate) kubernetes: Maybe<Kubernetes>,
}

// For each kind of Kubernetes credential, the arguments that say who asks in another way.
const INSTEAD_OF_PASSWORD: [&str; 6] = [
    "token",
    "client_certificate",
    "client_key",
    "exec",
    "config_context",
    "config_context_auth_info",
];
const INSTEAD_OF_CERTIFICATE: [&str; 6] =
    ["token", "username", "password", "exec", "config_context", "config_context_auth_info"];
const INSTEAD_OF_TOKEN: [&str; 7] = [
    "username",
    "password",
    "client_certificate",
    "client_key",
    "exec",
    "config_context",
    "config_context_auth_info",
];

#[derive(Model)]
pub(crate) struct Kubernetes {
    /// The API server.
    #[tf(env = "KUBE_HOST", env_unless = ["config_context", "config_context_cluster"])]
    pub host: Option<String>,
    /// The user for basic authentication.
    #[tf(env = "KUBE_USER", env_unless = INSTEAD_OF_PASSWORD)]
    pub username: Option<String>,
    /// Its password.
    #[tf(env = "KUBE_PASSWORD", env_unless = INSTEAD_OF_PASSWORD)]
    pub password: Option<Secret>,
    /// Accept any server certificate.
    #[tf(env = "KUBE_INSECURE", env_unless = ["cluster_ca_certificate", "config_context", "config_context_cluster"])]
    pub insecure: Option<bool>,
    /// A client certificate, as PEM.
    #[tf(env = "KUBE_CLIENT_CERT_DATA", env_unless = INSTEAD_OF_CERTIFICATE)]
    pub client_certificate: Option<String>,
    /// Its key, as PEM.
    #[tf(env = "KUBE_CLIENT_KEY_DATA", env_unless = INSTEAD_OF_CERTIFICATE)]
    pub client_key: Option<Secret>,
    /// The certificates to trust, as PEM.
    #[tf(env = "KUBE_CLUSTER_CA_CERT_DATA", env_unless = ["insecure", "config_context", "config_context_cluster"])]
    pub cluster_ca_certificate: Option<String>,
    /// The kubeconfig's context.
    #[tf(env = "KUBE_CTX")]
    pub config_context: Option<String>,
    /// The kubeconfig's user.
    #[tf(env = "KUBE_CTX_AUTH_INFO", env_unless = ["config_context", "token", "password", "client_key", "exec"])]
    pub config_context_auth_info: Option<String>,
    /// The kubeconfig's cluster.
    #[tf(env = "KUBE_CTX_CLUSTER", env_unless = ["config_context"])]
    pub config_context_cluster: Option<String>,
    /// A bearer token.
    #[tf(env = "KUBE_TOKEN", env_unless = INSTEAD_OF_TOKEN)]
    pub token: Option<Secret>,
    /// A program that gives credentials.
    #[tf(block)]
    pub exec: Option<Exec>,
}

pub fn split_header(line: &str) -> Result<(&str, &str)> {
    match line.split_once(':').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() => Ok((name, value)),
        _ => bail!("write each of `headers` as \"Name: value\""),
    }
}

fn check_headers(lines: &Set<String>) -> Result<()> {
    lines.iter().try_for_each(|line| split_header(line).map(drop))
}

fn check_namespace(name: &str) -> Result<()> {
    if name.is_empty() { Ok(()) } else { Target::check_namespace(name) }
}

fn check_server_name(name: &str) -> Result<()> {
    if name.is_empty() { Ok(()) } else { Target::check_value(name) }
}

impl Settings {
    pub(crate) fn validate(config: &Config<Self>, cx: &Cx) {
        let on = |attr: Attr<Self, bool>| (attr.path(), config.get(attr) == Maybe::Known(true));
        let text = |attr: Attr<Self, String>| {
            (attr.path(), config.get(attr).known().is_some_and(|t| !t.is_empty()))
        };
        let secret = |attr: Attr<Self, Secret>| {
            (
                attr.path(),
                config.get(attr).known().is_some_and(|secret| !secret.expose().is_empty()),
            )
        };
        let local = on(Self::ATTR.use_local_config);
        let core = on(Self::ATTR.core);
        let tunnels = [on(Self::ATTR.port_forward), text(Self::ATTR.port_forward_with_namespace)];
        let routes = [
            text(Self::ATTR.server_addr),
            local.clone(),
            core.clone(),
            tunnels[0].clone(),
            tunnels[1].clone(),
        ];
        let credentials =
            [secret(Self::ATTR.auth_token), secret(Self::ATTR.password), local.clone(), core];
        for choices in [&routes[..], &credentials] {
            let mut chosen = choices.iter().filter(|(_, is_set)| *is_set).map(|(path, _)| path);
            if let (Some(first), Some(second)) = (chosen.next(), chosen.next()) {
                let error = Error::new(format!("`{first}` and `{second}` cannot be used together"));
                return cx.error(error.hint("Remove one of them.").at(second.clone()));
            }
        }

        if !local.1 && !config.get(Self::ATTR.use_local_config).is_unknown() {
            for (path, _) in [text(Self::ATTR.config_path), text(Self::ATTR.context)]
                .iter()
                .filter(|(_, set)| *set)
            {
                // Pointing at the argument would print it, and it may hold the file's content.
                cx.warn(Warning::new(format!("`{path}` is ignored without `use_local_config`")));
            }
        }
        let may_use_cluster = tunnels.iter().any(|(_, is_set)| *is_set)
            || matches!(config.get(Self::ATTR.core), Maybe::Known(true) | Maybe::Unknown)
            || config.get(Self::ATTR.port_forward).is_unknown()
            || config.get(Self::ATTR.port_forward_with_namespace).is_unknown();
        if !config.get(Self::ATTR.kubernetes).is_null() && !may_use_cluster {
            cx.warn(
                Warning::new("`kubernetes` is ignored without port forwarding or `core`")
                    .at(Self::ATTR.kubernetes),
            );
        }
    }
}
