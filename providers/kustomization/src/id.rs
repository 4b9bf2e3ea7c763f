//! Object ids: the keys of `ids` and `manifests`, and so users' `for_each` keys.

use std::str::FromStr;

use icu_normalizer::ComposingNormalizerBorrowed;
use interlock::text::split;
use interlock::{Error, Result};

/// A way to write an [`ObjectId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `group/Kind/namespace/name`, with `_` for no group or namespace.
    Current,
    /// `group_version_Kind|namespace|name`, with `~G`, `~V`, `~K`, `~X` or `~N` for an empty part.
    Legacy,
}

/// What names an object. A part that it lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectId {
    /// The API group.
    pub group: String,
    /// The API version, which the current format leaves out.
    pub version: String,
    /// The kind.
    pub kind: String,
    /// The namespace as written, so never `default` by default.
    pub namespace: String,
    /// The name.
    pub name: String,
}

impl ObjectId {
    /// The id as text, in Unicode NFC: the CLIs take keys that differ only in form for one key.
    pub fn format(&self, format: Format) -> String {
        let Self { group, version, kind, namespace, name } = self;
        let text = match format {
            Format::Current => [or(group, "_"), kind, or(namespace, "_"), name].join("/"),
            Format::Legacy => {
                let gvk = [or(group, "~G"), or(version, "~V"), or(kind, "~K")].join("_");
                [&gvk, or(namespace, "~X"), or(name, "~N")].join("|")
            }
        };
        ComposingNormalizerBorrowed::new_nfc().normalize(&text).into_owned()
    }

    fn from_current(text: &str) -> Option<Self> {
        let [group, kind, namespace, name] = split(text, '/')?;
        (!kind.is_empty() && !name.is_empty()).then(|| Self {
            group: unless(group, "_"),
            version: String::new(),
            kind: kind.to_owned(),
            namespace: unless(namespace, "_"),
            name: name.to_owned(),
        })
    }

    fn from_legacy(text: &str) -> Option<Self> {
        let [gvk, namespace, name] = split(text, '|')?;
        let [group, version, kind] = split(gvk, '_')?;
        (!kind.is_empty() && !name.is_empty()).then(|| Self {
            group: unless(group, "~G"),
            version: unless(version, "~V"),
            kind: unless(kind, "~K"),
            namespace: unless(namespace, "~X"),
            name: unless(name, "~N"),
        })
    }
}

/// Reads either format.
impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A name may hold either separator, so the first one tells the format.
        let id = match text.chars().find(|c| matches!(c, '/' | '|')) {
            Some('|') => Self::from_legacy(text),
            _ => Self::from_current(text),
        };
        id.ok_or_else(|| {
            Error::new(format!("{text:?} is not an object id")).hint(
                "Write group/Kind/namespace/name, with _ for no group or namespace, as in \
                 apps/Deployment/shop/web or _/Namespace/_/shop.",
            )
        })
    }
}

fn or<'a>(part: &'a str, placeholder: &'a str) -> &'a str {
    if part.is_empty() { placeholder } else { part }
}

fn unless(part: &str, placeholder: &str) -> String {
    if part == placeholder { String::new() } else { part.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(parts: [&str; 5]) -> ObjectId {
        let [group, version, kind, namespace, name] = parts.map(str::to_owned);
        ObjectId { group, version, kind, namespace, name }
    }

    #[test]
    fn both_formats_are_upstreams() {
        let written = |parts| [Format::Current, Format::Legacy].map(|f| id(parts).format(f));
        assert_eq!(
            written(["apps", "v1", "Deployment", "ns", "web"]),
            ["apps/Deployment/ns/web", "apps_v1_Deployment|ns|web"]
        );
        assert_eq!(
            written(["", "v1", "Namespace", "", "ns"]),
            ["_/Namespace/_/ns", "~G_v1_Namespace|~X|ns"]
        );
        assert_eq!(written(["", "", "A", "", "e\u{301}"]), ["_/A/_/\u{e9}", "~G_~V_A|~X|\u{e9}"]);
    }

    #[test]
    fn a_written_id_reads_back_whatever_its_name_holds() {
        let mut random = fastrand::Rng::with_seed(7);
        let letters: Vec<char> = "ab/|_~:. é".chars().collect();
        for _ in 0..2000 {
            let name: String =
                (0..random.usize(1..8)).map(|_| random.choice(&letters).unwrap()).collect();
            let [group, version, namespace] =
                ["a.example", "v1", "ns"].map(|part| if random.bool() { part } else { "" });
            let whole = id([group, version, "Kind", namespace, &name]);
            assert_eq!(whole.format(Format::Legacy).parse::<ObjectId>().unwrap(), whole);
            let read: ObjectId = whole.format(Format::Current).parse().unwrap();
            assert_eq!(read, ObjectId { version: String::new(), ..whole });
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "web", "apps/Deployment/web", "_//ns/web", "_/Pod/ns/", "v1_Pod|ns|web"] {
            let error = text.parse::<ObjectId>().unwrap_err();
            assert!(error.detail().contains("group/Kind/namespace/name"), "{text}");
        }
    }
}
