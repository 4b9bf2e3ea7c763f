//! Configurations, written short.

pub use interlock_test::hcl::{block, resource};

/// `argocd_project.p`.
pub fn project(name: &str, spec: &str) -> String {
    project_with(name, "", spec)
}

/// `argocd_project.p`, with more in its `metadata`.
pub fn project_with(name: &str, metadata: &str, spec: &str) -> String {
    let body = format!(r#"metadata {{ name = "{name}"; {metadata} }}; spec {{ {spec} }}"#);
    resource("argocd_project", "p", &body)
}

/// A `role` block without rights for each name.
pub fn roles(names: &[&str]) -> String {
    names.iter().map(|name| format!(r#"role {{ name = "{name}"; policies = [] }}; "#)).collect()
}

/// A token of the role `ci` in a project that is managed elsewhere.
pub fn token(label: &str, project: &str, more: &str) -> String {
    let arguments = format!(r#"project = "{project}"; role = "ci"; {more}"#);
    resource("argocd_project_token", label, &arguments)
}

/// A token of `role` in `argocd_project.p`, labelled as the role.
pub fn role_token(role: &str) -> String {
    let arguments = format!(r#"project = argocd_project.p.id; role = "{role}""#);
    resource("argocd_project_token", role, &arguments)
}

pub fn account_token(label: &str, arguments: &str) -> String {
    resource("argocd_account_token", label, arguments)
}

/// `ephemeral.argocd_project_token.run`, for the role `ci`.
pub fn ephemeral_token(project: &str, more: &str) -> String {
    let arguments = format!(r#"project = "{project}"; role = "ci"; {more}"#);
    block(r#"ephemeral "argocd_project_token" "run""#, &arguments)
}
