//! The set of known secrets, and their removal from text.

use ::base64::Engine;
use ::base64::engine::general_purpose::{STANDARD, URL_SAFE};
use parking_lot::RwLock;

use super::patterns::{Ranges, Substrings, Words};
use super::policy::{Kind, Scope};
use super::{base64, unescape};
use crate::Value;
use crate::schema::Type;

const MASK: &str = "***";
/// A line of a multi-line secret that is this long is a secret by itself.
const TELLING_LINE: usize = 16;

/// An append-only set of secrets.
#[derive(Default)]
pub struct Masker(RwLock<Secrets>);

#[derive(Default)]
struct Secrets {
    substrings: Substrings,
    words: Words,
    /// The longer words again. Inside base64 no neighbour makes them part of another word.
    encoded_words: Substrings,
}

impl Masker {
    pub fn add(&self, secret: &str, kind: Kind) {
        match kind.scope(secret) {
            Scope::Nowhere => {}
            Scope::WholeWords => self.0.write().add_word(secret),
            Scope::Anywhere => self.0.write().add_substring(secret),
        }
    }

    /// Adds whatever the sensitive and masked fields of `value` hold.
    pub fn add_fields(&self, ty: &Type, value: &Value) {
        ty.visit(value, &mut |field, member| {
            if field.sensitive || field.mask {
                self.add_leaves(None, member);
            }
        });
    }

    /// `key` is that of the nearest map entry round `value`.
    fn add_leaves(&self, key: Option<&str>, value: &Value) {
        let add = |text: &str| {
            self.add(text, key.map_or(Kind::Credential, |key| Kind::of_entry(key, text)));
        };
        match value {
            Value::String(text) => add(text),
            Value::Typed(typed) => self.add_leaves(key, &typed.value),
            Value::Number(number) => add(&number.to_string()),
            Value::List(elements) => {
                for element in elements {
                    self.add_leaves(key, element);
                }
            }
            Value::Map(entries) => {
                for (key, member) in entries {
                    self.add_leaves(Some(key), member);
                }
            }
            _ => {}
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let secrets = self.0.read();
        if secrets.substrings.is_empty() && secrets.words.is_empty() {
            return text.to_owned();
        }
        let mut masked = String::new();
        let mut done = 0;
        for hit in unescape::find(text.as_bytes(), &|text, found| secrets.find(text, found)) {
            let start = text.floor_char_boundary(hit.start);
            if start >= done {
                masked.push_str(&text[done..start]);
                masked.push_str(MASK);
            }
            done = text.ceil_char_boundary(hit.end);
        }
        masked + &text[done..]
    }
}

impl Secrets {
    fn add_substring(&mut self, secret: &str) {
        self.substrings.add(secret.as_bytes());
        self.substrings.add(secret.trim().as_bytes());
        for line in secret.lines().map(str::trim) {
            if line.len() >= TELLING_LINE {
                self.substrings.add(line.as_bytes());
            }
        }
    }

    fn add_word(&mut self, secret: &str) {
        let word = secret.trim();
        self.words.add(word.as_bytes());
        for whole in [secret, word] {
            self.encoded_words.add(whole.as_bytes());
            // Any text decodes to a few given bytes now and then, so these are sought encoded.
            for padded in [STANDARD.encode(whole), URL_SAFE.encode(whole)] {
                self.substrings.add(padded.as_bytes());
                if whole.len() < 3 {
                    self.words.add(padded.trim_end_matches('=').as_bytes());
                }
            }
        }
    }

    fn find(&self, text: &[u8], found: &mut Ranges) {
        self.substrings.find(text, found);
        self.words.find(text, found);
        let search_decoded = |decoded: &[u8], found: &mut Ranges| {
            self.substrings.find(decoded, found);
            self.encoded_words.find(decoded, found);
        };
        base64::find(text, search_decoded, found);
    }
}

#[cfg(test)]
mod tests {
    use ::base64::engine::general_purpose::URL_SAFE_NO_PAD;

    use super::*;

    fn masker(secrets: &[&str]) -> Masker {
        let masker = Masker::default();
        for secret in secrets {
            masker.add(secret, Kind::Credential);
        }
        masker
    }

    #[test]
    fn every_form_of_a_random_secret_is_masked() {
        let alphabet: Vec<char> = "abXY019 \"\\/+%&=<>?~'\n\té😀\u{1}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..500 {
            let longest = if round % 5 == 0 { 200 } else { 20 };
            let middle: String =
                (0..random.usize(0..longest)).map(|_| random.choice(&alphabet).unwrap()).collect();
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
        let masker = masker(&["correct horse", "default"]);
        for password in ["correct horse", "default"] {
            let masked = ["a", "ab", "abc"]
                .map(|user| masker.mask(&STANDARD.encode(format!("{user}:{password}"))));
            assert_eq!(masked, ["YT***", "YWI6***", "YWJjO***"]);
        }
    }

    #[test]
    fn base64_is_found_after_any_characters_of_its_alphabet() {
        let masker = masker(&["correct horse"]);
        for lead in ["a/", "ab/", "abc_", "abcd-"] {
            let text = format!("{lead}{}.", STANDARD.encode("correct horse"));
            assert_eq!(masker.mask(&text), format!("{lead}***."));
        }
    }

    #[test]
    fn overlapping_secrets_leave_no_part() {
        assert_eq!(masker(&["abcdef", "defghi", "cdef"]).mask("<abcdefghi>"), "<***>");
    }

    #[test]
    fn a_long_line_of_a_secret_and_the_secret_trimmed_are_masked() {
        let masker = masker(&["key:\n  0123456789abcdef\nend\n", " hunter2\n"]);
        assert_eq!(masker.mask("key: 0123456789abcdef, hunter2."), "key: ***, ***.");
    }

    #[test]
    fn a_short_or_common_credential_is_masked_as_a_word() {
        let masker = masker(&["a", "", " ", "123", "default"]);
        assert_eq!(masker.mask("bad: a, 123, default"), "bad: ***, ***, ***");
        assert_eq!(masker.mask("1234 defaults"), "1234 defaults");
    }

    #[test]
    fn common_data_is_masked_only_under_the_key_of_a_credential() {
        for (key, value, masked) in [
            ("DEBUG", "true", "true xtrue"),
            ("DEBUG", "False\n", "False xFalse"),
            ("NS", "default", "default xdefault"),
            ("NS", "kube-system", "kube-system xkube-system"),
            ("MODE", "adopt", "adopt xadopt"),
            ("PORT", "8080", "8080 x8080"),
            ("EXTRA", "{}", "{} x{}"),
            ("USE_TOKEN", "true", "true xtrue"),
            ("USER", "hunter", "*** xhunter"),
            ("CODE", "x7", "*** xx7"),
            ("CODE", "ab12", "*** x***"),
            ("WORD", "swordfish", "*** x***"),
            ("DB_PASSWORD", "abc", "*** xabc"),
            ("pin", "1234", "*** x***"),
        ] {
            let masker = Masker::default();
            masker.add(value, Kind::of_entry(key, value));
            assert_eq!(masker.mask(&format!("{0} x{0}", value.trim())), masked, "{key}");
        }
    }
}
