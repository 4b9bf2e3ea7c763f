//! The two forms of a connection string: a URL, and `key=value` pairs.
//!
//! libpq's URLs are not those of the `url` crate: they list several hosts, a host may be a folder
//! or missing, and `#`, `?` and `+` are ordinary characters in a password.

use interlock::{Error, Result, text};
use percent_encoding::percent_decode_str;

use super::keywords;

const FORM: &str = "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, \
    with special characters percent-encoded, or as host=HOST dbname=DATABASE user=USER \
    password='PASSWORD'. In a URL, replace(urlencode(x), \"+\", \"%20\") encodes x.";

/// Keywords with their values. Of two with one keyword, the later counts.
pub type Pairs = Vec<(&'static str, String)>;

pub fn parse(string: &str) -> Result<Pairs> {
    let string = text::trim(string);
    if string.is_empty() {
        return Err(invalid("is empty"));
    }
    let is_scheme = |name: &str| {
        name.eq_ignore_ascii_case("postgres") || name.eq_ignore_ascii_case("postgresql")
    };
    let pairs = match string.split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) => parse_url(rest)?,
        Some((scheme, _)) if !scheme.contains('=') => {
            return Err(invalid("does not start with postgres://"));
        }
        _ => parse_pairs(string)?,
    };
    if pairs.iter().any(|(_, value)| value.contains('\0')) {
        return Err(invalid("holds a NUL character"));
    }
    Ok(pairs)
}

fn invalid(why: &str) -> Error {
    Error::new(format!("The PostgreSQL connection string {why}")).hint(FORM)
}

fn parse_url(url: &str) -> Result<Pairs> {
    let authority = url.split('/').next().unwrap_or_default();
    let (credentials, rest) = match url.split_once('@') {
        Some(parts) if authority.contains('@') => parts,
        _ => ("", url),
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    // libpq would take part of a password for the user, host or database, which messages show.
    if place.contains('@') || user.contains('?') {
        return Err(invalid("has an @, / or ? that must be percent-encoded"));
    }
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let servers = servers.split(',').map(split_server).collect::<Result<Vec<_>>>()?;
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.into_iter().unzip();

    let mut pairs = Pairs::new();
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts.join(",")),
        ("port", &ports.join(",")),
        ("dbname", database),
    ];
    for (keyword, part) in parts.into_iter().filter(|(_, part)| !part.is_empty()) {
        pairs.push((keyword, decode(keyword, part)?));
    }
    pairs.extend(parse_query(query)?);
    Ok(pairs)
}

fn parse_query(query: &str) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(invalid("has a parameter without a value"));
        };
        let key = decode("", key)?;
        let value = decode(&key, value)?;
        if key == "ssl" && value == "true" {
            pairs.push(("sslmode", "require".into()));
        } else if keywords::find(&key).is_none() && pair.contains('@') {
            // It may be the end of a password.
            return Err(invalid("has an @, / or ? that must be percent-encoded"));
        } else {
            push(&mut pairs, &key, value)?;
        }
    }
    Ok(pairs)
}

/// The host and the port, either of which may be empty.
fn split_server(server: &str) -> Result<(&str, &str)> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Ok(server.split_once(':').unwrap_or((server, "")));
    };
    match bracketed.split_once(']') {
        Some((host, "")) if !host.is_empty() => Ok((host, "")),
        Some((host, port)) if !host.is_empty() && port.starts_with(':') => Ok((host, &port[1..])),
        _ => Err(invalid("has an IPv6 address that is not written as [ADDRESS]:PORT")),
    }
}

fn decode(keyword: &str, part: &str) -> Result<String> {
    let part = if keyword == "password" { part } else { part.trim_matches(' ') };
    let starts_with_byte = |rest: &str| {
        rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    if !part.split('%').skip(1).all(starts_with_byte) {
        return Err(invalid("has a % that must be written as %25"));
    }
    let decoded = percent_decode_str(part).decode_utf8();
    Ok(decoded.map_err(|_| invalid("is not UTF-8 once it is decoded"))?.into_owned())
}

fn parse_pairs(mut rest: &str) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    while !rest.is_empty() {
        let pair = rest.split_once('=').map(|(key, after)| (key.trim_ascii_end(), after));
        let Some((key, after)) = pair.filter(|(key, _)| !key.contains(char::is_whitespace)) else {
            return Err(invalid("is neither a URL nor a list of key=value parameters"));
        };
        let (value, after) = take_value(after.trim_ascii_start())?;
        push(&mut pairs, key, value)?;
        rest = after.trim_ascii_start();
    }
    Ok(pairs)
}

/// The bare or quoted value that starts `text`, and what follows it.
fn take_value(text: &str) -> Result<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let mut characters = quoted.unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match characters.next() {
            Some('\\') => value.extend(characters.next()),
            Some('\'') if quoted.is_some() => break,
            Some(space) if quoted.is_none() && space.is_ascii_whitespace() => break,
            Some(character) => value.push(character),
            None if quoted.is_some() => return Err(invalid("has a quote that is not closed")),
            None => break,
        }
    }
    Ok((value, characters.as_str()))
}

fn push(pairs: &mut Pairs, key: &str, value: String) -> Result<()> {
    if key == "requiressl" {
        pairs.push(("sslmode", if value.starts_with('1') { "require" } else { "prefer" }.into()));
    } else if let Some(keyword) = keywords::find(key) {
        pairs.push((keyword, value));
    } else if pairs.last().is_some_and(|(previous, _)| previous.ends_with("password")) {
        // It may be the rest of a password that was not quoted or encoded.
        return Err(invalid("has an unknown parameter after its password"));
    } else if key.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
        return Err(invalid(&format!("has the unknown parameter {key:?}")));
    } else {
        return Err(invalid("has a parameter whose name is not a word"));
    }
    Ok(())
}
