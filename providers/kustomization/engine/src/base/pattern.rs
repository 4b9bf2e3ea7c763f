//! Go's regular expressions, as selectors and image names use them.

use regex_lite::{Regex, RegexBuilder};

use crate::base::error::{Result, fail};

const MAX_COMPILED_BYTES: usize = 10 << 20;

/// A pattern that must match a whole text.
pub(crate) enum Pattern<'a> {
    Any,
    Literal(&'a str),
    /// Nothing special but `.`, as in most names.
    Dotted(&'a str),
    Regex(Regex),
}

impl<'a> Pattern<'a> {
    /// An empty pattern matches anything.
    pub fn new(pattern: &'a str) -> Result<Self> {
        Ok(match pattern {
            "" => Self::Any,
            _ if !is_dotted(pattern) => Self::Regex(compile(&format!("^(?:{pattern})$"), pattern)?),
            _ if pattern.contains('.') => Self::Dotted(pattern),
            _ => Self::Literal(pattern),
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Literal(literal) => *literal == text,
            Self::Dotted(pattern) => strip_dotted(pattern, text) == Some(""),
            Self::Regex(regex) => regex.is_match(text),
        }
    }

    pub fn literal(&self) -> Option<&'a str> {
        if let Self::Literal(literal) = self { Some(literal) } else { None }
    }
}

pub(crate) fn is_dotted(pattern: &str) -> bool {
    !pattern.bytes().any(|byte| br"\+*?()|[]{}^$".contains(&byte))
}

/// What follows the start of `text` that `pattern` matches.
pub(crate) fn strip_dotted<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let mut rest = text.chars();
    let fits = |wanted| rest.next().is_some_and(|c| c == wanted || (wanted == '.' && c != '\n'));
    pattern.chars().all(fits).then_some(rest.as_str())
}

/// Compiles `pattern`, which holds the user's `written`.
pub(crate) fn compile(pattern: &str, written: &str) -> Result<Regex> {
    match RegexBuilder::new(&translate(pattern)).size_limit(MAX_COMPILED_BYTES).build() {
        Ok(regex) => Ok(regex),
        Err(error) => fail!("error parsing regexp '{written}': {error}"),
    }
}

/// Escapes what is literal to Go but special to Rust.
fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len() + 8);
    let (mut rest, mut in_class) = (pattern, false);
    while let Some(c) = rest.chars().next() {
        let mut taken = c.len_utf8();
        match c {
            '\\' if rest.starts_with(r"\Q") => {
                let (quoted, after) = rest[2..].split_once(r"\E").unwrap_or((&rest[2..], ""));
                out.push_str(&regex_lite::escape(quoted));
                rest = after;
                continue;
            }
            '\\' if rest.starts_with(r"\<") || rest.starts_with(r"\>") => {
                out.push_str(&rest[1..2]);
                rest = &rest[2..];
                continue;
            }
            '\\' if rest.starts_with(r"\x{") => taken = rest.find('}').map_or(2, |end| end + 1),
            '\\' => taken += rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' if !in_class => {
                in_class = true;
                taken += usize::from(rest.starts_with("[^"));
                taken += usize::from(rest[taken..].starts_with(']'));
            }
            '[' if rest.starts_with("[:") && rest.contains(":]") => {
                taken = rest.find(":]").map_or(1, |end| end + 2);
            }
            '[' | '&' | '~' if in_class => out.push('\\'),
            '-' if in_class && out.ends_with('-') => out.push('\\'),
            ']' => in_class = false,
            '{' if !in_class => match repetition(rest) {
                Some(length) => taken = length,
                None => out.push('\\'),
            },
            '}' => out.push('\\'),
            _ => {}
        }
        out.push_str(&rest[..taken]);
        rest = &rest[taken..];
    }
    out
}

/// The length of the `{n}`, `{n,}` or `{n,m}` that `text` starts with.
fn repetition(text: &str) -> Option<usize> {
    let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    (!least.is_empty() && is_digits(least) && is_digits(most)).then_some(inside.len() + 2)
}
