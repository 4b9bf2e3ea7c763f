//! Keeps the credentials in URLs out of messages.

use std::borrow::Cow;

pub(crate) const HIDDEN: &str = "***";

/// The query parameters that are kustomize's own. Any other may be a token or a signature.
const PUBLIC: [&str; 4] = ["ref", "version", "timeout", "submodules"];

/// `url` without its user, password and foreign query values. A path comes back unchanged.
pub(crate) fn redact(url: &str) -> Cow<'_, str> {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let mut shown = format!("{scheme}://");
    let rest = match split_user(rest) {
        // An ssh login such as `git@` is no secret; in http, a lone user is often a token.
        Some((user, _)) if scheme.eq_ignore_ascii_case("ssh") && !user.contains(':') => rest,
        Some((_, rest)) => {
            shown.extend([HIDDEN, "@"]);
            rest
        }
        None => rest,
    };
    let Some((place, query)) = rest.split_once('?') else { return (shown + rest).into() };
    shown.push_str(place);
    for (index, pair) in query.split('&').enumerate() {
        shown.push(if index == 0 { '?' } else { '&' });
        match pair.split_once('=') {
            Some((key, _)) if PUBLIC.contains(&key) => shown.push_str(pair),
            Some((key, _)) => shown.extend([key, "=", HIDDEN]),
            None if pair.is_empty() => {}
            None => shown.push_str(HIDDEN),
        }
    }
    shown.into()
}

/// Cuts what follows the scheme at the `@` before the host.
fn split_user(rest: &str) -> Option<(&str, &str)> {
    let authority = rest.split(['/', '?', '#']).next()?;
    if let Some((user, _)) = authority.rsplit_once('@') {
        return Some((user, rest.get(user.len() + 1..)?));
    }
    // What looks like a bad port is a password with an unescaped `/`, `?` or `#` in it.
    let (_, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']'))?;
    if port.parse::<u16>().is_ok() { None } else { rest.rsplit_once('@') }
}

/// What a program said, with every URL in it redacted.
pub(super) fn redact_text(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for word in text.split_inclusive(char::is_whitespace) {
        let url = word.trim_end_matches(|c: char| c.is_whitespace() || "'\":,.)".contains(c));
        shown.extend([&*redact(url), word.split_at(url.len()).1]);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_hidden_and_the_rest_is_kept() {
        for (url, shown) in [
            ("../base?x=1", "../base?x=1"),
            ("git@host:org/repo", "git@host:org/repo"),
            ("ssh://git@host/org/repo", "ssh://git@host/org/repo"),
            ("ssh://git:pw@host/org/repo", "ssh://***@host/org/repo"),
            ("https://token@host/a", "https://***@host/a"),
            ("https://me:p@w@host/a@b", "https://***@host/a@b"),
            ("https://me:p/w?x@host/a", "https://***@host/a"),
            ("https://host:8443/a@b", "https://host:8443/a@b"),
            ("https://[::1]/a@b", "https://[::1]/a@b"),
            ("https://host/a?ref=v1&sig=abc&abc", "https://host/a?ref=v1&sig=***&***"),
        ] {
            assert_eq!(redact(url), shown);
        }
        assert_eq!(
            redact_text("fatal: no 'https://me:pw@host/a?t=1': 403\n"),
            "fatal: no 'https://***@host/a?t=***': 403\n"
        );
    }
}
