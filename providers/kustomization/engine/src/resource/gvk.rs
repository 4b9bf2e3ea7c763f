//! The group, version and kind of an object.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Gvk<'a> {
    pub kind: &'a str,
    pub version: &'a str,
    pub group: &'a str,
}

pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl Gvk<'_> {
    /// Whether each part that is not blank equals that of `other`.
    pub fn selects(self, other: Gvk) -> bool {
        blank_or(self.kind, other.kind)
            && blank_or(self.version, other.version)
            && blank_or(self.group, other.group)
    }
}

pub(super) fn blank_or(wanted: &str, found: &str) -> bool {
    wanted.is_empty() || wanted == found
}
