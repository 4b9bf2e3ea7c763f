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
