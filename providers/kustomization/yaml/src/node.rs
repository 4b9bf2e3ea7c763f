//! The tree that documents are read into. Scalars keep their text, tag and style, and get a
//! type only on the way out.

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// A YAML value with its aliases expanded.
#[derive(Clone, Debug)]
pub struct Node {
    /// The content.
    pub body: Body,
    /// The type that a scalar had when it was read or set.
    pub tag: Tag,
    /// How it was written.
    pub style: Style,
    /// Whether the source spelled the tag out, as in `!!str 12`.
    pub tagged: bool,
    /// Whether it was assigned to since the nodes of its `link` were last made equal.
    pub written: bool,
    /// Nodes of one object with the same non-zero link stand for one shared node.
    pub link: u32,
    /// The line in its file, from 1; 0 for a node that was made.
    pub line: u32,
    /// The comments around it, where the reader keeps them.
    pub comments: Option<Box<Comments>>,
}

/// The content of a [`Node`].
#[derive(Clone, Debug)]
pub enum Body {
    /// Text, after escapes and folding. A blank value is empty text tagged [`Tag::Null`].
    Scalar(Text),
    /// A list.
    Seq(Vec<Node>),
    /// A map in source order. A key may repeat until the tree is written.
    Map(Vec<Entry>),
}

/// One field of a map.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key's text.
    pub key: Text,
    /// The key's type.
    pub key_tag: Tag,
    /// How the key was written.
    pub key_style: Style,
    /// The value.
    pub value: Node,
}

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// None: a collection, or text that is typed by its looks when it is written.
    Unset,
    /// `!!str`
    Str,
    /// `!!int`
    Int,
    /// `!!float`
    Float,
    /// `!!bool`
    Bool,
    /// `!!null`
    Null,
    /// `!!timestamp`
    Timestamp,
    /// `!!binary`; the text is base64.
    Binary,
    /// Any other tag.
    Other,
}

/// How a node was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// An unquoted scalar, or a block collection.
    Plain,
    /// `'text'`
    Single,
    /// `"text"`
    Double,
    /// `|`
    Literal,
    /// `>`
    Folded,
    /// `[...]` or `{...}`; on a scalar it acts as [`Style::Plain`].
    Flow,
}

/// The comments of a node, each with its `#`. A value in a map also carries those of its key.
#[derive(Clone, Debug, Default)]
pub struct Comments {
    /// The lines above.
    pub head: String,
    /// The rest of the line.
    pub line: String,
    /// The lines below.
    pub foot: String,
    /// In an embedded document, its anchor and any tag that [`Tag`] cannot name, as in `&a !Ref`.
    pub properties: String,
    /// In an embedded document, the name of the alias that it is written as.
    pub alias: String,
}

impl Style {
    /// Whether a scalar of this style has neither quotes nor a block header.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Plain | Self::Flow)
    }
}

impl Entry {
    /// Whether the key may be a misplaced value, which no error must quote. A comma in a flow map
    /// makes a key of what follows it, and so does a colon of what comes before it.
    pub fn key_may_be_a_value(&self) -> bool {
        let is_name = self.key.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        !is_name || self.value.is_null()
    }

    /// A field whose key is typed by its looks.
    pub fn new(key: impl Into<Text>, value: Node) -> Self {
        Self { key: key.into(), key_tag: Tag::Unset, key_style: Style::Plain, value }
    }

    /// Whether the key is the `<<` that merges other maps into this one.
    pub(crate) fn is_merge(&self) -> bool {
        self.key == "<<" && (self.key_style == Style::Plain || self.key_tag == Tag::Other)
    }

    /// Whether the key was a list or a map, as in `{{name}}`. Only writing it is an error.
    pub(crate) fn has_collection_key(&self) -> bool {
        self.key_style == Style::Flow && self.key_tag == Tag::Other
    }
}

impl Node {
    /// A node with no source.
    pub fn new(body: Body, tag: Tag) -> Self {
        let style = Style::Plain;
        Self { body, tag, style, tagged: false, written: false, link: 0, line: 0, comments: None }
    }

    /// A plain scalar.
    pub fn scalar(text: impl Into<Text>, tag: Tag) -> Self {
        Self::new(Body::Scalar(text.into()), tag)
    }

    /// A string, as a literal block if it has several lines.
    pub fn string(text: impl Into<Text>) -> Self {
        let text = text.into();
        let style = if text.contains('\n') { Style::Literal } else { Style::Plain };
        Self { style, ..Self::scalar(text, Tag::Str) }
    }

    /// `null`
    pub fn null() -> Self {
        Self::scalar("null", Tag::Null)
    }

    /// A map.
    pub fn map(entries: Vec<Entry>) -> Self {
        Self::new(Body::Map(entries), Tag::Unset)
    }

    /// A list.
    pub fn seq(items: Vec<Node>) -> Self {
        Self::new(Body::Seq(items), Tag::Unset)
    }

    /// Whether it is tagged null, whatever its text.
    pub fn is_null(&self) -> bool {
        self.tag == Tag::Null
    }

    /// Whether it is a scalar.
    pub fn is_scalar(&self) -> bool {
        matches!(self.body, Body::Scalar(_))
    }

    /// Whether it is null or a collection with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.body {
            Body::Scalar(_) => self.is_null(),
            Body::Seq(items) => items.is_empty(),
            Body::Map(entries) => entries.is_empty(),
        }
    }

    /// A scalar's text; empty for a collection.
    pub fn text(&self) -> &str {
        match &self.body {
            Body::Scalar(text) => text,
            _ => "",
        }
    }

    /// The same, but empty for null too.
    pub fn value(&self) -> &str {
        if self.is_null() { "" } else { self.text() }
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.body {
            Body::Seq(items) => items,
            _ => &[],
        }
    }

    /// A map's fields; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.body {
            Body::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The first field with that key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// The first field with that key.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let Body::Map(entries) = &mut self.body else { return None };
        entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    /// Takes out the first field with that key.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let Body::Map(entries) = &mut self.body else { return None };
        let index = entries.iter().position(|entry| entry.key == key)?;
        Some(entries.remove(index).value)
    }
}
