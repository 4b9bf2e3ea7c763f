//! Setting nodes as kyaml does. A new value takes the old one's style, which can decide its type.

use interlock_goyaml::{Body, Entry, Node, Style, Tag, Text, is_non_string};

use crate::base::error::{Error, Result, fail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Scalar,
    List,
    Map,
}

impl Kind {
    pub fn of(node: &Node) -> Self {
        match node.body {
            Body::Scalar(_) => Self::Scalar,
            Body::Seq(_) => Self::List,
            Body::Map(_) => Self::Map,
        }
    }

    pub fn empty(self) -> Node {
        match self {
            Self::Scalar => Node::scalar("", Tag::Unset),
            Self::List => Node::seq(Vec::new()),
            Self::Map => Node::map(Vec::new()),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Scalar => "a scalar",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }

    /// Null passes for any kind.
    pub fn check(self, node: &Node) -> Result<()> {
        if node.is_null() || Self::of(node) == self { Ok(()) } else { Err(self.mismatch(node)) }
    }

    #[cold]
    fn mismatch(self, node: &Node) -> Error {
        let (wanted, found) = (self.name(), Self::of(node).name());
        Error::new(format_args!("wrong node kind: expected {wanted} but got {found}"))
    }
}

/// A scalar's text, without copying it.
pub(crate) fn text(node: &Node) -> Text {
    match &node.body {
        Body::Scalar(text) => text.clone(),
        _ => Text::default(),
    }
}

pub(crate) fn is_string(node: &Node) -> bool {
    node.is_scalar() && matches!(node.tag, Tag::Str | Tag::Unset)
}

/// Quotes a plain string that YAML 1.1 would take for something else.
pub(crate) fn quote_lookalike(node: &mut Node) {
    if node.style == Style::Plain && !node.tagged && is_string(node) && is_non_string(node.text()) {
        node.style = Style::Double;
    }
}

/// Puts `value` in the place of `node`.
pub(crate) fn assign(node: &mut Node, value: Node) {
    (node.body, node.tag, node.written) = (value.body, value.tag, true);
    if value.comments.is_some() {
        node.comments = value.comments;
    }
}

pub(crate) fn set_scalar(node: &mut Node, text: impl Into<Text>, tag: Tag) -> Result<()> {
    Kind::Scalar.check(node)?;
    assign(node, Node::scalar(text, tag));
    Ok(())
}

/// Changes a scalar's text and keeps its type.
pub(crate) fn set_text(node: &mut Node, text: impl Into<Text>) {
    (node.body, node.written) = (Body::Scalar(text.into()), true);
}

/// Sets or adds a field. A null stays as it is.
pub(crate) fn set_field(map: &mut Node, key: &str, mut value: Node) -> Result<()> {
    Kind::Map.check(map)?;
    check_key(key)?;
    if let Some(field) = map.get_mut(key) {
        assign(field, value);
    } else if let Body::Map(entries) = &mut map.body {
        quote_lookalike(&mut value);
        entries.push(Entry::new(key, value));
    }
    Ok(())
}

/// Does what [`set_field`] does for each of `fields`, whose keys differ, in linear time.
pub(crate) fn set_fields<'k>(
    map: &mut Node,
    fields: impl Iterator<Item = (&'k str, Node)>,
) -> Result<()> {
    Kind::Map.check(map)?;
    let index = KeyIndex::of(map.entries());
    for (key, mut value) in fields {
        check_key(key)?;
        let Body::Map(entries) = &mut map.body else { continue };
        match index.places(key).next().and_then(|place| entries.get_mut(place)) {
            Some(entry) => assign(&mut entry.value, value),
            None => {
                quote_lookalike(&mut value);
                entries.push(Entry::new(key, value));
            }
        }
    }
    Ok(())
}

/// Where each key of a map was when this was made.
pub(crate) struct KeyIndex(Vec<(Text, usize)>);

impl KeyIndex {
    pub fn of(entries: &[Entry]) -> Self {
        let mut keys: Vec<_> = entries.iter().map(|entry| entry.key.clone()).zip(0..).collect();
        keys.sort_unstable();
        Self(keys)
    }

    /// The places of the fields with `key`, in order.
    pub fn places(&self, key: &str) -> impl Iterator<Item = usize> {
        let start = self.0.partition_point(|(other, _)| other.as_str() < key);
        let equal = self.0.iter().skip(start).take_while(move |(other, _)| other == key);
        equal.map(|(_, place)| *place)
    }
}

pub(crate) fn check_key(key: &str) -> Result<()> {
    if key.is_empty() {
        fail!("a field's name cannot be empty");
    }
    Ok(())
}

/// The field, added empty if it is missing. `None` if `map` is null.
pub(crate) fn ensure<'a>(map: &'a mut Node, key: &str, kind: Kind) -> Result<Option<&'a mut Node>> {
    Kind::Map.check(map)?;
    let Body::Map(entries) = &mut map.body else { return Ok(None) };
    let place = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
        entries.push(Entry::new(key, kind.empty()));
        entries.len() - 1
    });
    Ok(entries.get_mut(place).map(|entry| &mut entry.value))
}

pub(crate) fn items_mut(node: &mut Node) -> &mut [Node] {
    match &mut node.body {
        Body::Seq(items) => items,
        _ => &mut [],
    }
}

pub(crate) fn entries_mut(node: &mut Node) -> &mut [Entry] {
    match &mut node.body {
        Body::Map(entries) => entries,
        _ => &mut [],
    }
}

pub(crate) fn string_map<K: Into<Text>, V: Into<Text>>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Result<Node> {
    let entries = pairs.into_iter().map(|(key, value)| {
        let mut entry = Entry::new(key, Node::string(value));
        quote_lookalike(&mut entry.value);
        check_key(&entry.key).map(|()| entry)
    });
    Ok(Node::map(entries.collect::<Result<_>>()?))
}
