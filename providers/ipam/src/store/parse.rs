//! Reads a store as Go would, except that a duplicate key is an error: it means a bad merge,
//! and letting the last one win would drop a live block.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::marker::PhantomData;

use interlock::{Result, text};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Document;
use crate::cidr::Cidr;
use crate::ledger::{Block, Extras, Ledger, Meta, Record};

pub fn document(bytes: &[u8]) -> Result<Document> {
    let text = text::decode(bytes)?;
    if text.trim().is_empty() {
        return Ok(Document::default());
    }
    let Object::<Namespaces>(namespaces) = serde_json::from_str(&text)?;
    drop(text);
    Ok(Document {
        ledger: Ledger::from_records(namespaces.root)?,
        other_namespaces: namespaces.others,
    })
}

/// One row of a database.
pub fn record(json: &str) -> Result<Record> {
    let Object::<RecordFields>(fields) = serde_json::from_str(json)?;
    fields.finish().ok_or_else(|| interlock::Error::new("it has no \"Cidr\""))
}

/// Something read from a JSON object, member by member, so that errors keep their line.
trait Members: Default {
    const EXPECTED: &str;
    /// Go matches a struct's field names in any case.
    const ANY_CASE: bool = false;

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error>;
}

/// Null reads as an empty object.
struct Object<T>(T);

impl<'de, T: Members> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObjectVisitor(PhantomData)).map(Self)
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Members> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<T, M::Error> {
        let mut object = T::default();
        let mut seen = HashSet::new();
        while let Some(key) = map.next_key::<String>()? {
            if !seen.insert(if T::ANY_CASE { key.to_ascii_lowercase() } else { key.clone() }) {
                return Err(M::Error::custom(format!("duplicate key {key:?}")));
            }
            object.member(key, &mut map)?;
        }
        Ok(object)
    }
}

fn object<'de, T: Members, M: MapAccess<'de>>(map: &mut M) -> Result<T, M::Error> {
    map.next_value().map(|Object(object)| object)
}

/// Null reads as zero.
fn scalar<'de, T: Deserialize<'de> + Default, M: MapAccess<'de>>(
    map: &mut M,
) -> Result<T, M::Error> {
    map.next_value::<Option<T>>().map(Option::unwrap_or_default)
}

fn cidr<'de, M: MapAccess<'de>>(map: &mut M) -> Result<Option<Cidr>, M::Error> {
    let text: String = scalar(map)?;
    if text.is_empty() {
        return Ok(None);
    }
    text.parse().map(Some).map_err(M::Error::custom)
}

#[derive(Default)]
struct Namespaces {
    root: Vec<Record>,
    others: BTreeMap<String, Box<RawValue>>,
}

impl Members for Namespaces {
    const EXPECTED: &str = "an object of namespaces";

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error> {
        if key == "root" {
            self.root = object(map)?;
            return Ok(());
        }
        let namespace: Box<RawValue> = map.next_value()?;
        // Stops a `file` that names some other JSON document from being rewritten.
        type Records<'a> = Option<BTreeMap<String, Option<BTreeMap<String, &'a RawValue>>>>;
        if serde_json::from_str::<Records>(namespace.get()).is_err() {
            return Err(M::Error::custom(format!("{key:?} is not a namespace of records")));
        }
        self.others.insert(key, namespace);
        Ok(())
    }
}

impl Members for Vec<Record> {
    const EXPECTED: &str = "an object of records";

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error> {
        let fields: RecordFields = object(map)?;
        let no_cidr = || M::Error::custom(format!("record {key:?} has no \"Cidr\""));
        self.push(fields.finish().ok_or_else(no_cidr)?);
        Ok(())
    }
}

#[derive(Default)]
struct RecordFields {
    cidr: Option<Cidr>,
    parent: Option<Cidr>,
    children: BTreeMap<String, bool>,
    child_prefix_length: i64,
    is_parent: bool,
    ips: BTreeMap<String, bool>,
    version: i64,
    meta: MetaFields,
    extras: Extras,
}

impl RecordFields {
    fn finish(self) -> Option<Record> {
        Some(Record {
            block: Block { cidr: self.cidr?, parent: self.parent, meta: self.meta.known },
            children: self.children,
            child_prefix_length: self.child_prefix_length,
            is_parent: self.is_parent || self.child_prefix_length > 0,
            ips: self.ips,
            version: self.version,
            extras: self.extras,
            meta_extras: self.meta.extras,
        })
    }
}

impl Members for RecordFields {
    const EXPECTED: &str = "a record";
    const ANY_CASE: bool = true;

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error> {
        match key.to_ascii_lowercase().as_str() {
            "cidr" => self.cidr = cidr(map)?,
            "parentcidr" => self.parent = cidr(map)?,
            "namespace" => drop(scalar::<String, M>(map)?),
            "availablechildprefixes" => self.children = object(map)?,
            "childprefixlength" => self.child_prefix_length = scalar(map)?,
            "isparent" => self.is_parent = scalar(map)?,
            "ips" => self.ips = object(map)?,
            "version" => self.version = scalar(map)?,
            "meta" => self.meta = object(map)?,
            _ => self.extras.push((key, map.next_value()?)),
        }
        Ok(())
    }
}

#[derive(Default)]
struct MetaFields {
    known: Meta,
    extras: Extras,
}

impl Members for MetaFields {
    const EXPECTED: &str = "an object with \"Claim\", \"Name\" and \"Description\"";
    const ANY_CASE: bool = true;

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error> {
        match key.to_ascii_lowercase().as_str() {
            "claim" => self.known.claim = scalar(map)?,
            "owner" => self.known.owner = scalar(map)?,
            "name" => self.known.name = scalar(map)?,
            "description" => self.known.description = scalar(map)?,
            _ => self.extras.push((key, map.next_value()?)),
        }
        Ok(())
    }
}

impl Members for BTreeMap<String, bool> {
    const EXPECTED: &str = "an object of true and false";

    fn member<'de, M: MapAccess<'de>>(&mut self, key: String, map: &mut M) -> Result<(), M::Error> {
        self.insert(key, scalar(map)?);
        Ok(())
    }
}
