//! Places descriptions, which are Markdown, without changing their structure.

use pulldown_cmark::{Event, Options, Parser, Tag};

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The opening paragraph on one line, and the blocks after it. Either may be empty.
pub fn split_opening(text: &str) -> (String, &str) {
    let end = match Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter().next() {
        Some((Event::Start(Tag::Paragraph), range)) => range.end,
        _ => 0,
    };
    let (opening, rest) = text.split_at(end);
    // Spaces at the start of a line may make a code block, so only line ends are trimmed there.
    (one_line(opening), rest.trim_start_matches(['\r', '\n']).trim_end())
}

/// A list item: `marker`, such as `-` or `1.`, then `label`, `description` and `note`.
pub fn item(marker: &str, label: &str, description: &str, note: &str) -> String {
    let (opening, rest) = split_opening(description);
    if rest.is_empty() {
        return one_line(&format!("{marker} {label} {opening} {note}")) + "\n";
    }
    let mut text = one_line(&format!("{marker} {label} {opening}")) + "\n\n";
    // A block belongs to an item only if it is indented as far as the item's text. The note is a
    // paragraph of its own, lest it join a list's last item or keep a code fence open.
    let indent = " ".repeat(marker.len() + 1);
    for line in format!("{rest}\n\n{note}").trim_end().lines() {
        if !line.is_empty() {
            text += &indent;
        }
        text += line;
        text += "\n";
    }
    text
}

/// A code block, whose fence is longer than any in `code`.
pub fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.trim_end())
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{TagEnd, TextMergeStream};

    use super::*;

    /// Each line of text, after the lists and code blocks that a renderer puts it in.
    fn outline(markdown: &str) -> Vec<String> {
        let mut open = Vec::new();
        let mut lines = Vec::new();
        for event in TextMergeStream::new(Parser::new(markdown)) {
            match event {
                Event::Start(Tag::Item) => open.push("item"),
                Event::Start(Tag::CodeBlock(_)) => open.push("code"),
                Event::End(TagEnd::Item | TagEnd::CodeBlock) => open.truncate(open.len() - 1),
                Event::Text(text) => {
                    lines.extend(text.lines().map(|line| format!("{}: {line}", open.join("/"))));
                }
                _ => {}
            }
        }
        lines
    }

    #[test]
    fn a_wrapped_paragraph_becomes_one_line() {
        assert_eq!(item("-", "`a`", "One\ntwo.", "(note)"), "- `a` One two. (note)\n");
        assert_eq!(item("-", "`a`", "", ""), "- `a`\n");
    }

    #[test]
    fn lists_and_code_stay_inside_their_item() {
        let description = "Modes:\n- fast\n  - very\n- safe\n\n```hcl\na {\n\n  b = 1\n}\n```";
        for marker in ["-", "10."] {
            let list = item(marker, "mode", description, "(note)") + &item(marker, "next", "", "");
            let expected = [
                "item: mode Modes:",
                "item/item: fast",
                "item/item/item: very",
                "item/item: safe",
                "item/code: a {",
                "item/code: ",
                "item/code:   b = 1",
                "item/code: }",
                "item: (note)",
                "item: next",
            ];
            assert_eq!(outline(&list), expected, "{list}");
        }
    }

    #[test]
    fn a_description_may_open_with_a_list_or_with_code() {
        assert_eq!(outline(&item("-", "a", "- one", "")), ["item: a", "item/item: one"]);
        assert_eq!(outline(&item("-", "a", "```\none\n```", "")), ["item: a", "item/code: one"]);
    }

    #[test]
    fn a_fence_in_an_example_does_not_end_its_block() {
        assert_eq!(outline(&fenced("hcl", "a\n```\nb")), ["code: a", "code: ```", "code: b"]);
    }
}
