//! Writes a store in go-ipam's layout, byte for byte apart from `Meta`, so that diffs stay small.

use std::collections::BTreeMap;

use super::Document;
use crate::ledger::{Extras, Record};

/// The indentation level of a record's braces.
const RECORD_DEPTH: usize = 2;

/// Replaces `out`. Records that have not changed are copied, not encoded again.
pub fn document(document: &Document, out: &mut Vec<u8>) {
    out.clear();
    let others = document.other_namespaces.iter();
    let (before, after): (Vec<_>, Vec<_>) = others.partition(|(name, _)| name.as_str() < "root");
    let mut namespaces = Object::open(out, 0);
    before.iter().for_each(|(name, namespace)| namespaces.raw(name, namespace.get()));

    let mut root = namespaces.object("root");
    for (key, entry) in document.ledger.entries() {
        let member = entry.encoded.get_or_init(|| encode(key, &entry.record));
        root.next_line().extend_from_slice(member);
    }
    root.close();

    after.iter().for_each(|(name, namespace)| namespaces.raw(name, namespace.get()));
    namespaces.close();
}

/// One row of a database.
pub fn record(record: &Record) -> String {
    let mut out = Vec::new();
    put_record(&mut out, &record.block.cidr.to_string(), record);
    // Everything that was written came from a string.
    String::from_utf8(out).unwrap_or_default()
}

/// A record with its key in front.
fn encode(key: &str, record: &Record) -> Box<[u8]> {
    let mut out = Vec::new();
    put_key(&mut out, key);
    put_record(&mut out, key, record);
    out.into()
}

fn put_record(out: &mut Vec<u8>, key: &str, record: &Record) {
    let mut fields = Object::open(out, RECORD_DEPTH);
    fields.text("Cidr", key);
    fields.text(
        "ParentCidr",
        &record.block.parent.map(|parent| parent.to_string()).unwrap_or_default(),
    );
    fields.text("Namespace", "");
    fields.flags("AvailableChildPrefixes", &record.children);
    fields.raw("ChildPrefixLength", &record.child_prefix_length.to_string());
    fields.raw("IsParent", &record.is_parent.to_string());
    fields.flags("IPs", &record.ips);
    fields.raw("Version", &record.version.to_string());
    fields.extras(&record.extras);

    let meta = &record.block.meta;
    let members = [
        ("Claim", &meta.claim),
        ("Owner", &meta.owner),
        ("Name", &meta.name),
        ("Description", &meta.description),
    ];
    let members: Vec<_> = members.into_iter().filter(|(_, text)| !text.is_empty()).collect();
    if !members.is_empty() || !record.meta_extras.is_empty() {
        let mut meta = fields.object("Meta");
        members.into_iter().for_each(|(key, text)| meta.text(key, text));
        meta.extras(&record.meta_extras);
        meta.close();
    }
    fields.close();
}

fn put_text(out: &mut Vec<u8>, text: &str) {
    // Writing a string to memory cannot fail.
    _ = serde_json::to_writer(out, text);
}

fn put_key(out: &mut Vec<u8>, key: &str) {
    put_text(out, key);
    out.extend_from_slice(b": ");
}

/// An open JSON object: one member a line, two spaces a level.
struct Object<'a> {
    out: &'a mut Vec<u8>,
    depth: usize,
    is_empty: bool,
}

impl<'a> Object<'a> {
    fn open(out: &'a mut Vec<u8>, depth: usize) -> Self {
        out.push(b'{');
        Self { out, depth, is_empty: true }
    }

    fn close(mut self) {
        if !self.is_empty {
            self.indent(self.depth);
        }
        self.out.push(b'}');
    }

    fn indent(&mut self, depth: usize) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * depth, b' ');
    }

    fn next_line(&mut self) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        self.indent(self.depth + 1);
        self.out
    }

    fn raw(&mut self, key: &str, json: &str) {
        put_key(self.next_line(), key);
        self.out.extend_from_slice(json.as_bytes());
    }

    fn text(&mut self, key: &str, text: &str) {
        put_key(self.next_line(), key);
        put_text(self.out, text);
    }

    fn object(&mut self, key: &str) -> Object<'_> {
        put_key(self.next_line(), key);
        Object::open(self.out, self.depth + 1)
    }

    fn flags(&mut self, key: &str, flags: &BTreeMap<String, bool>) {
        let mut object = self.object(key);
        flags.iter().for_each(|(key, flag)| object.raw(key, if *flag { "true" } else { "false" }));
        object.close();
    }

    fn extras(&mut self, extras: &Extras) {
        extras.iter().for_each(|(key, json)| self.raw(key, json.get()));
    }
}
