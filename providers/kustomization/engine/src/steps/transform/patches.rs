//! The three fields that hold patches.

use interlock_goyaml::{Node, Tag};

use crate::base::error::{Error, Result, fail};
use crate::config::{At, Patch, PatchOptions, Target};
use crate::load::context::Build;
use crate::load::loader::Loader;
use crate::nodes::json_patch::JsonPatch;
use crate::nodes::{documents, history, metadata, tree};
use crate::resource::id::Id;
use crate::resource::merge;
use crate::resource::object::Object;
use crate::steps::objects::{Objects, Slot};
use crate::steps::selector::Selector;

/// Where a patch's text is, for errors.
#[derive(Clone, Copy)]
enum Source<'a> {
    Inline,
    File(&'a str, &'a Loader<'a>),
}

impl Source<'_> {
    fn blame(self, error: Error) -> Error {
        match self {
            Self::Inline => error.inside("the inline patch"),
            Self::File(path, loader) => error.in_file(loader.label(path)),
        }
    }
}

fn read<'a>(inline: &str, path: &'a str, loader: &'a Loader) -> Result<(Vec<u8>, Source<'a>)> {
    match (inline.is_empty(), path.is_empty()) {
        (true, true) => fail!("must specify one of patch and path"),
        (false, false) => fail!("patch and path can't be set at the same time"),
        (false, true) => Ok((inline.into(), Source::Inline)),
        (true, false) => Ok((loader.read(path)?, Source::File(path, loader))),
    }
}

/// An entry of `patches`, which is a merge patch if it can be read as one.
pub(crate) fn either(patch: &Patch, objects: &mut Objects, loader: &Loader) -> Result<()> {
    let (text, source) = read(patch.patch.trim(), &patch.path, loader)?;
    let (build, target) = (loader.build, patch.target.as_ref());
    let outcome = match documents::parse(&text, &build.budget) {
        Ok(merges) => merge_patches(merges, target, patch.options, objects, build),
        Err(as_merge) => match JsonPatch::parse(&text, loader.budget()) {
            Ok(json) => json_patch(&json, target, true, objects, build),
            Err(as_json) => {
                let starts_list = |line: &[u8]| matches!(line, [b'[', ..] | [b'-', b' ', ..]);
                let mut lines = text.split(|&b| b == b'\n').map(<[u8]>::trim_ascii_start);
                let first =
                    lines.find(|l| !l.is_empty() && !l.starts_with(b"#") && !l.starts_with(b"---"));
                let error = if first.is_some_and(starts_list) { as_json } else { as_merge };
                Err(error.during("unable to parse SM or JSON patch"))
            }
        },
    };
    outcome.map_err(|error| source.blame(error))
}

/// An entry of `patchesJson6902`.
pub(crate) fn json6902(patch: &Patch, objects: &mut Objects, loader: &Loader) -> Result<()> {
    if patch.target.as_ref().is_none_or(|target| target.name.is_empty()) {
        fail!("must specify the target name");
    }
    let (text, source) = read(&patch.patch, &patch.path, loader)?;
    let outcome = JsonPatch::parse(&text, loader.budget()).and_then(|json| match json.is_empty() {
        true => fail!("patch appears to be empty"),
        false => json_patch(&json, patch.target.as_ref(), false, objects, loader.build),
    });
    outcome.map_err(|error| source.blame(error))
}

/// All of `patchesStrategicMerge`, whose entries are patches or paths.
pub(crate) fn strategic_merge(
    entries: &[At<String>],
    file: &str,
    objects: &mut Objects,
    loader: &Loader,
) -> Result<()> {
    let mut count = 0;
    for entry in entries {
        let mut run = || {
            let (patches, source) = match documents::parse(entry.as_bytes(), loader.budget()) {
                Err(_) if !entry.contains('\n') => (
                    documents::parse(&loader.read(entry)?, loader.budget()),
                    Source::File(entry, loader),
                ),
                inline => (inline, Source::Inline),
            };
            let apply = |patch: Node| {
                count += 1;
                let slot = target_of(&patch, objects, loader.build)?;
                merge_into_all(patch, &[slot], PatchOptions::default(), objects, loader.build)
            };
            let outcome = patches.and_then(|patches| patches.into_iter().try_for_each(apply));
            outcome.map_err(|error| source.blame(error))
        };
        run().map_err(|error| error.via(file, entry.line))?;
    }
    if count == 0 {
        let line = entries.first().map_or(0, |entry| entry.line);
        return Err(Error::new("patch appears to be empty").via(file, line));
    }
    Ok(())
}

