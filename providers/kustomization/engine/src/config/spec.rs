//! A field spec: a path in the objects of some kind.

use interlock_goyaml::Text;
use serde::Deserialize;

use crate::resource::gvk::Gvk;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Spec {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub path: Text,
    pub create: bool,
}

impl Spec {
    /// A field of any kind, made if it is missing.
    pub fn creating(path: &'static str) -> Self {
        Self { path: Text::new_static(path), create: true, ..Self::default() }
    }

    pub fn gvk(&self) -> Gvk<'_> {
        Gvk { group: &self.group, version: &self.version, kind: &self.kind }
    }
}
