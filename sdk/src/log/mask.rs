//! The set of known secrets, and their removal from text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use parking_lot::Mutex;

use super::unescape;
use crate::Value;
use crate::schema::Type;

const MASK: &str = "***";
/// Shorter patterns match only as whole words, or `a` would blank out every message.
const SHORT: usize = 4;
/// A line of a multi-line secret that is this long is a secret by itself.
const TELLING_LINE: usize = 16;

/// An append-only set of secrets. Adding one is a hash insert; the search structures are
/// built only when something has to be masked.
#[derive(Default)]
pub struct Masker(Mutex<Secrets>);

#[derive(Default)]
struct Secrets {
    known: HashSet<Arc<str>>,
    unindexed: Vec<Arc<str>>,
    /// Each is less than half the size of the one before, so there are few of them and a
    /// secret is indexed again only a logarithmic number of times.
    tiers: Vec<Arc<Tier>>,
}

struct Tier {
    secrets: Vec<Arc<str>>,
    /// `None` if the secrets are too large to index.
    finder: Option<AhoCorasick>,
}

impl Masker {
    pub fn add(&self, secret: &str) {
        let mut secrets = self.0.lock();
        if !secret.trim().is_empty() && !secrets.known.contains(secret) {
            let secret: Arc<str> = secret.into();
            secrets.known.insert(Arc::clone(&secret));
            secrets.unindexed.push(secret);
        }
    }

    /// Adds whatever the sensitive and masked fields of `value` hold.
    pub fn add_fields(&self, ty: &Type, value: &Value) {
        ty.visit(value, &mut |field, member| {
            if field.sensitive || field.mask || field.write_only {
                self.add_leaves(member);
            }
        });
    }

    fn add_leaves(&self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Number(number) => self.add(&number.to_string()),
            Value::List(elements) => elements.iter().for_each(|value| self.add_leaves(value)),
            Value::Map(entries) => entries.values().for_each(|value| self.add_leaves(value)),
            _ => {}
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let tiers = self.0.lock().index();
        if tiers.is_empty() {
            return text.to_owned();
        }
        let mut found: Vec<Range<usize>> = Vec::new();
        for reading in unescape::readings(text) {
            for tier in &tiers {
                // With no index nothing can be shown to be free of secrets.
                let Some(finder) = &tier.finder else { return MASK.to_owned() };
                let hits = finder.find_overlapping_iter(&reading.bytes).map(|hit| hit.range());
                let hits = hits.filter(|hit| hit.len() >= SHORT || is_word(&reading.bytes, hit));
                found.extend(hits.map(|hit| reading.origin(hit)));
            }
        }
        replace(text, found)
    }
}

impl Secrets {
    fn index(&mut self) -> Vec<Arc<Tier>> {
        if !self.unindexed.is_empty() {
            let mut secrets = std::mem::take(&mut self.unindexed);
            while let Some(tier) = self.tiers.pop_if(|tier| tier.secrets.len() <= 2 * secrets.len())
            {
                secrets.extend_from_slice(&tier.secrets);
            }
            let finder = AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .build(secrets.iter().flat_map(|secret| patterns(secret)));
            self.tiers.push(Arc::new(Tier { secrets, finder: finder.ok() }));
        }
        self.tiers.clone()
    }
}

/// A secret and its base64 forms. Escaped forms need no pattern: the text is unescaped instead.
fn patterns(secret: &str) -> HashSet<String> {
    let mut patterns = HashSet::new();
    for whole in [secret, secret.trim()] {
        // Inside longer base64 (Basic auth) the secret starts at one of three offsets, and
        // the characters at its two ends also depend on its neighbours.
        let embedded = (0..3).map(|offset| {
            let shifted = STANDARD_NO_PAD.encode([&[0; 2][..offset], whole.as_bytes()].concat());
            shifted[(offset * 4).div_ceil(3)..(offset + whole.len()) * 4 / 3].to_owned()
        });
        let alone = [STANDARD.encode(whole), STANDARD_NO_PAD.encode(whole)];
        for encoded in embedded.filter(|part| part.len() >= SHORT).chain(alone) {
            patterns.insert(encoded.replace('+', "-").replace('/', "_"));
            patterns.insert(encoded);
        }
        patterns.insert(whole.to_owned());
    }
    let lines = secret.lines().map(str::trim).filter(|line| line.len() >= TELLING_LINE);
    patterns.extend(lines.map(str::to_owned));
    patterns
}

fn is_word(text: &[u8], hit: &Range<usize>) -> bool {
    let neighbours = [text[..hit.start].last(), text.get(hit.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

fn replace(text: &str, mut found: Vec<Range<usize>>) -> String {
    found.sort_by_key(|range| range.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in found {
        let start = text.floor_char_boundary(range.start);
        if start >= done {
            masked.push_str(&text[done..start]);
            masked.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(range.end));
    }
    masked + &text[done..]
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;

    use super::*;

    fn masker(secrets: &[&str]) -> Masker {
        let masker = Masker::default();
        secrets.iter().for_each(|secret| masker.add(secret));
        masker
    }

    #[test]
    fn every_form_of_a_random_secret_is_masked() {
        let alphabet: Vec<char> = "abXY019 \"\\/+%&=<>?~'\n\té😀\u{1}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let middle: String =
                (0..random.usize(2..20)).map(|_| random.choice(&alphabet).unwrap()).collect();
            let secret = format!("s{middle}t");
            let json = |text: &str| {
                let quoted = serde_json::to_string(text).unwrap();
                quoted[1..quoted.len() - 1].to_owned()
            };
            let percent =
                |text: &str| text.bytes().map(|b| format!("%{b:02X}")).collect::<String>();
            let forms = [
                secret.clone(),
                json(&secret),
                json(&json(&secret)),
                secret.escape_debug().to_string(),
                secret.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
                percent(&secret),
                percent(&secret).to_lowercase().replace("%20", "+"),
                percent(&json(&secret)),
                STANDARD.encode(&secret),
                percent(&STANDARD.encode(&secret)),
                URL_SAFE_NO_PAD.encode(&secret),
            ];
            let masker = masker(&[&secret]);
            for form in forms {
                assert_eq!(masker.mask(&format!("[{form}]")), "[***]", "{secret:?} as {form}");
            }
        }
    }

    #[test]
    fn a_password_inside_basic_auth_is_masked_at_every_offset() {
        let masker = masker(&["correct horse"]);
        let masked =
            ["a", "ab", "abc"].map(|u| masker.mask(&STANDARD.encode(format!("{u}:correct horse"))));
        assert_eq!(masked, ["YTp***", "YWI6***", "YWJjOm***U="]);
    }

    #[test]
    fn overlapping_secrets_leave_no_part() {
        assert_eq!(masker(&["abcdef", "defghi", "cdef"]).mask("<abcdefghi>"), "<***>");
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        assert_eq!(masker(&["a", "", " "]).mask("bad password: a."), "bad password: ***.");
    }

    #[test]
    fn secrets_added_one_by_one_need_few_tiers() {
        let masker = Masker::default();
        for index in 0..2000 {
            masker.add(&format!("token-{index}!"));
            assert_eq!(masker.mask(&format!("token-{}! token-{index}!", index / 2)), "*** ***");
            assert!(masker.0.lock().tiers.len() <= 11);
        }
    }
}
