//! Patterns for faults, gates and the journal.

/// Trades the API token for an access token.
pub const CLOUD_SIGN_IN: &str = "POST /csp/gateway/am/api/auth/api-tokens/authorize";
/// Trades the password for a code.
pub const AUTHORIZE: &str = "GET /provider/pinniped/oauth2/authorize";
/// Trades a code or a refresh token for tokens.
pub const TOKEN: &str = "POST /provider/pinniped/oauth2/token";
/// Any call but those of a sign-in.
pub const API: &str = "* /v1alpha1/**";
/// Reads a management cluster.
pub const GET_MANAGEMENT_CLUSTER: &str = "GET /v1alpha1/managementclusters/*";
/// Lists a provisioner's classes.
pub const LIST_CLASSES: &str = "GET /**/clusterclasses";
/// Reads the generic view of a cluster.
pub const GET_OVERVIEW: &str = "GET /v1alpha1/clusters/*";
/// Reads a kubeconfig.
pub const GET_KUBECONFIG: &str = "GET /v1alpha1/clusters/*/kubeconfig";
/// Lists a cluster's pools.
pub const LIST_POOLS: &str = "GET /**/nodepools";
/// Enables continuous delivery.
pub const ENABLE_DELIVERY: &str = "POST /**/continuousdelivery";
/// Creates a cluster.
pub const CREATE_CLUSTER: &str = "POST /**/tanzukubernetesclusters";
/// Reads a cluster.
pub const GET_CLUSTER: &str = "GET /**/tanzukubernetesclusters/*";
/// Changes a cluster.
pub const UPDATE_CLUSTER: &str = "PUT /**/tanzukubernetesclusters/*";
/// Deletes a cluster.
pub const DELETE_CLUSTER: &str = "DELETE /**/tanzukubernetesclusters/*";
/// Creates a pool.
pub const CREATE_POOL: &str = "POST /**/nodepools";
/// Reads a pool.
pub const GET_POOL: &str = "GET /**/nodepools/*";
/// Changes a pool.
pub const UPDATE_POOL: &str = "PUT /**/nodepools/*";
/// Deletes a pool.
pub const DELETE_POOL: &str = "DELETE /**/nodepools/*";
/// Creates a group.
pub const CREATE_GROUP: &str = "POST /v1alpha1/clustergroups";
/// Reads a group.
pub const GET_GROUP: &str = "GET /v1alpha1/clustergroups/*";
/// Deletes a group.
pub const DELETE_GROUP: &str = "DELETE /v1alpha1/clustergroups/*";
/// Creates a secret.
pub const CREATE_SECRET: &str = "POST /**/secrets";
/// Lists the generic views of a provisioner's clusters.
pub const LIST_OVERVIEWS: &str = "GET /v1alpha1/clusters";
/// Deletes a workspace.
pub const DELETE_WORKSPACE: &str = "DELETE /v1alpha1/workspaces/*";
/// Creates a namespace.
pub const CREATE_NAMESPACE: &str = "POST /v1alpha1/clusters/*/namespaces";
/// Reads a namespace.
pub const GET_NAMESPACE: &str = "GET /v1alpha1/clusters/*/namespaces/*";
/// Reads the access policies of a workspace.
pub const GET_WORKSPACE_POLICY: &str = "GET /v1alpha1/workspaces:iam/*";
/// Changes the access policy of any scope.
pub const PATCH_POLICY: &str = "PATCH /v1alpha1/**";
/// Enables Helm.
pub const ENABLE_HELM: &str = "POST /**/fluxcd/helm";
/// Asks whether Helm is enabled.
pub const LIST_HELM: &str = "GET /**/fluxcd/helm";
/// Asks for a cluster's package namespace.
pub const GET_PACKAGES: &str = "GET /v1alpha1/clusters/*/tanzupackage";
/// Disables or enables a package repository.
pub const SET_AVAILABILITY: &str = "POST /**/repositories:setavailability/*";