fn merge_patches(
    mut patches: Vec<Node>,
    target: Option<&Target>,
    options: PatchOptions,
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    if options.allow_name_change || options.allow_kind_change {
        // kustomize notes the option in the patch's annotations, which makes them strings.
        for patch in &mut patches {
            metadata::edit(patch, "annotations", |_| {})?;
        }
    }
    let Some(target) = target else {
        return patches.into_iter().try_for_each(|patch| {
            let (slot, line) = (target_of(&patch, objects, build)?, patch.line);
            let merged = objects.update(slot, build, |o| merge_into(o, patch, options, build));
            merged.map_err(|error| error.on_line(line))
        });
    };
    if patches.len() > 1 {
        fail!("Multiple Strategic-Merge Patches in one `patches` entry cannot have a `target`");
    }
    let Some(patch) = patches.pop() else { return Ok(()) };
    let slots = Selector::new(target)?.select(objects)?;
    merge_into_all(patch, &slots, options, objects, build)
}

/// The one object that has or had the patch's id.
fn target_of(patch: &Node, objects: &Objects, build: &Build) -> Result<Slot> {
    let mut id = Id::default();
    id.follow(patch, &build.schemas);
    let message = match objects.ever_known_as(id.borrow())[..] {
        [slot] => return Ok(slot),
        [] => format!(
            "no matches for Id {id}; check the patch's apiVersion, kind, name and namespace"
        ),
        _ => format!("multiple matches for Id {id}; give the patch a target"),
    };
    Err(Error::new(message).on_line(patch.line))
}

fn merge_into_all(
    mut patch: Node,
    slots: &[Slot],
    options: PatchOptions,
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    if !slots.is_empty() {
        metadata::edit(&mut patch, "labels", |_| {})?;
        metadata::edit(&mut patch, "annotations", |_| {})?;
        let [name, namespace] =
            ["name", "namespace"].map(|key| metadata::field(&patch, key).to_owned());
        metadata::set(&mut patch, "name", &name)?;
        metadata::set_namespace(&mut patch, &namespace)?;
    }
    for &slot in slots {
        let merged = objects.update(slot, build, |object| {
            build.budget.spend_on_copy(&patch, 0)?;
            let mut patch = patch.clone();
            tree::set_field(
                &mut patch,
                "apiVersion",
                Node::scalar(object.id.api_version(), Tag::Unset),
            )?;
            merge_into(object, patch, options, build)
        });
        merged.map_err(|error| error.on_line(patch.line))?;
    }
    objects.check_unique()
}

fn merge_into(
    object: &mut Object,
    mut patch: Node,
    options: PatchOptions,
    build: &Build,
) -> Result<()> {
    let PatchOptions { allow_name_change, allow_kind_change } = options;
    if allow_name_change || allow_kind_change {
        object.remember_id()?;
    }
    let reaches_annotations =
        ["annotations", "$patch"].iter().any(|k| metadata::get(&patch, k).is_some());
    let merge =
        |node: &mut Node| merge::into_object(node, &mut patch, &build.schemas, &build.budget);
    if !object.edit(reaches_annotations, merge)? || object.node.is_empty() {
        object.node = Node::null();
        return Ok(());
    }
    let (node, was) = (&mut object.node, &object.id);
    if !allow_kind_change {
        tree::set_field(node, "kind", Node::scalar(was.kind.clone(), Tag::Unset))?;
    }
    if !allow_name_change {
        metadata::set(node, "name", &was.name)?;
    }
    metadata::set_namespace(node, &was.namespace)
}

/// Only a patch under `patches` lets references follow a rename.
fn json_patch(
    patch: &JsonPatch,
    target: Option<&Target>,
    remembers_id: bool,
    objects: &mut Objects,
    build: &Build,
) -> Result<()> {
    let Some(target) = target else { fail!("must specify a target for JSON patch") };
    for slot in Selector::new(target)?.select(objects)? {
        if let Some(object) = objects.get_mut(slot) {
            JsonPatch::prepare(&mut object.node).map_err(|error| object.blame(error))?;
        }
        objects.update(slot, build, |object| {
            if remembers_id {
                object.remember_id()?;
            }
            let mut kept = metadata::strings(&object.node, "annotations")?;
            kept.retain(|key, _| history::is_internal(key));
            let history = patch.reads_fields().then(|| object.history.clone());
            object.shares_nodes = false;
            object.edit(history.is_some(), |node| patch.apply(node, &build.budget))?;
            if let Some(history) = history {
                object.history = history;
            }
            object.edit_annotations(|all| all.extend(kept))
        })?;
    }
    Ok(())
}
