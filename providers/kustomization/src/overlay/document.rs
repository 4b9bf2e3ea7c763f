//! An overlay as the text of a kustomization, with one line for each argument or list entry, so
//! that the engine's line numbers lead back to the configuration.

use std::collections::BTreeMap;
use std::fmt::Write;

use interlock::{Error, Path, Result, Step};
use serde::Serialize;
use serde_json::Value;

use super::Kustomization;

const HEADER: &str = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
/// What the engine calls the text in its errors.
const FILE: &str = "Kustomization";

/// An element of one of a kustomization's lists.
pub trait Entry: Serialize {
    /// The entry as JSON, given its fields that are set. It has at least one.
    fn finish(&self, fields: Value) -> Result<String> {
        Ok(fields.to_string())
    }
}

impl Entry for String {}

pub struct Document {
    text: String,
    lines: usize,
    /// The argument behind each line.
    origins: BTreeMap<usize, Path>,
}

impl Document {
    pub fn new() -> Self {
        Self { text: HEADER.to_owned(), lines: HEADER.lines().count(), origins: BTreeMap::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    /// The argument behind `place`, if that is a line of this text.
    pub fn argument_at(&self, place: &str) -> Option<String> {
        self.origin(place).map(|(argument, _)| argument.to_string())
    }

    /// Adds the argument `at` under its name in camel case, unless it is empty.
    pub fn field(&mut self, at: impl Into<Path>, value: &impl Serialize) -> Result<()> {
        let at = at.into();
        let value = without_nulls(value)?;
        if !is_empty(&value) {
            self.line(&format!("{}: {value}", camel_case(&at)), at);
        }
        Ok(())
    }

    /// Adds the entries of the argument `at` that are not empty.
    pub fn list<'a, E: Entry + 'a>(
        &mut self,
        at: impl Into<Path>,
        entries: impl IntoIterator<Item = &'a E>,
    ) -> Result<()> {
        let at = at.into();
        let mut heading = Some(format!("{}:", camel_case(&at)));
        for (index, entry) in entries.into_iter().enumerate() {
            let place = at.join(Step::Index(index));
            let mut fields = without_nulls(entry)?;
            if let Value::Object(fields) = &mut fields {
                // An empty object stays: `target {}` is not the same as no target.
                fields.retain(|_, field| field.is_object() || !is_empty(field));
            }
            if is_empty(&fields) {
                continue;
            }
            let json = entry.finish(fields).map_err(|error| {
                let name = place.concat(error.path());
                let error =
                    Error::new(format!("Invalid value for `{name}`")).hint(error.to_string());
                at_safe_path(error, &name)
            })?;
            if let Some(heading) = heading.take() {
                self.line(&heading, at.clone());
            }
            self.line(&format!("- {json}"), place);
        }
        Ok(())
    }

    /// Turns the engine's account of a failure into one that names arguments in place of lines.
    pub fn explain(&self, failure: &str) -> Error {
        let mut culprit = None;
        let lines = failure.lines().map(|line| {
            let lead = if line.starts_with("  from ") { "  from " } else { "" };
            match line.strip_prefix(lead).and_then(|line| self.origin(line)) {
                Some((origin, rest)) => {
                    culprit = Some(origin);
                    format!("{lead}{origin}{rest}")
                }
                None => line.to_owned(),
            }
        });
        let error = Error::new(lines.collect::<Vec<_>>().join("\n"));
        at_safe_path(error.context("Cannot build the overlay"), culprit.unwrap_or(&Path::root()))
    }

    /// The argument that `text` starts by pointing at, and the rest of `text`.
    fn origin<'a>(&self, text: &'a str) -> Option<(&Path, &'a str)> {
        let text = text.strip_prefix(FILE)?.strip_prefix(':')?;
        let (line, rest) = text.split_at(text.find(':').unwrap_or(text.len()));
        Some((self.origins.get(&line.parse().ok()?)?, rest))
    }

    fn line(&mut self, text: &str, origin: Path) {
        for c in fold_next_lines(text).chars() {
            match c {
                // JSON leaves these bare; YAML refuses them or takes them for line breaks.
                '\u{7f}'..='\u{9f}'
                | '\u{2028}'
                | '\u{2029}'
                | '\u{feff}'
                | '\u{fffe}'
                | '\u{ffff}' => _ = write!(self.text, "\\u{:04x}", u32::from(c)),
                _ => self.text.push(c),
            }
        }
        self.text.push('\n');
        self.lines += 1;
        self.origins.insert(self.lines, origin);
    }
}

/// Upstream reads its JSON as YAML, where U+0085 is a line break inside a quoted string: one becomes
/// a space, each further one a newline, and the spaces around them go. Name hashes depend on it.
fn fold_next_lines(json: &str) -> String {
    const NEXT_LINE: char = '\u{85}';
    let mut folded = String::new();
    let mut rest = json;
    while let Some((before, after)) = rest.split_once(NEXT_LINE) {
        rest = after.trim_start_matches([' ', NEXT_LINE]);
        folded.push_str(before.trim_end_matches(' '));
        match after[..after.len() - rest.len()].matches(NEXT_LINE).count() {
            0 => folded.push(' '),
            further => folded.push_str(&"\\n".repeat(further)),
        }
    }
    folded + rest
}

/// The CLIs quote the configuration that an error points at, so none points at an argument that
/// may hold a Secret's values, a chart's values or a URL with a token.
fn at_safe_path(error: Error, place: &Path) -> Error {
    let attr = Kustomization::ATTR;
    let confidential: [Path; 9] = [
        attr.components.into(),
        attr.config_map_generator.into(),
        attr.crds.into(),
        attr.generators.into(),
        attr.helm_charts.into(),
        attr.patches.into(),
        attr.resources.into(),
        attr.secret_generator.into(),
        attr.transformers.into(),
    ];
    if confidential.iter().any(|argument| place.steps().starts_with(argument.steps())) {
        return error;
    }
    error.at(place.clone())
}

fn camel_case(argument: &Path) -> String {
    let mut name = String::new();
    for (index, word) in argument.to_string().split('_').enumerate() {
        let mut letters = word.chars();
        if index > 0 {
            name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        }
        name.extend(letters);
    }
    name
}

fn without_nulls(value: &impl Serialize) -> Result<Value> {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                for field in fields.values_mut() {
                    prune(field);
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    prune(element);
                }
            }
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value)?;
    prune(&mut value);
    Ok(value)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(elements) => elements.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
