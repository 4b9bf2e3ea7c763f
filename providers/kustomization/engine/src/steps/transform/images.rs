//! Image names, tags and digests.

use interlock_goyaml::{Body, Node, Tag};
use regex_lite::Regex;

use crate::base::error::Result;
use crate::base::limits::Budget;
use crate::base::pattern;
use crate::base::text::or;
use crate::config::{Image, Spec};
use crate::load::context::Build;
use crate::nodes::tree::{self, Kind};
use crate::steps::objects::Objects;

/// Looks in every container list and then at the specs, so a tag suffix can land twice.
pub(crate) fn set(
    image: &Image,
    specs: &[Spec],
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    let name = &image.name;
    let whole = || format!("^{name}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$");
    let regex = (!pattern::is_dotted(name)).then(|| pattern::compile(&whole(), name));
    let change = Change { image, regex, budget: &build.budget };
    objects.update_all(build, |object| {
        if object.id.kind == "CustomResourceDefinition" {
            return Ok(());
        }
        change.in_containers(&mut object.node)?;
        object.visit(specs, None, &build.budget, |field| change.apply(field))
    })
}

struct Change<'a> {
    image: &'a Image,
    budget: &'a Budget,
    /// kustomize does not escape the name, and meets a fault in it only at the first image.
    regex: Option<Result<Regex>>,
}

impl Change<'_> {
    fn in_containers(&self, node: &mut Node) -> Result<()> {
        match &mut node.body {
            Body::Scalar(_) => Ok(()),
            Body::Seq(items) => items.iter_mut().try_for_each(|item| self.in_containers(item)),
            Body::Map(entries) => entries.iter_mut().try_for_each(|entry| {
                self.in_containers(&mut entry.value)?;
                if entry.key != "containers" && entry.key != "initContainers" {
                    return Ok(());
                }
                tree::items_mut(&mut entry.value).iter_mut().try_for_each(|container| {
                    Kind::Map.check(container).map_err(|error| error.during(&entry.key))?;
                    container.get_mut("image").map_or(Ok(()), |field| self.apply(field))
                })
            }),
        }
    }

    fn matches(&self, text: &str) -> Result<bool> {
        if let Some(regex) = &self.regex {
            return Ok(regex.as_ref().map_err(Clone::clone)?.is_match(text));
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_.{}-".contains(c);
        Ok(pattern::strip_dotted(&self.image.name, text).is_some_and(|rest| {
            let past = |rest, mark| {
                str::strip_prefix(rest, mark).map_or(rest, |r| r.trim_start_matches(is_word))
            };
            past(past(rest, ":"), "@sha256:").is_empty()
        }))
    }

    fn apply(&self, field: &mut Node) -> Result<()> {
        Kind::Scalar.check(field).map_err(|error| error.during("image"))?;
        if !self.matches(field.text())? {
            return Ok(());
        }
        let Image { new_name, new_tag, tag_suffix, digest: new_digest, .. } = self.image;
        let (name, tag, digest) = split(field.text());
        let (tag, digest) = if !new_tag.is_empty() || !new_digest.is_empty() {
            (new_tag.clone(), new_digest.as_str())
        } else {
            (format!("{tag}{tag_suffix}"), if tag_suffix.is_empty() { digest } else { "" })
        };
        let mut text = or(new_name, name).to_owned();
        for (mark, part) in [(":", &*tag), ("@", digest)] {
            if !part.is_empty() {
                text.extend([mark, part]);
            }
        }
        self.budget.spend(text.len())?;
        tree::set_scalar(field, text, Tag::Unset)
    }
}

/// A `:` before the first `/` is a registry's port.
fn split(image: &str) -> (&str, &str, &str) {
    let host = image.find('/').unwrap_or(0);
    let cut = |text, mark| match str::get(text, host..).and_then(|rest| rest.find(mark)) {
        Some(index) => (&text[..host + index], &text[host + index + 1..]),
        None => (text, ""),
    };
    let (rest, digest) = cut(image, '@');
    let (name, tag) = cut(rest, ':');
    (name, tag, digest)
}
