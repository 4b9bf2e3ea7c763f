//! Copying a field of one object into fields of others.

use interlock_goyaml::{Body, Node, Tag, write_json, write_json_indented, write_v3};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::base::options::Dialect;
use crate::base::text::or;
use crate::config::{
    At, FieldOptions, Mode, Replacement, ReplacementTarget, Source, Target, decode,
};
use crate::load::context::Build;
use crate::load::loader::Loader;
use crate::nodes::field_path::{self, at, at_mut, locate, search};
use crate::nodes::links;
use crate::nodes::tree::{self, Kind};
use crate::resource::gvk::Gvk;
use crate::resource::id::IdRef;
use crate::resource::object::Object;
use crate::steps::objects::{Objects, Slot};
use crate::steps::selector::Selector;

const DEFAULT_PATH: &str = "metadata.name";

pub(crate) fn run(
    entries: &[At<Replacement>],
    file: &str,
    objects: &mut Objects,
    loader: &Loader,
) -> Result<()> {
    entries.iter().try_for_each(|entry| {
        let outcome = match entry.path.as_str() {
            "" => replace(entry, objects, loader.build),
            _ if entry.source.is_some() || !entry.targets.is_empty() => {
                Err(Error::new("cannot specify both path and inline replacement"))
            }
            path => loader.read(path).and_then(|content| {
                from_file(&content, objects, loader.build)
                    .map_err(|e| e.in_file(loader.label(path)))
            }),
        };
        outcome.map_err(|error| error.via(file, entry.line))
    })
}

fn from_file(content: &[u8], objects: &mut Objects, build: &Build) -> Result<()> {
    let node = build.budget.read_v2(content)?;
    let entries: Vec<At<Replacement>> = match node.body {
        Body::Seq(_) => decode(&node, Mode::Lenient)?,
        Body::Map(_) => vec![decode(&node, Mode::Lenient)?],
        Body::Scalar(_) => fail!("unsupported replacement type; write one replacement or a list"),
    };
    entries
        .iter()
        .try_for_each(|e| replace(e, objects, build).map_err(|error| error.on_line(e.line)))
}

fn replace(replacement: &Replacement, objects: &mut Objects, build: &Build) -> Result<()> {
    let (mut value, live) = match (&replacement.source, &replacement.source_value) {
        (Some(_), Some(_)) => fail!("source and sourceValue are mutually exclusive"),
        (Some(source), _) if !replacement.targets.is_empty() => read_source(source, objects)?,
        (_, Some(text)) if !replacement.targets.is_empty() => {
            (Node::scalar(text, Tag::Unset), None)
        }
        _ => fail!("replacements must specify a source and at least one target"),
    };
    for target in &replacement.targets {
        let default = [DEFAULT_PATH.to_owned()];
        let paths = if target.field_paths.is_empty() { &default } else { &target.field_paths[..] };
        let paths: Vec<_> =
            paths.iter().map(|path| Ok((path, field_path::split(path)?))).collect::<Result<_>>()?;
        for slot in select(target, objects, build.options.dialect)? {
            for (path, steps) in &paths {
                let write =
                    Write { value: &value, options: &target.options, budget: &build.budget };
                objects.update(slot, build, |object| {
                    let written = object.edit(reaches_annotations(steps), |n| write.at(n, steps));
                    written
                        .map_err(|error| error.during(format_args!("replacement target {path:?}")))
                })?;
                // kustomize holds the source itself, so a write to it shows in later targets.
                if let Some((_, source)) = live.as_ref().filter(|(own, _)| *own == slot) {
                    value = objects.get(slot).and_then(|o| read(o, source).ok()?).unwrap_or(value);
                }
            }
        }
    }
    Ok(())
}

fn reaches_annotations(path: &[String]) -> bool {
    match path {
        [first] => first == "metadata",
        [first, second] => first == "metadata" && second == "annotations",
        _ => path.iter().any(|step| step.starts_with(crate::nodes::history::INTERNAL)),
    }
}

fn read(object: &Object, path: &[String]) -> Result<Option<Node>> {
    let find =
        |node: &Node| Ok(locate(node, path)?.and_then(|place| at(node, &place)).map(links::copy));
    if !reaches_annotations(path) {
        return find(&object.node);
    }
    let mut node = object.node.clone();
    object.history.expose(&mut node)?;
    find(&node)
}

/// The value, and where it is unless it is only a part of a field.
type Sourced = (Node, Option<(Slot, Vec<String>)>);

