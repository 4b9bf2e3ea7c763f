//! Puts generated blocks between the markers of a Markdown page, and leaves its prose alone.

use anyhow::{Context, Result, ensure};

const OPEN: &str = "<!-- bench:";
const CLOSE: &str = "<!-- /bench -->";

/// Stands for a block that this run did not make, so that no older figure passes for one of its own.
pub const ABSENT: &str = "Not measured.\n";

/// Replaces what lies between each `<!-- bench:NAME -->` and the next `<!-- /bench -->`.
pub fn fill(page: &str, blocks: &[(String, String)]) -> Result<String> {
    let mut parts = page.split(OPEN);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    let mut placed = Vec::new();
    for part in parts {
        let (name, rest) = part.split_once(" -->").context("a marker lacks its ` -->`")?;
        let (_, prose) = (rest.split_once(CLOSE))
            .with_context(|| format!("`{OPEN}{name} -->` lacks its `{CLOSE}`"))?;
        ensure!(!placed.contains(&name), "`{OPEN}{name} -->` is there twice");
        placed.push(name);
        let text = blocks.iter().find(|(block, _)| block == name).map_or(ABSENT, |(_, text)| text);
        filled += &format!("{OPEN}{name} -->\n\n{text}\n{CLOSE}{prose}");
    }
    for (name, _) in blocks {
        ensure!(placed.contains(&name.as_str()), "the page needs `{OPEN}{name} -->` and `{CLOSE}`");
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::fill;

    fn with_a(page: &str) -> anyhow::Result<String> {
        fill(page, &[("a".into(), "new\n".into())])
    }

    #[test]
    fn only_what_lies_between_markers_changes() {
        let page = "One\n<!-- bench:a -->old<!-- /bench -->\nTwo\n\
            <!-- bench:b -->\nstale\n<!-- /bench -->\nThree\n";
        let expected = "One\n<!-- bench:a -->\n\nnew\n\n<!-- /bench -->\nTwo\n\
            <!-- bench:b -->\n\nNot measured.\n\n<!-- /bench -->\nThree\n";
        assert_eq!(with_a(page).unwrap(), expected);
        assert_eq!(with_a(expected).unwrap(), expected);
    }

    #[test]
    fn broken_markers_are_refused_so_that_no_prose_is_lost() {
        for (page, complaint) in [
            ("prose", "needs `<!-- bench:a -->`"),
            ("<!-- bench:a -->prose<!-- bench:b --><!-- /bench -->", "bench:a -->` lacks its"),
            (&"<!-- bench:a --><!-- /bench -->".repeat(2), "twice"),
            ("<!-- bench:a", "lacks its ` -->`"),
        ] {
            let error = with_a(page).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
