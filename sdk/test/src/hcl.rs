//! Configurations, written short.

/// A block. HCL wants a line for each argument and inner block; `arguments` parts them with
/// semicolons instead.
pub fn block(header: &str, arguments: &str) -> String {
    let body = arguments.replace("; ", "\n").replace("{ ", "{\n").replace(" }", "\n}");
    format!("{header} {{\n{body}\n}}\n")
}

/// A `resource` [`block`].
pub fn resource(kind: &str, label: &str, arguments: &str) -> String {
    block(&format!("resource \"{kind}\" \"{label}\""), arguments)
}

/// A `data` [`block`].
pub fn data(kind: &str, label: &str, arguments: &str) -> String {
    block(&format!("data \"{kind}\" \"{label}\""), arguments)
}
