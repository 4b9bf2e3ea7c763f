//! Private state: a JSON object, which is also what the Go SDKs expect to find there.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Cx;
use crate::Result;

/// Private state travels from plan to apply and is stored with the resource. The delete of a
/// tainted object gets none, so whatever a delete needs belongs in an attribute. The SDK keeps
/// `stamp`, `borrowed`, `importing`, `unfinished` and `planned` there.
impl Cx {
    /// The entry under `key`, if there is one that reads as a `T`.
    pub fn private<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let entry = self.notes(|notes| entries(&notes.private).remove(key))?;
        serde_json::from_value(entry).ok()
    }

    /// Stores `value` under `key`, and keeps entries that others wrote.
    pub fn set_private(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_value(value)?;
        self.notes(|notes| {
            let mut entries = entries(&notes.private);
            entries.insert(key.to_owned(), value);
            notes.private = serde_json::to_vec(&entries)?;
            Ok(())
        })
    }

    /// Removes the entry under `key`, if there is one.
    pub fn remove_private(&self, key: &str) -> Result<()> {
        self.notes(|notes| {
            let mut entries = entries(&notes.private);
            if entries.remove(key).is_some() {
                notes.private =
                    if entries.is_empty() { Vec::new() } else { serde_json::to_vec(&entries)? };
            }
            Ok(())
        })
    }

    pub(crate) fn has_private(&self, key: &str) -> bool {
        self.notes(|notes| entries(&notes.private).contains_key(key))
    }
}

fn entries(private: &[u8]) -> Map<String, Value> {
    serde_json::from_slice(private).unwrap_or_default()
}