fn read_source(source: &Source, objects: &Objects) -> Result<Sourced> {
    let Source { group, version, kind, name, namespace, field_path, options } = source;
    let wanted =
        IdRef { gvk: Gvk { group, version, kind }, name, namespace, cluster_scoped: false };
    let mut found = objects.candidates(Some(name.as_str()).filter(|name| !name.is_empty()));
    found.retain(|(_, object)| object.all_ids().any(|id| wanted.selects(id)));
    let (slot, object) = match found[..] {
        [one] => one,
        [] => fail!("nothing selected by {wanted}"),
        _ => fail!("multiple matches for selector {wanted}; a source must be one object"),
    };
    let path = or(field_path, DEFAULT_PATH);
    let steps = field_path::split(path)?;
    let value = read(object, &steps).map_err(|error| object.mention(error.during(path)))?;
    let Some(mut value) = value.filter(|value| !value.is_empty()) else {
        fail!("fieldPath `{path}` is missing for replacement source {}", object.id)
    };
    if options.delimiter.is_empty() {
        return Ok((value, Some((slot, steps))));
    }
    if !value.is_scalar() {
        fail!("delimiter option can only be used with scalar nodes");
    }
    let (text, index) = (tree::text(&value), options.index);
    match usize::try_from(index).ok().and_then(|index| text.split(&options.delimiter).nth(index)) {
        Some(part) => tree::set_text(&mut value, part),
        None => fail!("options.index {index} is out of bounds for the value at `{path}`"),
    }
    Ok((value, None))
}

fn select(target: &ReplacementTarget, objects: &Objects, dialect: Dialect) -> Result<Vec<Slot>> {
    let Some(select) = &target.select else { fail!("target must specify resources to select") };
    let compile = |target| match dialect {
        Dialect::V5_8 => Ok((target, Selector::new(target)?)) as Result<_>,
        Dialect::V5_7 => Ok((target, Selector::literal(target)?)),
    };
    let has_id = |(target, selector): &(&Target, Selector), object: &Object| {
        object.all_ids().any(|id| match dialect {
            Dialect::V5_8 => selector.matches_id(id),
            Dialect::V5_7 => target.id().selects(id),
        })
    };
    let select = compile(select)?;
    let rejects = target.reject.iter().map(compile).collect::<Result<Vec<_>>>()?;
    // A faulty label selector is an error even where no name matches.
    let name = select.1.name.literal().filter(|_| !select.0.has_metadata());
    let mut selected = Vec::new();
    for (slot, object) in objects.candidates(name) {
        let mut wanted = select.1.matches_metadata(object)?;
        for reject in &rejects {
            wanted = wanted && !(reject.0.has_metadata() && reject.1.matches_metadata(object)?);
        }
        let is_rejected =
            |reject: &(&Target, Selector)| reject.0.has_id() && has_id(reject, object);
        if wanted && has_id(&select, object) && !rejects.iter().any(is_rejected) {
            selected.push(slot);
        }
    }
    Ok(selected)
}

struct Write<'a> {
    value: &'a Node,
    options: &'a FieldOptions,
    budget: &'a Budget,
}

impl Write<'_> {
    fn at(&self, object: &mut Node, path: &[String]) -> Result<()> {
        if self.in_embedded(object, path).is_some() {
            return Ok(());
        }
        self.each(object, path, &self.options.delimiter)
    }

    fn each(&self, root: &mut Node, path: &[String], delimiter: &str) -> Result<()> {
        let found =
            search(root, path, self.options.create.then(|| Kind::of(self.value)), self.budget)?;
        if found.is_empty() {
            fail!("unable to find field; check the path, or set options.create");
        }
        for address in found.iter().flatten() {
            self.budget.spend_on_copy(self.value, address.len())?;
            match at_mut(root, address) {
                Some(field) if !delimiter.is_empty() => self.splice(field, delimiter)?,
                Some(field) if field.is_scalar() => tree::set_text(field, tree::text(self.value)),
                Some(field) => *field = self.value.clone(),
                None => {}
            }
        }
        Ok(())
    }

    fn splice(&self, field: &mut Node, delimiter: &str) -> Result<()> {
        if !field.is_scalar() {
            fail!("delimiter option can only be used with scalar nodes");
        }
        self.budget.spend(field.text().matches(delimiter).count() * size_of::<&str>())?;
        let mut parts: Vec<_> = field.text().split(delimiter).collect();
        match usize::try_from(self.options.index).map(|index| parts.get_mut(index)) {
            Ok(Some(part)) => *part = self.value.value(),
            Ok(None) => parts.push(self.value.value()),
            Err(_) => parts.insert(0, self.value.value()),
        }
        let text = parts.join(delimiter);
        tree::set_text(field, text);
        Ok(())
    }

    /// Writes into the JSON or YAML in a string, if the path leads through one.
    fn in_embedded(&self, object: &mut Node, path: &[String]) -> Option<()> {
        let (address, inner) = (1..path.len()).find_map(|length| {
            let (outer, inner) = path.split_at(length);
            let address = locate(object, outer).ok()??;
            at(object, &address)?.is_scalar().then_some((address, inner))
        })?;
        let field = at_mut(object, &address)?;
        let old = tree::text(field);
        let mut document = self.budget.read_embedded(&old).ok()??;
        self.each(&mut document, inner, "").ok()?;
        let mut text = String::new();
        if !old.trim_start().starts_with(['{', '[']) {
            text = write_v3(&document).ok()?.trim().to_owned();
        } else if old.contains('\n') && old.contains("  ") {
            write_json_indented(&document, &mut text).ok()?;
        } else {
            write_json(&document, &mut text).ok()?;
        }
        self.budget.spend(text.len()).ok()?;
        tree::set_text(field, text);
        Some(())
    }
}
