//! Finding the fields that a spec names.

use std::borrow::Cow;

use interlock_goyaml::{Body, MAX_DEPTH, Node, Tag};

use super::Spec;
use crate::base::error::{Result, fail};
use crate::base::limits::{Budget, FIELD_BYTES, members_bytes};
use crate::nodes::links;
use crate::nodes::tree::{self, Kind};
use crate::resource::object::Object;

/// What a transformer makes of a missing last field, if the spec allows.
pub(crate) type Create = Option<(Kind, Tag)>;

type Visitor<'a> = &'a mut dyn FnMut(&mut Node) -> Result<()>;

impl Object {
    /// Calls `visit` on each field of each spec that fits this object's kind.
    pub(crate) fn visit(
        &mut self,
        specs: &[Spec],
        create: Create,
        budget: &Budget,
        mut visit: impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        for spec in specs.iter().filter(|spec| spec.gvk().selects(self.id.gvk())) {
            let create = if spec.create { create } else { None };
            visit_path(&mut self.node, &spec.path, create, budget, &mut visit)?;
        }
        Ok(())
    }
}

/// Calls `visit` on each field at `path`, which fans out over lists and stops at null. `budget` pays
/// for the fields that are created, and for what `visit` adds to a field or its direct members.
pub(crate) fn visit_path(
    object: &mut Node,
    path: &str,
    create: Create,
    budget: &Budget,
    visit: Visitor,
) -> Result<()> {
    if create.is_some() && path.len() > MAX_DEPTH && path.matches('/').count() >= MAX_DEPTH {
        fail!("a field spec's path has more than {MAX_DEPTH} parts");
    }
    let mut touched = false;
    let mut visit = |node: &mut Node| {
        let old_length = node.text().len();
        let old_members = members_bytes(node);
        visit(node)?;
        touched |= links::touched(node);
        // An object's history may keep the old text, so a longer one is paid for in full.
        if node.text().len() > old_length {
            budget.spend(node.text().len())?;
        }
        Ok(budget.spend(members_bytes(node).saturating_sub(old_members))?)
    };
    descend(object, path.strip_prefix('/').unwrap_or(path), create, budget, &mut visit)
        .map_err(|error| error.during(format_args!("at {path}")))?;
    if touched {
        links::settle(object);
    }
    Ok(())
}

fn descend(
    node: &mut Node,
    path: &str,
    create: Create,
    budget: &Budget,
    visit: Visitor,
) -> Result<()> {
    match &mut node.body {
        _ if node.tag == Tag::Null => return Ok(()),
        Body::Scalar(_) => fail!("expected sequence or mapping node"),
        Body::Seq(items) => {
            return items.iter_mut().try_for_each(|i| descend(i, path, create, budget, visit));
        }
        Body::Map(_) => {}
    }
    let (step, rest) = first_step(path);
    let (name, is_list) = step.strip_suffix("[]").map_or((&*step, false), |name| (name, true));
    check_name(name)?;
    let wanted = match create {
        _ if is_list => Some((Kind::List, Tag::Unset)),
        Some(_) if rest.is_some() => Some((Kind::Map, Tag::Unset)),
        last => last,
    };
    let field = match wanted {
        Some((kind, _)) if !is_list => {
            if node.get(name.trim()).is_none() {
                budget.spend(FIELD_BYTES + name.len())?;
            }
            tree::ensure(node, name.trim(), kind)?
        }
        _ => node.get_mut(name.trim()),
    };
    let Some(field) = field else { return Ok(()) };
    if let Some((kind, tag)) = wanted.filter(|_| field.is_null()) {
        field.tag = tag;
        if kind != Kind::Scalar {
            field.body = kind.empty().body;
        }
    }
    match rest {
        Some(rest) => descend(field, rest, create, budget, visit),
        None => visit(field),
    }
}

/// Cuts at the first `/` that is not written `\/`.
fn first_step(path: &str) -> (Cow<'_, str>, Option<&str>) {
    let mut escaped = false;
    let mut last = 0;
    let end = path.bytes().position(|byte| {
        let is_end = byte == b'/' && last != b'\\';
        escaped |= byte == b'/' && !is_end;
        last = byte;
        is_end
    });
    let (step, rest) = end.map_or((path, None), |end| (&path[..end], path.get(end + 1..)));
    (if escaped { step.replace("\\/", "/").into() } else { step.into() }, rest)
}

fn check_name(name: &str) -> Result<()> {
    let selects_item = match name.as_bytes() {
        [] => fail!("cannot set or create an empty field name"),
        [b'-' | b'*'] | [b'[', .., b']'] => true,
        [b'0'..=b'9' | b'-' | b'+', ..] => name.parse::<i64>().is_ok(),
        _ => false,
    };
    if selects_item {
        fail!("a field spec cannot pick the list item '{name}'; it covers all items");
    }
    Ok(())
}
