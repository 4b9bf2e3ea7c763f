//! The dotted paths of replacements and vars, such as `spec.containers.[name=app].image`.

use interlock_goyaml::{Body, Entry, MAX_DEPTH, Node, Tag, write_v3};

use crate::base::error::{Error, Result, fail};
use crate::base::limits::{Budget, FIELD_BYTES};
use crate::base::pattern;
use crate::nodes::tree::{self, Kind};

/// The position of a node among its siblings, and of each of its ancestors.
pub(crate) type Address = Vec<usize>;

/// Cuts at each `separator` that has no `\` before it.
pub(crate) fn split_escaped(path: &str, separator: char) -> Result<Vec<String>> {
    let mut steps: Vec<String> = Vec::new();
    for piece in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match steps.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(piece);
            }
            None => steps.push(piece.into()),
        }
    }
    if steps.len() >= MAX_DEPTH {
        fail!("a field path has {MAX_DEPTH} parts or more");
    }
    Ok(steps)
}

/// A dot in brackets does not split. Such brackets are dropped unless they hold a `=`.
pub(crate) fn split(path: &str) -> Result<Vec<String>> {
    let (mut pieces, mut steps) = (split_escaped(path, '.')?.into_iter(), Vec::new());
    while let Some(mut step) = pieces.next() {
        if step.starts_with('[') && !step.ends_with(']') {
            while let Some(piece) = (!step.ends_with(']')).then(|| pieces.next()).flatten() {
                step = format!("{step}.{piece}");
            }
            if !step.contains('=') {
                step = step.trim_matches(['[', ']']).into();
            }
        }
        steps.push(step);
    }
    Ok(steps)
}

pub(crate) fn at<'a>(node: &'a Node, address: &[usize]) -> Option<&'a Node> {
    address.iter().try_fold(node, |node, &index| match &node.body {
        Body::Map(entries) => entries.get(index).map(|entry| &entry.value),
        _ => node.items().get(index),
    })
}

pub(crate) fn at_mut<'a>(node: &'a mut Node, address: &[usize]) -> Option<&'a mut Node> {
    address.iter().try_fold(node, |node, &index| match &mut node.body {
        Body::Map(entries) => entries.get_mut(index).map(|entry| &mut entry.value),
        Body::Seq(items) => items.get_mut(index),
        Body::Scalar(_) => None,
    })
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
    Every,
    /// With no key, the item itself is compared.
    Item {
        key: &'a str,
        value: &'a str,
    },
}

impl<'a> Step<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        if let Some(inside) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let Some((key, value)) = inside.split_once('=') else {
                fail!("list path element '{text}' must contain fieldName=fieldValue")
            };
            return Ok(Self::Item { key, value });
        }
        Ok(if text == "*" {
            Self::Every
        } else {
            text.parse().map_or(Self::Field(text), Self::Index)
        })
    }
}

/// The one node at `path`, where `[k=v]` compares exactly.
pub(crate) fn locate(root: &Node, path: &[String]) -> Result<Option<Address>> {
    let (mut node, mut address) = (root, Vec::new());
    for text in path.iter().map(|step| step.trim()).filter(|step| !step.is_empty()) {
        let items = || Kind::List.check(node).map(|()| node.items());
        let index = match Step::parse(text)? {
            Step::Every => fail!("wildcard is not supported here; name one item"),
            Step::Field("-") => items()?.len().checked_sub(1),
            Step::Field(_) if text.parse::<i64>().is_ok() => fail!("index {text} is negative"),
            Step::Field(key) => {
                Kind::Map.check(node)?;
                node.entries().iter().position(|entry| entry.key == key)
            }
            Step::Index(index) => items().map(|_| Some(index))?,
            Step::Item { key: "", value } => items()?.iter().position(|item| item.text() == value),
            Step::Item { key, value } => {
                items()?.iter().position(|item| item.get(key).is_some_and(|v| v.text() == value))
            }
        };
        let Some((index, child)) = index.and_then(|i| Some((i, at(node, &[i])?))) else {
            return Ok(None);
        };
        node = child;
        address.push(index);
    }
    Ok(Some(address))
}

/// Every node at `path`, where `[k=v]` searches for a pattern. `create` makes what is missing.
///
/// `None` is a match that is in no tree: kustomize counts it as found, and the write is lost.
pub(crate) fn search(
    root: &mut Node,
    path: &[String],
    create: Option<Kind>,
    budget: &Budget,
) -> Result<Vec<Option<Address>>> {
    let mut search = Search { create, budget, here: Vec::new(), found: Vec::new() };
    search.visit(root, path)?;
    Ok(search.found)
}

