//! `vars`: values that `$(NAME)` stands for in certain fields.

use std::cell::Cell;
use std::collections::BTreeMap;

use interlock_goyaml::{Body, Node, Style, Tag, Text, format_float};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::base::text::or;
use crate::config::{ObjectRef, Spec, Var};
use crate::load::context::Build;
use crate::nodes::{field_path, tree};
use crate::resource::gvk::Gvk;
use crate::resource::id::IdRef;
use crate::resource::object::Object;
use crate::steps::objects::Objects;

/// The vars declared so far, by name.
#[derive(Default)]
pub(crate) struct Vars(BTreeMap<Text, Declared>);

struct Declared {
    path: String,
    file: String,
    line: u32,
}

struct Value {
    /// `None` for a map or list, which is never put in.
    scalar: Option<(Text, Tag)>,
    used: Cell<bool>,
}

impl Vars {
    /// Ties the var to its object, which may be renamed later.
    pub fn declare(
        &mut self,
        var: &Var,
        file: &str,
        line: u32,
        objects: &mut Objects,
    ) -> Result<()> {
        let ObjectRef { api_version, group, version, kind, name, namespace } = &var.objref;
        let (group, version) = match api_version.split('/').collect::<Vec<_>>()[..] {
            [group, version] => (group, version),
            [version] if !version.is_empty() => (&**group, version),
            _ => (&**group, &**version),
        };
        let wanted =
            IdRef { gvk: Gvk { group, version, kind }, name, namespace, cluster_scoped: false };
        let is_it = |id: IdRef| match namespace.is_empty() {
            true => id.name == name && id.gvk == wanted.gvk,
            false => wanted.same(id),
        };
        let found: Vec<_> =
            objects.named(name).filter(|(_, o)| o.all_ids().any(is_it)).map(|(s, _)| s).collect();
        if found.len() > 1 {
            fail!("found {} matches for var {}; give objref a namespace", found.len(), var.name);
        }
        if let Some(object) = found.first().and_then(|&slot| objects.get_mut(slot)) {
            object.vars.push(var.name.as_str().into());
        }
        let path = or(&var.fieldref.field_path, "metadata.name").to_owned();
        self.insert(var.name.as_str().into(), Declared { path, file: file.into(), line })
    }

    pub fn append(&mut self, other: Self) -> Result<()> {
        other.0.into_iter().try_for_each(|(name, declared)| self.insert(name, declared))
    }

    fn insert(&mut self, name: Text, declared: Declared) -> Result<()> {
        if let Some(Declared { file, line, .. }) = self.0.insert(name.clone(), declared) {
            fail!("var '{name}' already encountered at {file}:{line}; names are global");
        }
        Ok(())
    }

    pub fn resolve(&self, objects: &mut Objects, specs: &[Spec], build: &Build) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut values = BTreeMap::new();
        for (name, Declared { path, file, line }) in &self.0 {
            let value = match objects.iter().find(|(_, object)| object.vars.contains(name)) {
                Some((_, object)) => value_at(object, path).map_err(|error| object.mention(error)),
                None => {
                    Err(Error::new("cannot be mapped to a field in the set of known resources"))
                }
            };
            let scalar =
                value.map_err(|e| e.during(format_args!("var '{name}'")).via(file, *line))?;
            values.insert(name.as_str(), Value { scalar, used: Cell::new(false) });
        }
        let expander = Expander { values: &values, budget: &build.budget };
        objects.update_all(build, |object| {
            object.visit(specs, None, &build.budget, |f| expander.field(f))
        })?;
        let unused: Vec<_> =
            values.iter().filter(|(_, v)| !v.used.get()).map(|(n, _)| *n).collect();
        if !unused.is_empty() {
            build.warn(format!("these vars were never used: {}", unused.join(", ")));
        }
        Ok(())
    }
}

fn value_at(object: &Object, path: &str) -> Result<Option<(Text, Tag)>> {
    let mut steps = Vec::new();
    for step in field_path::split(path)? {
        let indexed = step.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        match indexed.filter(|(_, n)| !n.is_empty() && n.bytes().all(|b| b.is_ascii_digit())) {
            Some((field, index)) => steps.extend([field.to_owned(), index.to_owned()]),
            None => steps.push(step),
        }
    }
    let address = field_path::locate(&object.node, &steps)?;
    let Some(node) = address.and_then(|address| field_path::at(&object.node, &address)) else {
        fail!("field specified in var not found: '{path}'")
    };
    let text = node.text();
    let typed = match node.tag {
        _ if !node.is_scalar() => return Ok(None),
        Tag::Int => text.parse::<i64>().ok().map(|whole| whole.to_string()),
        Tag::Float => text.parse::<f64>().ok().map(format_float),
        Tag::Bool => crate::base::text::go_bool(text).map(|flag| flag.to_string()),
        _ => return Ok(Some((tree::text(node), Tag::Str))),
    };
    match typed {
        Some(text) => Ok(Some((text.into(), node.tag))),
        None => fail!("the value at '{path}' must be a string, a boolean or a decimal number"),
    }
}

struct Expander<'a> {
    values: &'a BTreeMap<&'a str, Value>,
    budget: &'a Budget,
}

impl Expander<'_> {
    fn field(&self, field: &mut Node) -> Result<()> {
        match &mut field.body {
            Body::Scalar(_) => self.scalar(field),
            Body::Map(entries) => entries.iter_mut().try_for_each(|entry| {
                if !matches!(entry.key_tag, Tag::Str | Tag::Unset) {
                    fail!("invalid map key '{}'; put it in quotes", entry.key);
                }
                self.scalar(&mut entry.value)
            }),
            Body::Seq(items) if items.iter().all(tree::is_string) => {
                items.iter_mut().try_for_each(|item| self.scalar(item))
            }
            Body::Seq(_) => fail!("invalid value type expect a string; put each item in quotes"),
        }
    }

    fn lookup(&self, name: &str) -> Option<&(Text, Tag)> {
        let value = self.values.get(name)?;
        value.used.set(value.scalar.is_some());
        value.scalar.as_ref()
    }

    fn scalar(&self, node: &mut Node) -> Result<()> {
        if !tree::is_string(node) {
            return Ok(());
        }
        (node.tag, node.style, node.tagged) = (Tag::Str, Style::Plain, false);
        let text = tree::text(node);
        let alone = text.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        if let Some((value, tag)) = alone.filter(|n| !n.contains(')')).and_then(|n| self.lookup(n))
        {
            tree::set_scalar(node, value.clone(), *tag)?;
        } else if text.contains('$') {
            tree::set_text(node, self.expand(&text)?);
        }
        Ok(())
    }

    fn expand(&self, mut text: &str) -> Result<String> {
        let mut out = String::with_capacity(text.len());
        let mut closes = true;
        while let Some((before, after)) = text.split_once('$') {
            out.push_str(before);
            let opened = after.strip_prefix('(').filter(|_| closes);
            let reference = opened.and_then(|rest| rest.split_once(')'));
            closes &= opened.is_none() || reference.is_some();
            text = match reference.map(|(name, rest)| (name, self.lookup(name), rest)) {
                Some((_, Some((value, _)), rest)) => {
                    self.budget.spend(value.len())?;
                    out.push_str(value);
                    rest
                }
                Some((name, None, rest)) => {
                    out.extend(["$(", name, ")"]);
                    rest
                }
                None if after.starts_with(|c: char| !c.is_ascii()) => {
                    fail!("kustomize garbles a `$` before a non-ASCII character; write `$$`")
                }
                None => {
                    out.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        Ok(out + text)
    }
}
