//! Patterns for faults, gates and the journal. They match under any root path.

/// Reads the server's version.
pub const VERSION: &str = "GET /**/api/version";
/// Signs in with a password.
pub const LOGIN: &str = "POST /**/api/v1/session";
/// Creates a project.
pub const CREATE_PROJECT: &str = "POST /**/api/v1/projects";
/// Reads a project.
pub const GET_PROJECT: &str = "GET /**/api/v1/projects/*";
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
