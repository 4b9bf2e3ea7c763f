//! The `ValueAddTransformer` plugin: one value into fields, or into the file paths they hold.

use interlock_goyaml::{Node, Tag};
use serde::Deserialize;

use super::namespace::Namespacing;
use crate::base::error::{Result, fail};
use crate::base::files::clean;
use crate::base::limits::Budget;
use crate::config::{self, Mode, decode};
use crate::load::loader::Loader;
use crate::nodes::field_path::{at_mut, search, split_escaped};
use crate::nodes::tree::{self, Kind};
use crate::steps::objects::Objects;
use crate::steps::selector::Selector;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ValueAdd {
    value: String,
    targets: Vec<Target>,
    target_file_path: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    selector: config::Target,
    field_path: String,
    file_path_position: i64,
}

impl ValueAdd {
    pub fn run(mut self, objects: &mut Objects, loader: &Loader) -> Result<()> {
        let directory = loader.root().file_name().unwrap_or_default().to_string_lossy();
        let value = crate::base::text::or(self.value.trim(), &directory);
        if !self.target_file_path.is_empty() {
            let content = loader.read(&self.target_file_path)?;
            let file = loader
                .budget()
                .read_v2(&content)
                .map_err(Into::into)
                .and_then(|n| decode(&n, Mode::Lenient));
            let file: Self = file.map_err(|e| e.in_file(loader.label(&self.target_file_path)))?;
            self.targets.extend(file.targets);
        }
        if self.targets.is_empty() {
            fail!("must specify at least one target");
        }
        for Target { selector, field_path, file_path_position } in &self.targets {
            let Ok(position) = usize::try_from(*file_path_position) else {
                fail!("filePathPosition cannot be negative")
            };
            if field_path.is_empty() {
                fail!("fieldPath cannot be empty");
            }
            let path = split_escaped(field_path, '/')?;
            for slot in Selector::new(selector)?.select(objects)? {
                objects.update(slot, loader.build, |object| match field_path.as_str() {
                    "metadata/namespace" => {
                        Namespacing::to(value, &[]).apply(object, loader.budget())
                    }
                    _ => object
                        .edit(false, |node| add(node, &path, value, position, loader.budget())),
                })?;
            }
        }
        Ok(())
    }
}

fn add(
    object: &mut Node,
    path: &[String],
    value: &str,
    position: usize,
    budget: &Budget,
) -> Result<()> {
    let found = search(object, path, Some(Kind::Scalar), budget)?.into_iter().flatten().next();
    let Some(field) = found.and_then(|address| at_mut(object, &address)) else { return Ok(()) };
    let text = match position.checked_sub(1) {
        None => value.to_owned(),
        Some(position) => {
            let root = if field.text().starts_with('/') { "/" } else { "" };
            let mut parts: Vec<_> = field.text().split('/').filter(|p| !p.is_empty()).collect();
            parts.insert(position.min(parts.len()), value);
            clean(&(root.to_owned() + &parts.join("/")))
        }
    };
    budget.spend(text.len())?;
    tree::set_scalar(field, text, Tag::Unset)
}
