//! Kustomize's spelling of a directory in a git repository.

use std::time::Duration;

use crate::base::text::go_bool;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(27);

/// A base such as `https://host/org/repo//dir?ref=v1`. Not `Debug`: it may hold a password.
#[derive(Clone)]
pub(crate) struct GitUrl {
    /// As it was written.
    pub raw: String,
    /// What git is given to fetch.
    pub repository: String,
    /// The path inside the repository.
    pub directory: String,
    /// The branch, tag or commit; empty for the default branch.
    pub reference: String,
    pub(super) submodules: bool,
    /// The limit on each git command.
    pub(super) timeout: Duration,
}

impl GitUrl {
    /// `None` for anything that kustomize takes for a local path.
    pub(crate) fn parse(raw: &str) -> Option<Self> {
        let (address, query) = raw.split_once('?').unwrap_or((raw, ""));
        let (host, path) = split_host(address)?;
        let (repository, directory) = split_repository(path, host == "file://")?;
        let directory = directory.strip_prefix('/').unwrap_or(directory);
        if repository.is_empty() || climbs_out(directory) {
            return None;
        }
        // One bad pair voids the whole query.
        let pairs = parse_query(query).unwrap_or_default();
        let value = |key: &str| {
            let first = pairs.iter().find(|(name, _)| name == key);
            first.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
        };
        Some(Self {
            raw: raw.to_owned(),
            repository: host + repository,
            directory: directory.to_owned(),
            reference: value("ref").or(value("version")).unwrap_or_default().to_owned(),
            submodules: value("submodules").and_then(go_bool).unwrap_or(true),
            timeout: value("timeout").and_then(parse_timeout).unwrap_or(DEFAULT_TIMEOUT),
        })
    }
}

pub(super) fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The scheme, user and host, up to and with the separator; and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let address = strip_any_case(address, "git::").unwrap_or(address);
    let (scheme, rest) = ["https://", "http://", "ssh://", "file://"]
        .into_iter()
        .find_map(|scheme| Some((scheme, strip_any_case(address, scheme)?)))
        .unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let (user, rest) = rest.split_at(login_length(rest));
    let github = strip_any_case(rest, "github.com").is_some_and(|r| r.starts_with(['/', ':']));
    if scheme.is_empty() && user.is_empty() && !github {
        return None;
    }
    // Without a scheme, `host:path` is allowed as in scp.
    let colon = rest.find(':').filter(|_| scheme.is_empty());
    let separator = match (rest.find('/'), colon) {
        (Some(slash), Some(colon)) if colon > 0 => slash.min(colon),
        (slash, colon) => slash.or(colon)?,
    };
    let (host, path) = rest.split_at(separator + 1);
    // GitHub's ssh knows only these logins. Any other is a token, which kustomize would send there.
    let is_ssh_login = user.is_empty() || user == "git@" || user.starts_with("org-");
    let host = match github {
        true if scheme.starts_with("http") && !is_ssh_login => format!("https://{user}github.com/"),
        true if scheme == "ssh://" || !user.is_empty() => format!("{user}github.com:"),
        true => "https://github.com/".to_owned(),
        false => format!("{scheme}{user}{host}"),
    };
    Some((host, path))
}

/// The length of a leading `name@`, or 0.
fn login_length(text: &str) -> usize {
    let name =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-').count();
    let named = text.starts_with(|first: char| first.is_ascii_alphabetic());
    if named && text.as_bytes().get(name) == Some(&b'@') { name + 1 } else { 0 }
}

/// Where the repository ends: one segment after `_git/`, at `//`, after `.git`, or else after
/// `org/repo`.
fn split_repository(path: &str, on_disk: bool) -> Option<(&str, &str)> {
    let after_segment = |start: usize| match path.get(start..)?.find('/') {
        Some(length) => Some((path.get(..start + length)?, path.get(start + length + 1..)?)),
        None => Some((path, "")),
    };
    if let Some(marker) = path.find("_git/") {
        after_segment(marker + "_git/".len())
    } else if let Some(parts) = path.split_once("//") {
        Some(parts)
    } else if let Some(suffix) = path.find(".git") {
        path.split_at_checked(suffix + ".git".len())
    } else if on_disk {
        Some((path, ""))
    } else {
        after_segment(path.find('/')? + 1)
    }
}

fn climbs_out(directory: &str) -> bool {
    let depth = directory.split('/').try_fold(0_usize, |depth, segment| match segment {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    });
    depth.is_none()
}

fn parse_query(query: &str) -> Option<Vec<(String, String)>> {
    let decode = |text: &str| {
        let escaped = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= 2;
        let valid = !text.contains(';') && text.split('%').skip(1).all(escaped);
        let spaced = text.replace('+', " ");
        valid.then(|| percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy().into())
    };
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(key, value)| Some((decode(key)?, decode(value)?))).collect()
}

/// Whole seconds, or a Go duration such as `1m30s`; it must be positive.
fn parse_timeout(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    let mut seconds = 0.0;
    if let Ok(whole) = rest.parse::<u32>() {
        (seconds, rest) = (whole.into(), "");
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * scale;
        rest = tail;
    }
    Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_query_sets_the_timeout_and_submodules() {
        for (query, milliseconds, submodules) in [
            ("", 27_000, true),
            ("timeout=90&submodules=false", 90_000, false),
            ("timeout=1m30.5s&submodules=0", 90_500, false),
            ("timeout=250ms&timeout=9", 250, true),
            ("timeout=0&submodules=no", 27_000, true),
            ("timeout=-5", 27_000, true),
            ("timeout=1.5", 27_000, true),
            ("timeout=5&submodules=false&x=%zz", 27_000, true),
        ] {
            let url = GitUrl::parse(&format!("file:///repo?{query}")).unwrap();
            assert_eq!((url.timeout.as_millis(), url.submodules), (milliseconds, submodules));
        }
    }

    #[test]
    fn a_token_for_github_is_no_ssh_login() {
        let repository = |url| GitUrl::parse(url).unwrap().repository;
        assert_eq!(repository("https://ab12@github.com/o/r"), "https://ab12@github.com/o/r");
        assert_eq!(repository("https://git@github.com/o/r"), "git@github.com:o/r");
    }

    #[test]
    fn no_text_panics_or_leaves_the_repository() {
        let pieces = [
            "https://",
            "ssh://",
            "file://",
            "git::",
            "git@",
            "github.com",
            "/",
            "//",
            ":",
            "..",
            ".git",
            "_git/",
            "?",
            "ref=",
            "timeout=",
            "&",
            "%",
            "%2F",
            "é",
            "µs",
            "1",
            ".",
            "a",
            "@",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        let mut parsed = 0;
        for _ in 0..50_000 {
            let length = random.usize(..10);
            let text: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
            crate::external::redact(&text);
            if let Some(url) = GitUrl::parse(&text) {
                parsed += 1;
                assert!(!url.directory.starts_with("../") && url.directory != "..", "{text}");
                assert!(url.repository.starts_with(|c: char| c.is_ascii_alphabetic()), "{text}");
            }
        }
        assert!(parsed > 1000, "only {parsed} were URLs");
    }
}
