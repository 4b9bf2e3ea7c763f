//! JSON patches as kustomize applies them, which is laxer than RFC 6902.

use std::borrow::Cow;
use std::collections::HashMap;

use interlock_goyaml::{
    Body, Entry, NODE_BYTES, Node, Numbers, Style, Tag, Text, from_json, through_json,
};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::Budget;
use crate::nodes::tree::Kind;

/// Up to this many writes to one map search it one by one.
const FEW_OPERATIONS: usize = 8;

pub(crate) struct JsonPatch(Node);

impl JsonPatch {
    pub fn parse(text: &[u8], budget: &Budget) -> Result<Self> {
        let operations =
            if text.starts_with(b"[") { budget.read_json(text) } else { budget.read_v2(text) }?;
        let mut parts = operations.items().iter().map(|item| (Kind::Map, item));
        let odd = parts.find(|(kind, node)| kind.check(node).is_err()).map(|(_, node)| node);
        match odd.or(Kind::List.check(&operations).err().map(|_| &operations)) {
            Some(odd) => Err(Error::new("a JSON patch must be a list of maps").on_line(odd.line)),
            None => Ok(Self(operations)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it does more than write.
    pub fn reads_fields(&self) -> bool {
        let names = self.0.items().iter().filter_map(|operation| operation.get("op"));
        names.map(Node::text).any(|name| matches!(name, "copy" | "move" | "test"))
    }

    /// The first step: the object is written as JSON, which types and rounds its scalars.
    pub fn prepare(object: &mut Node) -> Result<()> {
        Ok(through_json(object, Numbers::Float)?)
    }

    pub fn apply(&self, object: &mut Node, budget: &Budget) -> Result<()> {
        for operations in
            self.0.items().chunk_by(|a, b| set_map(a).is_some() && set_map(a) == set_map(b))
        {
            if operations.len() > FEW_OPERATIONS
                && let Some(map) = map_set_by(operations, object)
            {
                set_all(operations, map, budget)?;
                continue;
            }
            for operation in operations {
                run(operation, object, budget).map_err(|error| error.on_line(operation.line))?;
            }
        }
        if Kind::of(object) != Kind::Map {
            fail!("the patch leaves something other than a map");
        }
        Ok(())
    }
}

/// The path of an `add` or a `replace`. In a map, both set a field whether it is there or not.
fn set_path(operation: &Node) -> Option<&str> {
    let text = |key| operation.get(key).filter(|value| value.tag == Tag::Str).map(Node::text);
    if matches!(text("op")?, "add" | "replace") { text("path") } else { None }
}

/// That path without its last key.
fn set_map(operation: &Node) -> Option<&str> {
    Some(set_path(operation)?.rsplit_once('/')?.0)
}

fn map_set_by<'a>(operations: &[Node], object: &'a mut Node) -> Option<&'a mut Node> {
    let parent = Pointer::to(object, set_path(operations.first()?)?).ok()?.parent;
    if Kind::of(parent) == Kind::Map { Some(parent) } else { None }
}

/// Carries out many writes to one map in linear time.
fn set_all(operations: &[Node], map: &mut Node, budget: &Budget) -> Result<()> {
    map.style = Style::Plain;
    let Body::Map(entries) = &mut map.body else { return Ok(()) };
    let keys = entries.iter().map(|entry| entry.key.clone());
    let mut places: HashMap<Text, usize> = keys.zip(0..entries.len()).rev().collect();
    for operation in operations {
        let path = set_path(operation).unwrap_or_default();
        let key = unescape(path.rsplit('/').next().unwrap_or_default());
        let value = value_of(operation).map_err(|error| error.on_line(operation.line))?;
        pay_for(&value, path, budget).map_err(|error| error.on_line(operation.line))?;
        let place = *places.entry(Text::new(&key)).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(entry) => entry.value = value,
            None => entries.push(new_field(&key, value)),
        }
    }
    Ok(())
}

fn value_of(operation: &Node) -> Result<Node> {
    let mut value = operation.get("value").cloned().unwrap_or_else(Node::null);
    from_json(&mut value)?;
    Ok(value)
}

fn pay_for(value: &Node, path: &str, budget: &Budget) -> Result<()> {
    budget.spend(NODE_BYTES + path.len())?;
    Ok(budget.spend_on_copy(value, path.matches('/').count())?)
}

fn unescape(key: &str) -> Cow<'_, str> {
    if key.contains('~') { key.replace("~1", "/").replace("~0", "~").into() } else { key.into() }
}

fn new_field(key: &str, value: Node) -> Entry {
    Entry { key_tag: Tag::Str, key_style: Style::Double, ..Entry::new(key, value) }
}

