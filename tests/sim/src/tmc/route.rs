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
/// Changes a group.
pub const UPDATE_GROUP: &str = "PUT /v1alpha1/clustergroups/*";
/// Deletes a group.
pub const DELETE_GROUP: &str = "DELETE /v1alpha1/clustergroups/*";
/// Creates a Git repository.
pub const CREATE_GIT_REPOSITORY: &str = "POST /**/gitrepositories";
/// Reads a Git repository.
pub const GET_GIT_REPOSITORY: &str = "GET /**/gitrepositories/*";
/// Changes a Git repository.
pub const UPDATE_GIT_REPOSITORY: &str = "PUT /**/gitrepositories/*";
/// Deletes a Git repository.
pub const DELETE_GIT_REPOSITORY: &str = "DELETE /**/gitrepositories/*";
/// Creates a kustomization.
pub const CREATE_KUSTOMIZATION: &str = "POST /**/kustomizations";
/// Reads a kustomization.
pub const GET_KUSTOMIZATION: &str = "GET /**/kustomizations/*";
/// Changes a kustomization.
pub const UPDATE_KUSTOMIZATION: &str = "PUT /**/kustomizations/*";
/// Deletes a kustomization.
pub const DELETE_KUSTOMIZATION: &str = "DELETE /**/kustomizations/*";
/// Creates a credential.
pub const CREATE_CREDENTIAL: &str = "POST /**/sourcesecrets";
/// Reads a credential.
pub const GET_CREDENTIAL: &str = "GET /**/sourcesecrets/*";
/// Changes a credential.
pub const UPDATE_CREDENTIAL: &str = "PUT /**/sourcesecrets/*";
/// Deletes a credential.
pub const DELETE_CREDENTIAL: &str = "DELETE /**/sourcesecrets/*";
/// Creates a secret.
pub const CREATE_SECRET: &str = "POST /**/secrets";
/// Reads a secret.
pub const GET_SECRET: &str = "GET /**/secrets/*";
/// Changes a secret.
pub const UPDATE_SECRET: &str = "PUT /**/secrets/*";
/// Deletes a secret.
pub const DELETE_SECRET: &str = "DELETE /**/secrets/*";
/// Creates a secret's export.
pub const CREATE_EXPORT: &str = "POST /**/secretexports";
/// Reads a secret's export.
pub const GET_EXPORT: &str = "GET /**/secretexports/*";
/// Deletes a secret's export.
pub const DELETE_EXPORT: &str = "DELETE /**/secretexports/*";
