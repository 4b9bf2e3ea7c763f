//! The blocks that make ConfigMaps and Secrets.

use interlock::{Cx, Error, Model, Result, check};
use serde::Serialize;
use serde_json::Value;

use super::document::Entry;
use super::{Pairs, no_blanks};

#[derive(Model, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GeneratorOptions {
    /// Labels for the generated objects.
    labels: Option<Pairs>,
    /// Annotations for the generated objects.
    annotations: Option<Pairs>,
    /// Leave the hash of the contents out of the name.
    disable_name_suffix_hash: Option<bool>,
}

#[derive(Model, Serialize)]
struct Generator {
    /// The object's name, before any prefix, suffix and hash.
    name: Option<String>,
    /// Its namespace.
    namespace: Option<String>,
    /// Files of `KEY=value` lines.
    #[tf(check = no_blanks)]
    envs: Option<Vec<String>>,
    /// Files to include, as `path` or `key=path`.
    #[tf(check = no_blanks)]
    files: Option<Vec<String>>,
    /// Options for this object, on top of `generator_options`.
    #[tf(block)]
    options: Option<GeneratorOptions>,
}

#[derive(Model, Serialize)]
pub struct ConfigMapGenerator {
    /// `create` (the default), or `merge` into or `replace` a loaded object of the same name.
    #[tf(check = check::one_of(&["create", "replace", "merge"]))]
    behavior: Option<String>,
    /// Entries, as `KEY=value`.
    #[tf(check = no_blanks)]
    literals: Option<Vec<String>>,
    #[tf(flatten)]
    #[serde(flatten)]
    generator: Generator,
}

impl Entry for ConfigMapGenerator {}

#[derive(Model, Serialize)]
pub struct SecretGenerator {
    /// `create` (the default), or `merge` into or `replace` a loaded object of the same name.
    behavior: Option<String>,
    /// The Secret's type; `Opaque` by default.
    #[tf(name = "type")]
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Entries, as `KEY=value`. No plan, log or diagnostic shows them.
    // No `check`, not even for null: its error would make the CLI quote the list.
    #[tf(sensitive)]
    literals: Option<Vec<Option<String>>>,
    #[tf(flatten)]
    #[serde(flatten)]
    generator: Generator,
}

impl SecretGenerator {
    /// Masks each value alone too, as it stands in the Secret.
    pub fn mask(&self, cx: &Cx) {
        let literals = self.literals.iter().flatten().flatten();
        for (key, value) in literals.filter_map(|literal| literal.split_once('=')) {
            cx.mask_entry(key, value);
            cx.mask_entry(key, value.trim_matches(['"', '\'']));
        }
    }
}

impl Entry for SecretGenerator {
    fn finish(&self, fields: Value) -> Result<String> {
        let has_key = |literal: &str| literal.find('=').is_some_and(|at| at > 0);
        match self.literals.iter().flatten().position(|text| !text.as_deref().is_some_and(has_key))
        {
            Some(index) => {
                Err(Error::new("expected KEY=value").at(Self::ATTR.literals.index(index)))
            }
            None => Ok(fields.to_string()),
        }
    }
}
