//! Kubernetes label selectors, which targets also use for annotations.

use std::iter::Peekable;

use interlock_goyaml::Node;

use crate::base::error::{Error, Result, fail};

pub(crate) struct LabelSelector<'a>(Vec<(&'a str, Test<'a>)>);

enum Test<'a> {
    Present,
    Absent,
    In(Vec<&'a str>),
    NotIn(Vec<&'a str>),
    Above(i64),
    Below(i64),
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

impl<'a> LabelSelector<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut tokens = tokens(text).into_iter().peekable();
        let mut tests = Vec::new();
        while tokens.peek().is_some() {
            let invalid = |e: Error| e.during(format_args!("invalid selector '{text}'"));
            if !tests.is_empty() && tokens.next() != Some(",") {
                return Err(invalid(Error::new("expected ',' between requirements")));
            }
            tests.push(requirement(&mut tokens).map_err(invalid)?);
        }
        Ok(Self(tests))
    }

    pub fn matches(&self, map: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = map.and_then(|map| map.get(key)).map(Node::text);
            let number = || value?.parse::<i64>().ok();
            match test {
                Test::Present => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => value.is_some_and(|value| values.contains(&value)),
                Test::NotIn(values) => value.is_none_or(|value| !values.contains(&value)),
                Test::Above(limit) => number().is_some_and(|number| number > *limit),
                Test::Below(limit) => number().is_some_and(|number| number < *limit),
            }
        })
    }
}

fn is_symbol(c: char) -> bool {
    matches!(c, '=' | '!' | '(' | ')' | ',' | '>' | '<')
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

fn is_word(token: &&str) -> bool {
    !token.starts_with(is_symbol)
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches(is_space));
    while !rest.is_empty() {
        let length = match rest.find(|c| is_symbol(c) || is_space(c)) {
            Some(0) if rest.starts_with("==") || rest.starts_with("!=") => 2,
            Some(length) => length.max(1),
            None => rest.len(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start_matches(is_space);
    }
    tokens
}

fn requirement<'a>(tokens: &mut Tokens<'a>) -> Result<(&'a str, Test<'a>)> {
    let negated = tokens.next_if_eq(&"!").is_some();
    let Some(key) = tokens.next_if(is_word) else { fail!("expected a key") };
    check_key(key)?;
    if negated {
        return Ok((key, Test::Absent));
    }
    let test = match tokens.next_if(|token| *token != ",") {
        None => Test::Present,
        Some("=" | "==") => Test::In(vec![value(tokens)?]),
        Some("!=") => Test::NotIn(vec![value(tokens)?]),
        Some("in") => Test::In(values(tokens)?),
        Some("notin") => Test::NotIn(values(tokens)?),
        Some(sign @ (">" | "<")) => match value(tokens)?.parse() {
            Ok(limit) if sign == ">" => Test::Above(limit),
            Ok(limit) => Test::Below(limit),
            Err(_) => fail!("'{sign}' needs a whole number"),
        },
        Some(other) => fail!("found '{other}', expected one of = == != in notin > <"),
    };
    Ok((key, test))
}

fn value<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str> {
    let value = tokens.next_if(is_word).unwrap_or_default();
    if !value.is_empty() && !is_name(value) {
        fail!("the value '{value}' must be at most 63 letters, digits and inner - _ .");
    }
    Ok(value)
}

fn values<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<&'a str>> {
    if tokens.next() != Some("(") {
        fail!("expected '('");
    }
    let mut values = Vec::new();
    loop {
        values.push(value(tokens)?);
        match tokens.next() {
            Some(",") => {}
            Some(")") => return Ok(values),
            _ => fail!("expected ',' or ')'"),
        }
    }
}

fn is_spelled(text: &str, outer: fn(char) -> bool, inner: &[char]) -> bool {
    text.starts_with(outer)
        && text.ends_with(outer)
        && text.chars().all(|c| outer(c) || inner.contains(&c))
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_spelled(text, |c| c.is_ascii_alphanumeric(), &['-', '_', '.'])
}

fn check_key(key: &str) -> Result<()> {
    let is_dns_label = |part| is_spelled(part, |c| matches!(c, 'a'..='z' | '0'..='9'), &['-']);
    let valid = match key.split_once('/') {
        Some((domain, name)) => {
            domain.len() <= 253 && domain.split('.').all(is_dns_label) && is_name(name)
        }
        None => is_name(key),
    };
    if !valid {
        fail!("'{key}' is not a valid label key");
    }
    Ok(())
}
