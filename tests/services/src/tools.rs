//! The outside programs that this workspace's tests run.

use interlock_test::tools::{TERRAFORM, TOFU, Tool};

/// The store of a [control plane](crate::kube).
pub static ETCD: Tool = Tool::new("etcd", &["--version"], (3, 4), "etcd=3.4.16");
/// The Kubernetes API server.
pub static KUBE_APISERVER: Tool = Tool::new("kube-apiserver", &["--version"], (1, 34), KUBE_SERVER);
/// The Kubernetes controllers.
pub static KUBE_CONTROLLER_MANAGER: Tool =
    Tool::new("kube-controller-manager", &["--version"], (1, 34), KUBE_SERVER);
/// The Kubernetes CLI.
pub static KUBECTL: Tool =
    Tool::new("kubectl", &["version", "--client"], (1, 33), "kubernetes-client=1.34.3");
/// The program whose bytes the [kustomize engine](crate::kustomize) must give.
pub static KUSTOMIZE: Tool =
    Tool::new("kustomize", &["version"], (5, 8), "kustomize=5.8.1").exactly("v5.8.1");
/// Helm, which kustomize and the engine both run for `helmCharts`.
pub static HELM: Tool = Tool::new("helm", &["version", "--short"], (3, 0), "kubernetes-helm=4.2.0");
/// The PostgreSQL server, with `initdb` and `psql` beside it. That `psql` is the oracle for
/// connection settings, and older ones read some of them differently.
pub static POSTGRES: Tool = Tool::new("postgres", &["--version"], (18, 0), "postgresql=18.6");
/// GnuPG, which signs releases.
pub static GPG: Tool = Tool::new("gpg", &["--version"], (2, 2), "gnupg=2.5.18");
/// The checker of GitHub Actions workflows.
pub static ACTIONLINT: Tool = Tool::new("actionlint", &["-version"], (1, 7), "actionlint=1.7.12");
/// The cache of a [real Argo CD](crate::argocd). Nothing else needs it, so it is not in [`ALL`].
pub static REDIS: Tool = Tool::new("redis-server", &["--version"], (6, 0), "redis-server=8.8.0");
/// The relay into the network namespace of a real Argo CD's controller. It is not in [`ALL`] either.
pub static SOCAT: Tool = Tool::new("socat", &["-V"], (1, 7), "socat=1.8.1.3");
/// Every program that the test suite needs. Kubernetes servers are made for Linux only.
pub static ALL: &[&Tool] = if cfg!(target_os = "linux") {
    &[
        &TERRAFORM,
        &TOFU,
        &ETCD,
        &KUBE_APISERVER,
        &KUBE_CONTROLLER_MANAGER,
        &KUBECTL,
        &KUSTOMIZE,
        &HELM,
        &POSTGRES,
        &GPG,
        &ACTIONLINT,
    ]
} else if cfg!(unix) {
    &[&TERRAFORM, &TOFU, &KUSTOMIZE, &HELM, &POSTGRES]
} else {
    &[&TERRAFORM, &TOFU, &KUSTOMIZE, &HELM]
};

const KUBE_SERVER: &str = "kubernetes-server=1.34.3";
