//! The annotations of `buildMetadata`: where an object came from, and what changed it.

use interlock_goyaml::{Entry, Node, read_embedded, write_v3};

use crate::base::error::Result;
use crate::base::files::clean;
use crate::base::limits::{Budget, FIELD_BYTES};
use crate::external::{GitUrl, redact};
use crate::nodes::metadata;
use crate::resource::object::Object;

pub(crate) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(crate) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// A file or directory, from the root of the build or of a repository.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    path: String,
    repo: String,
    reference: String,
}

/// A generator or transformer, as the annotations describe it.
pub(crate) struct Author(Node);

fn map<const N: usize>(fields: [(&str, &str); N]) -> Vec<Entry> {
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let mut entries: Vec<_> =
        given.map(|(key, value)| Entry::new(key, Node::string(value))).collect();
    entries.iter_mut().for_each(|entry| crate::nodes::tree::quote_lookalike(&mut entry.value));
    entries
}

impl Origin {
    /// The result goes into annotations, so it has none of a URL's credentials.
    pub fn join(&self, path: &str) -> Self {
        let shown = redact(path);
        match GitUrl::parse(path) {
            Some(GitUrl { repository, directory, reference, .. }) => {
                let path = if directory.is_empty() { directory } else { clean(&directory) };
                Self { path, repo: redact(&repository).into_owned(), reference }
            }
            None if self.path.is_empty() => Self { path: clean(&shown), ..self.clone() },
            None => Self { path: clean(&format!("{}/{shown}", self.path)), ..self.clone() },
        }
    }

    pub fn stamp(&self, object: &mut Object, budget: &Budget) -> Result<()> {
        let fields = map([("path", &self.path), ("repo", &self.repo), ("ref", &self.reference)]);
        let text = Node::string(write_v3(&Node::map(fields))?);
        budget.spend(FIELD_BYTES + text.text().len())?;
        let annotations = metadata::annotations_mut(&mut object.node)?;
        annotations.retain(|entry| entry.key != ORIGIN);
        annotations.push(Entry::new(ORIGIN, text));
        Ok(())
    }

    /// The step of the kustomization in this file that kustomize calls `kind`.
    pub fn builtin(&self, kind: &str) -> Author {
        self.author(map([("apiVersion", "builtin"), ("kind", kind)]))
    }

    fn author(&self, identity: Vec<Entry>) -> Author {
        let mut fields =
            map([("repo", &self.repo), ("ref", &self.reference), ("configuredIn", &self.path)]);
        fields.push(Entry::new("configuredBy", Node::map(identity)));
        Author(Node::map(fields))
    }
}

impl Author {
    /// The plugin that `config` sets up, if its origin is on record.
    pub fn of_plugin(config: &Object) -> Result<Option<Self>> {
        let Some(text) = metadata::annotation(&config.node, ORIGIN) else { return Ok(None) };
        let stamped = read_embedded(text.text())?.unwrap_or_else(Node::null);
        let part = |key| stamped.get(key).map_or("", Node::value).to_owned();
        let origin = Origin { path: part("path"), repo: part("repo"), reference: part("ref") };
        let id = &config.id;
        Ok(Some(origin.author(map([
            ("apiVersion", &id.api_version()),
            ("kind", &id.kind),
            ("name", &id.name),
            ("namespace", &id.namespace),
        ]))))
    }

    /// Becomes the origin of an object that has none.
    pub fn made(&self, object: &mut Object, budget: &Budget) -> Result<()> {
        let text = write_v3(&self.0)?;
        budget.spend(FIELD_BYTES + text.len())?;
        object.edit_annotations(|all| _ = all.entry(ORIGIN.into()).or_insert(text.into()))
    }

    pub fn changed(&self, object: &mut Object, budget: &Budget) -> Result<()> {
        if metadata::annotation(&object.node, ORIGIN).is_none() {
            return self.made(object, budget);
        }
        let item = write_v3(&Node::seq(vec![self.0.clone()]))?;
        budget.spend(item.len())?;
        object.edit_annotations(|all| {
            let list = all.entry(TRANSFORMATIONS.into()).or_default();
            *list = format!("{list}{item}").into();
        })
    }
}
