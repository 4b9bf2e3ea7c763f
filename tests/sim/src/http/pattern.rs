//! Picks requests by method and path.

use super::Request;

/// The route of every request.
pub const ANY: &str = "* /**";

/// A route without a method picks its path under any method.
pub fn matches(route: &str, request: &Request) -> bool {
    let (method, path) = route.split_once(' ').unwrap_or(("*", route));
    let [pattern, path] = [path, &request.path].map(|path| path.split('/').collect::<Vec<_>>());
    (method == "*" || method == request.method) && segments_match(&pattern, &path)
}

fn segments_match(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        ([], []) => true,
        (["**", rest @ ..], _) => (0..=path.len()).any(|skip| segments_match(rest, &path[skip..])),
        ([want, pattern @ ..], [got, path @ ..]) => {
            (*want == "*" || want == got) && segments_match(pattern, path)
        }
        _ => false,
    }
}
