//! Labels and annotations.

use interlock_goyaml::{Node, Tag, Text};

use crate::base::error::Result;
use crate::config::{Pairs, Spec};
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::steps::objects::Objects;

pub(crate) fn add(
    pairs: &Pairs,
    specs: &[Spec],
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let values: Vec<_> = pairs.iter().map(|(key, value)| (key, Text::new(value))).collect();
    objects.update_all(build, |object| {
        // Each pair's value is one node wherever it is added; see `links`.
        let (first_link, mut places) = (object.links + 1, 0);
        object.visit(specs, Some((Kind::Map, Tag::Unset)), &build.budget, |map| {
            places += 1;
            let fields = (first_link..).zip(&values).map(|(link, (key, value))| {
                (key.as_str(), Node { link, ..Node::scalar(value.clone(), Tag::Str) })
            });
            tree::set_fields(map, fields)
        })?;
        object.links += values.len() as u32;
        object.shares_nodes |= places > 1;
        Ok(())
    })
}
