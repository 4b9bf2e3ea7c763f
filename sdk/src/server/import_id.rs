//! Import IDs, read by the formats in [`Identified::IMPORT_ID`](crate::Identified::IMPORT_ID).

use crate::{Error, Result, Value};

/// Ends the name of a last part that may hold separators.
const REST: &str = "...";

/// The identity that `id` spells in the first of `formats` that fits.
pub fn parse(formats: &[&str], id: &str) -> Result<Value> {
    let parts = formats.iter().flat_map(|format| split(format).1);
    let separators: Vec<_> = parts.map(|(_, after)| after).filter(|it| !it.is_empty()).collect();
    let identity = formats.iter().find_map(|format| read(format, &separators, id.trim()));
    identity.ok_or_else(|| Error::new(format!("Write the import ID as {}", list(formats, ""))))
}

/// The sentence for the type's docs.
pub fn describe(formats: &[&str]) -> Option<String> {
    (!formats.is_empty()).then(|| format!("The import ID is {}.", list(formats, "`")))
}

fn list(formats: &[&str], quote: &str) -> String {
    let spell = |format: &&str| {
        let (prefix, parts) = split(format);
        let parts = parts.iter().map(|(name, after)| name.replace(REST, "").to_uppercase() + after);
        format!("{quote}{prefix}{}{quote}", parts.collect::<String>())
    };
    formats.iter().map(spell).collect::<Vec<_>>().join(" or ")
}

/// The text before the first part, then each part's name with the text after it.
fn split(format: &str) -> (&str, Vec<(&str, &str)>) {
    let mut pieces = format.split('{');
    let prefix = pieces.next().unwrap_or_default();
    (prefix, pieces.filter_map(|piece| piece.split_once('}')).collect())
}

fn read(format: &str, separators: &[&str], id: &str) -> Option<Value> {
    let (prefix, parts) = split(format);
    let has_separator = |text: &str| separators.iter().any(|separator| text.contains(separator));
    let mut rest = id.strip_prefix(prefix)?;
    let mut identity = Value::Map(Default::default());
    for (name, after) in &parts {
        let text;
        (text, rest) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        if text.trim().is_empty() || (has_separator(text) && !name.ends_with(REST)) {
            return None;
        }
        identity.insert(name.trim_end_matches(REST), text.trim().into());
    }
    rest.is_empty().then_some(identity)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FORMATS: [&str; 2] = ["group/{group}/{name}", "{project}:{id...}"];

    #[test]
    fn an_id_that_fits_no_format_is_told_them_all() {
        for id in ["", "group/a", "group//b", "group/a/b/c", "a:", ":b"] {
            let error = parse(&FORMATS, id).unwrap_err();
            assert_eq!(error.summary(), "Write the import ID as group/GROUP/NAME or PROJECT:ID");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn parts_read_back(a in "[a-z{}é.]{1,8}", b in "[a-z]{1,8}") {
            let grouped = parse(&FORMATS, &format!(" group/{a}/{b}\n")).unwrap();
            let parts = [grouped.get("group").as_str(), grouped.get("name").as_str()];
            prop_assert_eq!(parts, [Some(&*a), Some(&*b)]);
            let token = parse(&FORMATS, &format!("{a}:{b}:/")).unwrap();
            prop_assert_eq!(token.get("id").as_str().map(str::to_owned), Some(format!("{b}:/")));
        }
    }
}
