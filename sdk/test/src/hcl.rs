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

/// A `list` [`block`] labelled `all`, with `filter` in its `config`. The provider's name is what
/// precedes the first underscore of `kind`.
pub fn list(kind: &str, filter: &str) -> String {
    let provider = kind.split('_').next().unwrap_or(kind);
    let header = format!("list \"{kind}\" \"all\"");
    block(&header, &format!("provider = {provider}; config {{ {filter} }}"))
}

/// An `action` [`block`] with `arguments` in its `config`.
pub fn action(kind: &str, label: &str, arguments: &str) -> String {
    block(&format!("action \"{kind}\" \"{label}\""), &format!("config {{ {arguments} }}"))
}
