//! The kinds of object, and their names on the wire.

/// A kind of object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A management cluster.
    ManagementCluster,
    /// A ClusterClass.
    Class,
    /// A cluster group.
    Group,
    /// An attached cluster, which has only the generic view.
    Attached,
    /// A Tanzu Kubernetes cluster.
    Cluster,
    /// A node pool.
    Pool,
    /// Continuous delivery, enabled on a cluster or group.
    Delivery,
    /// A Flux Git repository.
    GitRepository,
    /// A Flux kustomization.
    Kustomization,
    /// A repository credential.
    Credential,
    /// A Kubernetes secret.
    Secret,
    /// The export of a secret.
    SecretExport,
    /// A workspace.
    Workspace,
    /// A namespace that TMC manages.
    Namespace,
    /// Helm, enabled on a cluster or group.
    Helm,
    /// A package repository.
    Repository,
    /// The access policy of a scope. See [`Tmc::grants`](super::Tmc::grants) for its name.
    Policy,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 17] = [
        Self::ManagementCluster,
        Self::Class,
        Self::Group,
        Self::Attached,
        Self::Cluster,
        Self::Pool,
        Self::Delivery,
        Self::GitRepository,
        Self::Kustomization,
        Self::Credential,
        Self::Secret,
        Self::SecretExport,
        Self::Workspace,
        Self::Namespace,
        Self::Helm,
        Self::Repository,
        Self::Policy,
    ];

    /// The member of a body that holds one such object.
    pub fn envelope(self) -> &'static str {
        match self {
            Self::ManagementCluster => "managementCluster",
            Self::Class => "clusterClass",
            Self::Group => "clusterGroup",
            Self::Attached => "cluster",
            Self::Cluster => "tanzuKubernetesCluster",
            Self::Pool => "nodepool",
            Self::Delivery => "continuousDelivery",
            Self::GitRepository => "gitRepository",
            Self::Kustomization => "kustomization",
            Self::Credential => "sourceSecret",
            Self::Secret => "secret",
            Self::SecretExport => "secretExport",
            Self::Workspace => "workspace",
            Self::Namespace => "namespace",
            Self::Helm => "helm",
            Self::Repository => "repository",
            Self::Policy => "policy",
        }
    }

    /// The member that holds a list of them.
    pub(super) fn plural(self) -> String {
        match self {
            Self::Class => "clusterClasses".to_owned(),
            _ => match self.envelope().strip_suffix('y') {
                Some(stem) => format!("{stem}ies"),
                None => format!("{}s", self.envelope()),
            },
        }
    }

    pub(super) fn uid_prefix(self) -> String {
        match self {
            Self::ManagementCluster => "mc".to_owned(),
            Self::Group => "cg".to_owned(),
            Self::Attached | Self::Cluster => "c".to_owned(),
            _ => self.envelope().to_lowercase(),
        }
    }

    pub(super) fn has_phases(self) -> bool {
        matches!(self, Self::Cluster | Self::Pool)
    }

    /// Whether it is only on or off for its owner, and so has no name.
    pub(super) fn is_feature(self) -> bool {
        matches!(self, Self::Delivery | Self::Helm)
    }

    pub(super) fn is_flux(self) -> bool {
        matches!(self, Self::GitRepository | Self::Kustomization | Self::Credential)
    }
}
