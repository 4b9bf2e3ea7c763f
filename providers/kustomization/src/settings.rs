//! The `provider "kustomization"` block.

use interlock::{Cx, Error, Maybe, Model, Result, Secret};
use interlock_kube::{Cluster, Connection, Exec, Pod, Source};

use crate::id::Format;

/// Builds kustomizations without the `kustomize` program, and applies their objects to a cluster.
/// The data sources need no cluster. For resources, give one of `kubeconfig_path`,
/// `kubeconfig_raw`, `kubeconfig_incluster` and `host`; `KUBECONFIG` and `~/.kube/config` are never
/// read.
#[derive(Model)]
pub struct Settings {
    /// A kubeconfig file; a leading `~` is the home folder.
    #[tf(env = "KUBECONFIG_PATH", env_unless = ["kubeconfig_raw", "kubeconfig_incluster", "host"])]
    kubeconfig_path: Maybe<String>,
    /// The text of a kubeconfig.
    kubeconfig_raw: Maybe<Secret>,
    /// Use the service account of the pod that the CLI runs in, with its own cluster and CA. It
    /// cannot be combined with `host`, `context` or the arguments for trust.
    kubeconfig_incluster: Maybe<bool>,
    /// The kubeconfig's context, if not its current one.
    #[tf(env = "KUBECONFIG_CONTEXT", env_unless = ["kubeconfig_incluster"])]
    context: Maybe<String>,
    /// The API server's address. Like the arguments for trust and credentials, it overrides a
    /// kubeconfig or does without one.
    host: Maybe<String>,
    /// The certificates to trust, as PEM.
    cluster_ca_certificate: Maybe<String>,
    /// The name that the server's certificate must have, if not the host's.
    tls_server_name: Maybe<String>,
    /// Accept any server certificate.
    insecure: Maybe<bool>,
    /// A bearer token.
    token: Maybe<Secret>,
    /// The user for basic authentication.
    username: Maybe<String>,
    /// Its password.
    password: Maybe<Secret>,
    /// A client certificate, as PEM.
    client_certificate: Maybe<String>,
    /// Its key, as PEM.
    client_key: Maybe<Secret>,
    /// A program that gives credentials. It runs again when they expire or are rejected.
    #[tf(block)]
    exec: Option<Exec>,
    /// Compress a last-applied annotation that would be too large. The default is true.
    gzip_last_applied_config: Maybe<bool>,
    /// Write object ids as `apps_v1_Deployment|shop|web`, as kbst/kustomization did up to v0.6,
    /// instead of `apps/Deployment/shop/web`. Ids are `for_each` keys, so changing this moves every
    /// resource that is made from them.
    legacy_id_format: Option<bool>,
}

/// What the settings say about the cluster.
pub(crate) enum Access {
    Ready(Box<Cluster>),
    /// Some setting is not known until apply.
    Unknown,
    /// The cluster's argument is empty, as outputs are before the cluster exists.
    Blank,
    Missing,
}

impl Access {
    /// Whether the cluster is yet to be made, so that a plan must do without it.
    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Unknown | Self::Blank)
    }

    pub fn cluster(&self) -> Result<&Cluster> {
        let hint = "Set `kubeconfig_path` (or KUBECONFIG_PATH), `kubeconfig_raw`, \
                    `kubeconfig_incluster` or `host`. The provider never guesses a cluster.";
        match self {
            Self::Ready(cluster) => Ok(cluster),
            Self::Unknown => Err(Error::new("The provider's cluster is not known until apply")
                .hint("Apply what it depends on first, with -target.")),
            Self::Blank => Err(Error::new("The provider's cluster argument is empty").hint(hint)),
            Self::Missing => Err(Error::new("The provider has no cluster").hint(hint)),
        }
    }
}

impl Settings {
    pub(crate) fn id_format(&self) -> Format {
        if self.legacy_id_format == Some(true) { Format::Legacy } else { Format::Current }
    }

    pub(crate) fn gzip(&self) -> bool {
        self.gzip_last_applied_config != Maybe::Known(false)
    }

    pub(crate) fn access(mut self, cx: &Cx) -> Result<Access> {
        let names_cluster = !(self.kubeconfig_raw.is_null() && self.host.is_null())
            || self.kubeconfig_incluster == Maybe::Known(true);
        // Even an empty argument must not lead to the variable's cluster: see `Access::Blank`.
        if names_cluster && cx.variable_behind(Self::ATTR.kubeconfig_path).is_some() {
            self.kubeconfig_path = Maybe::Null;
        }
        if self.has_unknown() {
            return Ok(Access::Unknown);
        }
        let is_written = names_cluster || !self.kubeconfig_path.is_null();
        let mut sources = [
            self.kubeconfig_incluster
                .known()
                .filter(|on| *on)
                .map(|_| Source::InCluster(Pod::current())),
            self.kubeconfig_raw
                .known()
                .filter(|raw| !raw.expose().trim().is_empty())
                .map(Source::Text),
            self.kubeconfig_path.known().filter(|path| !path.is_empty()).map(Source::File),
        ]
        .into_iter()
        .flatten();
        let source = sources.next();
        let host = self.host.known().filter(|host| !host.is_empty());
        if sources.next().is_some() {
            return Err(Error::new(
                "Give only one of `kubeconfig_path`, `kubeconfig_raw` and `kubeconfig_incluster`",
            ));
        }
        if source.is_none() && host.is_none() {
            return Ok(if is_written { Access::Blank } else { Access::Missing });
        }
        Ok(Access::Ready(Box::new(Cluster::new(Connection {
            context: if source.is_some() { self.context.known() } else { None },
            source: source.unwrap_or_default(),
            host,
            tls_server_name: self.tls_server_name.known(),
            cluster_ca_certificate: self.cluster_ca_certificate.known(),
            insecure: self.insecure.known(),
            token: self.token.known(),
            username: self.username.known(),
            password: self.password.known(),
            client_certificate: self.client_certificate.known(),
            client_key: self.client_key.known(),
            exec: self.exec,
            ..Connection::default()
        }))))
    }

    fn has_unknown(&self) -> bool {
        let texts = [
            &self.kubeconfig_path,
            &self.context,
            &self.host,
            &self.cluster_ca_certificate,
            &self.tls_server_name,
            &self.username,
            &self.client_certificate,
        ];
        let secrets = [&self.kubeconfig_raw, &self.token, &self.password, &self.client_key];
        texts.into_iter().any(Maybe::is_unknown)
            || secrets.into_iter().any(Maybe::is_unknown)
            || [&self.kubeconfig_incluster, &self.insecure].into_iter().any(Maybe::is_unknown)
            || self.exec.as_ref().is_some_and(Exec::is_unknown)
    }
}
