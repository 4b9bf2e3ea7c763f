//! Patterns for faults, gates and the journal. They match under any root path.

/// Reads the server's version.
pub const VERSION: &str = "GET /**/api/version";
/// Signs in with a password.
pub const LOGIN: &str = "POST /**/api/v1/session";
/// Creates a project.
pub const CREATE_PROJECT: &str = "POST /**/api/v1/projects";
/// Reads a project.
pub const GET_PROJECT: &str = "GET /**/api/v1/projects/*";
/// Reads a project from the cache.
pub const GET_CACHED_PROJECT: &str = "GET /**/api/v1/projects/*/detailed";
/// Replaces a project.
pub const UPDATE_PROJECT: &str = "PUT /**/api/v1/projects/*";
/// Deletes a project.
pub const DELETE_PROJECT: &str = "DELETE /**/api/v1/projects/*";
/// Mints a project token.
pub const CREATE_TOKEN: &str = "POST /**/api/v1/projects/*/roles/*/token";
/// Revokes a project token.
pub const DELETE_TOKEN: &str = "DELETE /**/api/v1/projects/*/roles/*/token/*";
/// Mints an account token.
pub const CREATE_ACCOUNT_TOKEN: &str = "POST /**/api/v1/account/*/token";
/// Revokes an account token.
pub const DELETE_ACCOUNT_TOKEN: &str = "DELETE /**/api/v1/account/*/token/*";
/// Reads the server's settings.
pub const SETTINGS: &str = "GET /**/api/v1/settings";
/// Lists applications.
pub const LIST_APPLICATIONS: &str = "GET /**/api/v1/applications";
/// Streams changes to applications.
pub const WATCH_APPLICATIONS: &str = "GET /**/api/v1/stream/applications";
/// Creates an application.
pub const CREATE_APPLICATION: &str = "POST /**/api/v1/applications";
/// Reads an application.
pub const GET_APPLICATION: &str = "GET /**/api/v1/applications/*";
/// Replaces an application.
pub const UPDATE_APPLICATION: &str = "PUT /**/api/v1/applications/*";
/// Patches an application.
pub const PATCH_APPLICATION: &str = "PATCH /**/api/v1/applications/*";
/// Deletes an application.
pub const DELETE_APPLICATION: &str = "DELETE /**/api/v1/applications/*";
/// Queues a sync.
pub const SYNC_APPLICATION: &str = "POST /**/api/v1/applications/*/sync";
/// Lists application sets.
pub const LIST_SETS: &str = "GET /**/api/v1/applicationsets";
/// Creates or upserts an application set.
pub const CREATE_SET: &str = "POST /**/api/v1/applicationsets";
/// Previews a set's applications.
pub const GENERATE: &str = "POST /**/api/v1/applicationsets/generate";
/// Reads an application set.
pub const GET_SET: &str = "GET /**/api/v1/applicationsets/*";
/// Deletes an application set.
pub const DELETE_SET: &str = "DELETE /**/api/v1/applicationsets/*";
/// Lists clusters.
pub const LIST_CLUSTERS: &str = "GET /**/api/v1/clusters";
/// Registers a cluster.
pub const CREATE_CLUSTER: &str = "POST /**/api/v1/clusters";
/// Reads a cluster.
pub const GET_CLUSTER: &str = "GET /**/api/v1/clusters/*";
/// Changes a cluster.
pub const UPDATE_CLUSTER: &str = "PUT /**/api/v1/clusters/*";
/// Removes a cluster.
pub const DELETE_CLUSTER: &str = "DELETE /**/api/v1/clusters/*";
/// Lists repositories.
pub const LIST_REPOSITORIES: &str = "GET /**/api/v1/repositories";
/// Registers a repository.
pub const CREATE_REPOSITORY: &str = "POST /**/api/v1/repositories";
/// Reads a repository.
pub const GET_REPOSITORY: &str = "GET /**/api/v1/repositories/*";
/// Replaces a repository.
pub const UPDATE_REPOSITORY: &str = "PUT /**/api/v1/repositories/*";
/// Removes a repository.
pub const DELETE_REPOSITORY: &str = "DELETE /**/api/v1/repositories/*";
/// Lists repository credentials.
pub const LIST_CREDENTIALS: &str = "GET /**/api/v1/repocreds";
/// Creates or upserts repository credentials.
pub const CREATE_CREDENTIALS: &str = "POST /**/api/v1/repocreds";
/// Deletes repository credentials.
pub const DELETE_CREDENTIALS: &str = "DELETE /**/api/v1/repocreds/*";
/// Lists host keys and certificates.
pub const LIST_CERTIFICATES: &str = "GET /**/api/v1/certificates";
/// Adds host keys and certificates.
pub const CREATE_CERTIFICATES: &str = "POST /**/api/v1/certificates";
/// Removes host keys and certificates.
pub const DELETE_CERTIFICATES: &str = "DELETE /**/api/v1/certificates";
/// Lists GPG keys.
pub const LIST_GPG_KEYS: &str = "GET /**/api/v1/gpgkeys";
/// Adds GPG keys.
pub const CREATE_GPG_KEY: &str = "POST /**/api/v1/gpgkeys";
/// Reads a GPG key.
pub const GET_GPG_KEY: &str = "GET /**/api/v1/gpgkeys/*";
/// Removes a GPG key.
pub const DELETE_GPG_KEY: &str = "DELETE /**/api/v1/gpgkeys";
