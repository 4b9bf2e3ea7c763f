//! A new provider's name, and its spellings.

use std::fmt;

use anyhow::{Result, bail, ensure};
use interlock_test::cargo::Project;

/// The template's own name.
const PLACEHOLDER: &str = "sample";
/// Up to this length, no line of the template needs wrapping anew.
const LONGEST: usize = 32;

/// A type that both CLIs, Cargo and every file system accept.
#[derive(Clone)]
pub struct Name(String);

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        };
        ensure!(
            text.starts_with(|c: char| c.is_ascii_lowercase()) && text.split('-').all(is_word),
            "start with a letter, and use only a-z, 0-9 and single hyphens between them"
        );
        for prefix in ["terraform", "opentofu"] {
            ensure!(
                text.split('-').next() != Some(prefix),
                "the CLIs reserve {prefix:?}; give only the type, such as my-cloud"
            );
        }
        ensure!(text.len() <= LONGEST, "use at most {LONGEST} characters");
        let is_device = matches!(
            text.as_bytes(),
            b"aux"
                | b"con"
                | b"nul"
                | b"prn"
                | [b'c', b'o', b'm', b'0'..=b'9']
                | [b'l', b'p', b't', b'0'..=b'9']
        );
        ensure!(!is_device, "Windows reserves this name, so no folder can have it");
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn package(&self) -> String {
        format!("interlock-{self}")
    }

    /// Fails if a package of `project` has this name, or builds a provider of this type.
    pub fn expect_free(&self, project: &Project) -> Result<()> {
        for package in &project.packages {
            if package.name == self.package() || package.provider.as_ref() == Some(&self.0) {
                bail!("{self} is taken by {}; choose another name", package.folder.display());
            }
        }
        Ok(())
    }

    /// A text of the template, with this name in place of the template's.
    pub fn fill(&self, text: &str) -> String {
        let snake = self.0.replace('-', "_");
        let parts = text
            .split(&format!("interlock_{PLACEHOLDER}"))
            .map(|part| {
                part.replace(PLACEHOLDER, &self.0)
                    .replace(&PLACEHOLDER.to_uppercase(), &snake.to_uppercase())
            })
            .collect::<Vec<_>>();
        parts.join(&format!("interlock_{snake}"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_filled_once() -> Result<()> {
        let filled = Name::parse("sample-2")?.fill("sample_item interlock_sample SAMPLE_TOKEN");
        assert_eq!(filled, "sample-2_item interlock_sample_2 SAMPLE_2_TOKEN");
        Ok(())
    }
}
