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

/// `argocd_application.a`.
pub fn application(name: &str, metadata: &str, spec: &str, more: &str) -> String {
    let body = format!(r#"metadata {{ name = "{name}"; {metadata} }}; spec {{ {spec} }}; {more}"#);
    resource("argocd_application", "a", &body)
}

/// The `destination` and `source` that deploy the folder `path` of `repository` to the cluster
/// `local`, with `more` in the source.
pub fn deploying(repository: &str, path: &str, namespace: &str, more: &str) -> String {
    format!(
        r#"destination {{ name = "local"; namespace = "{namespace}" }}; source {{ repo_url = "{repository}"; path = "{path}"; {more} }}"#
    )
}

/// `argocd_application_set.s`, whose applications are called `NAME-STAGE` and have `spec`.
pub fn set(name: &str, metadata: &str, generators: &str, spec: &str) -> String {
    let template = format!(
        r#"template {{ metadata {{ name = "{name}-{{{{stage}}}}"; labels = {{ stage = "{{{{stage}}}}" }} }}; spec {{ {spec} }} }}"#
    );
    let body = format!(
        r#"metadata {{ name = "{name}"; {metadata} }}; spec {{ {generators}; {template} }}"#
    );
    resource("argocd_application_set", "s", &body)
}

/// A `list` generator with one element for each of `values`.
pub fn list(key: &str, values: &[&str]) -> String {
    let elements = Vec::from_iter(values.iter().map(|value| format!(r#"{{{key} = "{value}"}}"#)));
    format!("list {{ elements = [{}] }}", elements.join(", "))
}

/// `text` as an HCL string that [`block`] leaves alone.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("; ", ";\\u0020").replace("{ ", "{\\u0020")
}