struct Search<'a> {
    budget: &'a Budget,
    create: Option<Kind>,
    here: Address,
    found: Vec<Option<Address>>,
}

impl Search<'_> {
    fn visit(&mut self, node: &mut Node, path: &[String]) -> Result<()> {
        let Some((step, rest)) = path.split_first() else {
            self.budget.spend(size_of_val(self.here.as_slice()))?;
            self.found.push(Some(self.here.clone()));
            return Ok(());
        };
        let step = Step::parse(step)?;
        if let Step::Field(key) = step {
            return self.field(node, key, rest);
        }
        Kind::List.check(node)?;
        let count = node.items().len();
        match step {
            Step::Index(index) if index < count => self.child(node, index, rest),
            Step::Index(index) => match self.blank_for(rest).filter(|_| index == count) {
                Some(item) => self.append(node, item, rest),
                None => fail!("index {index} specified but only {count} elements found"),
            },
            Step::Item { key, value } => self.items(node, key, value, rest),
            _ => (0..count).try_for_each(|index| self.child(node, index, rest)),
        }
    }

    fn child(&mut self, parent: &mut Node, index: usize, rest: &[String]) -> Result<()> {
        self.here.push(index);
        let visited = at_mut(parent, &[index]).map_or(Ok(()), |child| self.visit(child, rest));
        self.here.pop();
        visited
    }

    fn detached(&mut self, mut node: Node, rest: &[String]) -> Result<()> {
        let found = search(&mut node, rest, self.create, self.budget)?;
        self.found.extend(found.iter().map(|_| None));
        Ok(())
    }

    /// What to make for a missing node that `rest` continues from.
    fn blank_for(&self, rest: &[String]) -> Option<Node> {
        let last = self.create?;
        Some(match rest.first().map(|next| (next.is_empty(), Step::parse(next))) {
            None | Some((true, _)) => last.empty(),
            Some((_, Ok(Step::Field(_) | Step::Every))) => Kind::Map.empty(),
            Some(_) => Kind::List.empty(),
        })
    }

    fn append(&mut self, list: &mut Node, item: Node, rest: &[String]) -> Result<()> {
        let Body::Seq(items) = &mut list.body else { return self.detached(item, rest) };
        self.budget.spend_on_copy(&item, 0)?;
        items.push(item);
        let last = items.len() - 1;
        self.child(list, last, rest)
    }

    fn field(&mut self, map: &mut Node, key: &str, rest: &[String]) -> Result<()> {
        Kind::Map.check(map)?;
        tree::check_key(key)?;
        let index = match (map.entries().iter().position(|e| e.key == key), &mut map.body) {
            (Some(index), _) => index,
            (None, body) => match (self.blank_for(rest), body) {
                (None, _) => return Ok(()),
                (Some(blank), Body::Map(entries)) => {
                    self.budget.spend(FIELD_BYTES + key.len())?;
                    entries.push(Entry::new(key, blank));
                    entries.len() - 1
                }
                (Some(blank), _) => return self.detached(blank, rest),
            },
        };
        match at(map, &[index]).filter(|field| field.is_scalar() && !rest.is_empty()) {
            Some(scalar) => {
                let no_content = || Error::new(format_args!("'{key}' is blank, not a map or list"));
                let document = self.budget.read_embedded(scalar.text())?;
                self.detached(document.ok_or_else(no_content)?, rest)
            }
            None => self.child(map, index, rest),
        }
    }

    fn items(&mut self, list: &mut Node, key: &str, value: &str, rest: &[String]) -> Result<()> {
        let regex = pattern::compile(value, value)?;
        let matches = |item: &Node| -> Result<bool> {
            let Some(field) = (if key.is_empty() { Some(item) } else { item.get(key) }) else {
                return Ok(false);
            };
            Ok(regex.is_match(write_v3(field)?.trim()))
        };
        // A scalar item ends the path.
        let rest = if key.is_empty() { &[] } else { rest };
        let before = self.found.len();
        for index in 0..list.items().len() {
            if matches(&list.items()[index])? {
                self.child(list, index, rest)?;
            }
        }
        if self.found.len() > before || self.create.is_none() {
            return Ok(());
        }
        let value = Node::scalar(value, Tag::Unset);
        let item = if key.is_empty() { value } else { Node::map(vec![Entry::new(key, value)]) };
        if list.is_null() || !matches(&item)? {
            fail!("cannot create an item for a pattern that it would not match, or in a null");
        }
        self.append(list, item, rest)
    }
}
