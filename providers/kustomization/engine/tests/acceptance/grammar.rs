//! Random text from the rules in `grammar.txt`.
//!
//! `== name` starts a rule with one choice on each line, and `=== name` a rule that is one block.
//! `«name»` expands a rule, `«name?»` does so one time in three, and `«a¦b»` picks a part. `↵` is a
//! line break. An expansion's later lines are indented like the line that it starts on.

use std::collections::HashMap;

use anyhow::{Context, Result};
use fastrand::Rng;

pub struct Grammar(HashMap<String, Vec<String>>);

impl Grammar {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rules = HashMap::new();
        for section in format!("\n{text}").split("\n==").skip(1) {
            let (header, body) = section.split_once('\n').context("a rule has no body")?;
            let (name, choices) = match header.strip_prefix('=') {
                Some(name) => (name, vec![body.trim_end().to_owned()]),
                None => (header, body.trim_end().lines().map(str::to_owned).collect()),
            };
            rules.insert(name.trim().to_owned(), choices);
        }
        Ok(Self(rules))
    }

    pub fn expand(&self, mut text: &str, rng: &mut Rng) -> Result<String> {
        let (mut out, mut indent) = (String::new(), 0);
        while let Some((before, after)) = text.split_once('«') {
            let before = before.replace('↵', "\n");
            let line = before.rsplit('\n').next().unwrap_or_default();
            if out.is_empty() || before.contains('\n') {
                indent = line.len() - line.trim_start().len();
            }
            let indent = indent + if line.trim_start() == "- " { 2 } else { 0 };
            out += &before;
            let (parts, rest) = group(after).with_context(|| format!("unclosed: {after}"))?;
            text = rest;
            let chosen = match parts[..] {
                [name] if name.ends_with('?') && rng.u8(..3) > 0 => "",
                [name] => {
                    let rule = self.0.get(name.trim_end_matches('?'));
                    rule.and_then(|choices| rng.choice(choices)).context(name.to_owned())?
                }
                _ => parts[rng.usize(..parts.len())],
            };
            out += &self.expand(chosen, rng)?.replace('\n', &format!("\n{:indent$}", ""));
        }
        Ok(out + &text.replace('↵', "\n"))
    }
}

/// The parts up to the matching `»`, and the text after it.
fn group(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, mark) in text.char_indices() {
        match mark {
            '«' => depth += 1,
            '»' if depth > 0 => depth -= 1,
            '¦' | '»' if depth == 0 => {
                parts.push(&text[start..at]);
                start = at + mark.len_utf8();
                if mark == '»' {
                    return Some((parts, &text[start..]));
                }
            }
            _ => {}
        }
    }
    None
}
