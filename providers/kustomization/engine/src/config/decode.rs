//! Structs from a tree that stands for JSON, by the rules of Go's decoder: names match in any
//! case, and null leaves a default.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use interlock_goyaml::{Body, Entry, Node, Tag};
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};

use crate::base::error::{Error, Result, fail};

/// How forgiving a file's decoder is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Kustomizations.
    Strict,
    /// `configurations`: numbers and booleans pass for strings.
    Coercing,
    /// Plugin configs: unknown fields are ignored too.
    Lenient,
}

pub(crate) fn decode<'de, T: Deserialize<'de>>(node: &'de Node, mode: Mode) -> Result<T> {
    T::deserialize(Decoder { node, mode }).map_err(|error| error.on_line(node.line))
}

/// A value with the line that it starts on.
#[derive(Clone, Default)]
pub(crate) struct At<T> {
    pub line: u32,
    pub value: T,
}

const AT: &str = "$At";
/// In a spec or a selector, these take only strings, whatever the mode.
const ID_FIELDS: [&str; 5] = ["group", "version", "kind", "name", "namespace"];

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: de::Deserializer<'de>>(decoder: D) -> std::result::Result<Self, D::Error> {
        struct Pair<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Pair<T> {
            type Value = At<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a line and a value")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(
                self,
                mut pair: A,
            ) -> std::result::Result<At<T>, A::Error> {
                let line = pair.size_hint().unwrap_or(0) as u32;
                let value = pair.next_element()?.ok_or_else(|| de::Error::custom("no value"))?;
                Ok(At { line, value })
            }
        }
        decoder.deserialize_newtype_struct(AT, Pair(PhantomData))
    }
}

/// Hands [`At`] its value, and the line in place of a length.
struct Located<'de>(Decoder<'de>);

impl<'de> de::SeqAccess<'de> for Located<'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        seed.deserialize(self.0).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.node.line as usize)
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message)
    }

    // Serde's own wording for these two quotes the value.

    fn invalid_type(_: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::new(format_args!("expected {expected} but found another type"))
    }

    fn invalid_value(_: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::new(format_args!("expected {expected} but found another value"))
    }
}

#[derive(Clone, Copy)]
struct Decoder<'de> {
    node: &'de Node,
    mode: Mode,
}

impl<'de> Decoder<'de> {
    /// Never shows the value, which may be a secret.
    fn mismatch<T>(self, wanted: &str) -> Result<T> {
        let found = match (&self.node.body, self.node.tag) {
            (Body::Map(_), _) => "a map",
            (Body::Seq(_), _) => "a list",
            (_, Tag::Bool) => "a boolean",
            (_, Tag::Int | Tag::Float) => "a number",
            _ => "a string",
        };
        let cure = if wanted == "a string" && self.node.is_scalar() { "; quote it" } else { "" };
        let message = format!("expected {wanted} but found {found}{cure}");
        Err(Error::new(message).on_line(self.node.line))
    }

    fn entries(self) -> Result<&'de [Entry]> {
        match &self.node.body {
            Body::Map(entries) => Ok(entries),
            _ if self.node.is_null() => Ok(&[]),
            _ => self.mismatch("a map"),
        }
    }

    fn fields(self, fields: Vec<(&'de str, &'de Node)>) -> Fields<'de> {
        Fields { rest: fields.into_iter(), current: ("", self.node), mode: self.mode }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Decoder<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Decoder<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let text = self.node.text();
        match (&self.node.body, self.node.tag) {
            (Body::Map(_), _) => self.deserialize_map(visitor),
            (Body::Seq(_), _) => self.deserialize_seq(visitor),
            (_, Tag::Null) => visitor.visit_unit(),
            (_, Tag::Bool) => visitor.visit_bool(text == "true"),
            (_, Tag::Int | Tag::Float) => match (text.parse(), text.parse()) {
                (Ok(whole), _) => visitor.visit_i64(whole),
                (_, Ok(float)) => visitor.visit_f64(float),
                _ => self.mismatch("a finite number"),
            },
            _ => visitor.visit_borrowed_str(text),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.node.tag {
            Tag::Bool => self.deserialize_any(visitor),
            _ => self.mismatch("true or false"),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.node.text().parse() {
            Ok(whole) if self.node.tag == Tag::Int => visitor.visit_i64(whole),
            _ => self.mismatch("a whole number"),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_typed = matches!(self.node.tag, Tag::Bool | Tag::Int | Tag::Float);
        if !self.node.is_scalar() || (is_typed && self.mode == Mode::Strict) {
            return self.mismatch("a string");
        }
        visitor.visit_borrowed_str(self.node.value())
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, v: V) -> Result<V::Value> {
        if name == AT { v.visit_seq(Located(self)) } else { v.visit_newtype_struct(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if !matches!(self.node.body, Body::Seq(_)) && !self.node.is_null() {
            return self.mismatch("a list");
        }
        let items = self.node.items().iter().map(|node| Decoder { node, ..self });
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let entries = self.entries()?.iter().map(|entry| (entry.key.as_str(), &entry.value));
        visitor.visit_map(self.fields(entries.collect()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut fields: Vec<(&str, &Node)> = Vec::new();
        for entry in self.entries()? {
            let Entry { key, value, .. } = entry;
            match names.iter().find(|name| name.eq_ignore_ascii_case(key)) {
                Some(_) if value.is_null() => {}
                Some(name) => {
                    if names.contains(&"group") && ID_FIELDS.contains(name) {
                        decode::<&str>(value, Mode::Strict).map_err(|error| error.during(name))?;
                    }
                    fields.retain(|(earlier, _)| earlier != name);
                    fields.push((name, value));
                }
                None if self.mode == Mode::Lenient => {}
                None => return unknown(entry, names).map_err(|error| error.on_line(value.line)),
            }
        }
        visitor.visit_map(self.fields(fields))
    }

    forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct
        enum identifier ignored_any
    }
}

fn unknown<T>(entry: &Entry, names: &[&str]) -> Result<T> {
    let key = entry.key.as_str();
    match names.iter().find(|name| strsim::damerau_levenshtein(name, key) <= 2) {
        Some(near) => fail!("unknown field {key:?}; did you mean {near:?}?"),
        None if entry.key_may_be_a_value() => {
            fail!("unknown field; the fields here are {}", names.join(", "))
        }
        None => fail!("unknown field {key:?}; the fields here are {}", names.join(", ")),
    }
}

struct Fields<'de> {
    rest: std::vec::IntoIter<(&'de str, &'de Node)>,
    current: (&'de str, &'de Node),
    mode: Mode,
}

impl<'de> de::MapAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(field) = self.rest.next() else { return Ok(None) };
        self.current = field;
        seed.deserialize(BorrowedStrDeserializer::new(field.0)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (key, node) = self.current;
        seed.deserialize(Decoder { node, mode: self.mode }).map_err(|error| error.during(key))
    }
}