fn run(operation: &Node, object: &mut Node, budget: &Budget) -> Result<()> {
    let text = |key| match operation.get(key) {
        Some(value) if value.tag == Tag::Str => Ok(value.text()),
        _ => fail!("the operation needs a string `{key}`"),
    };
    let (name, path) = (text("op")?, text("path")?);
    let value = || value_of(operation);
    let put = |object: &mut Node, value: Node| {
        pay_for(&value, path, budget)?;
        Pointer::to(object, path)?.add(value)
    };
    let outcome = (|| match name {
        "add" => put(object, value()?),
        "remove" => Pointer::to(object, path)?.remove().map(drop),
        "replace" if path.is_empty() => {
            let value = value()?;
            pay_for(&value, path, budget).map(|()| *object = value)
        }
        "replace" => {
            let mut pointer = Pointer::to(object, path)?;
            match pointer.get()? {
                Some(old) => {
                    let value = value()?;
                    pay_for(&value, path, budget).map(|()| *old = value)
                }
                None => put(object, value()?),
            }
        }
        "move" => Pointer::to(object, text("from")?)?.remove().and_then(|value| put(object, value)),
        "copy" => {
            let value = Pointer::to(object, text("from")?)?.get()?.cloned();
            put(object, value.unwrap_or_else(Node::null))
        }
        "test" => test(object, path, operation.get("value")),
        _ => fail!("unexpected kind; use add, remove, replace, move, copy or test"),
    })();
    outcome
        .map_err(|error| error.during(format_args!("{name} operation does not apply at '{path}'")))
}

fn test(object: &mut Node, path: &str, wanted: Option<&Node>) -> Result<()> {
    let found = match path {
        "" => Some(&*object),
        _ => Pointer::to(object, path)?.into_value()?.map(|value| &*value),
    };
    let passes = match (found.filter(|v| !v.is_null()), wanted.filter(|v| !v.is_null())) {
        (Some(found), Some(wanted)) => equal(found, wanted),
        (found, wanted) => found.is_none() && wanted.is_none(),
    };
    if !passes {
        fail!("testing value failed");
    }
    Ok(())
}

fn equal(a: &Node, b: &Node) -> bool {
    match (&a.body, &b.body) {
        (Body::Scalar(x), Body::Scalar(y)) => x == y && (a.tag == Tag::Str) == (b.tag == Tag::Str),
        (Body::Seq(x), Body::Seq(y)) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| equal(x, y))
        }
        (Body::Map(x), Body::Map(y)) => {
            x.len() == y.len()
                && x.iter().all(|x| b.get(&x.key).is_some_and(|y| equal(&x.value, y)))
        }
        _ => false,
    }
}

/// A key or index in a map or list, which need not be there.
struct Pointer<'a, 'k> {
    parent: &'a mut Node,
    key: Cow<'k, str>,
}

impl<'a, 'k> Pointer<'a, 'k> {
    /// Text before the first `/` is ignored.
    fn to(object: &'a mut Node, path: &'k str) -> Result<Self> {
        let mut keys = path.split('/').skip(1).map(unescape);
        let Some(key) = keys.next() else { fail!("doc is missing path; start it with '/'") };
        let mut pointer = Self { parent: object, key };
        for key in keys {
            let missing = pointer.key.clone();
            match pointer.into_value() {
                Ok(Some(parent)) if !parent.is_scalar() => pointer = Self { parent, key },
                _ => fail!("doc is missing path: there is no map or list at '{missing}'"),
            }
        }
        Ok(pointer)
    }

    /// A negative index counts from the end.
    fn index(&self, places: usize) -> Result<usize> {
        let index = self.key.parse::<isize>().ok().and_then(|index| match index {
            0.. => Some(index.unsigned_abs()),
            _ => places.checked_add_signed(index),
        });
        match index.filter(|&index| index < places) {
            Some(index) => Ok(index),
            None => {
                fail!("invalid index '{}' in a list of {}", self.key, self.parent.items().len())
            }
        }
    }

    fn get(&mut self) -> Result<Option<&mut Node>> {
        Pointer { parent: self.parent, key: Cow::Borrowed(&self.key) }.into_value()
    }

    fn into_value(self) -> Result<Option<&'a mut Node>> {
        if Kind::of(self.parent) != Kind::List {
            return Ok(self.parent.get_mut(&self.key));
        }
        let index = self.index(self.parent.items().len())?;
        Ok(crate::nodes::tree::items_mut(self.parent).get_mut(index))
    }

    fn add(self, value: Node) -> Result<()> {
        let end = self.parent.items().len();
        let is_list = Kind::of(self.parent) == Kind::List;
        let index = if is_list && self.key != "-" { self.index(end + 1)? } else { end };
        // An empty collection was in brackets, but is not once it has content.
        self.parent.style = Style::Plain;
        match &mut self.parent.body {
            Body::Seq(items) => items.insert(index, value),
            Body::Map(entries) => match entries.iter_mut().find(|entry| entry.key == *self.key) {
                Some(entry) => entry.value = value,
                None => entries.push(new_field(&self.key, value)),
            },
            Body::Scalar(_) => fail!("doc is missing path"),
        }
        Ok(())
    }

    fn remove(self) -> Result<Node> {
        let removed = match Kind::of(self.parent) {
            Kind::List => {
                let index = self.index(self.parent.items().len())?;
                let Body::Seq(items) = &mut self.parent.body else { fail!("not a list") };
                Some(items.remove(index))
            }
            _ => self.parent.remove(&self.key),
        };
        if self.parent.is_empty() {
            self.parent.style = Style::Flow;
        }
        removed.ok_or_else(|| Error::new("unable to remove nonexistent key"))
    }
}
