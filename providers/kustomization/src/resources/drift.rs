//! Declared fields that have other values in the cluster.
//!
//! The server is asked what putting them back would give. Its answer has the defaults and the
//! spellings of the live object, so only real differences remain.

use std::collections::BTreeMap;

use interlock::wait::Interruption;
use interlock::{Result, Warning};
use serde_json::Value;

use super::field_path::{self, Step};
use super::target::Target;
use super::{Object, ownership, rights};

/// Fields that every write changes or that the server controls.
pub const NEVER_DRIFT: [&str; 5] = [
    "status",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.annotations.deprecated.daemonset.template.generation",
];

/// Warns of a person's edits, or records all drift in `object`, as its `on_drift` says.
pub async fn report(object: &mut Object, target: &Target<'_>, live: &Value) -> Result<()> {
    let manifest = target.manifest;
    let cx = target.cx;
    if object.has_drifted() {
        object.drift.set(BTreeMap::new());
    }
    let on_drift = object.on_drift.as_deref();
    if on_drift == Some("ignore") {
        return Ok(());
    }
    let repairs = on_drift == Some("repair");
    // A warning is only about edits that a person made.
    if !repairs && ownership::people(live).next().is_none() {
        return Ok(());
    }
    let repaired = match target.repaired(live).await {
        Ok(None) => return Ok(()),
        Ok(Some(repaired)) => repaired,
        Err(error) if error.find::<Interruption>().is_some() => return Err(error),
        Err(error) => {
            if !repairs {
                // Read-only credentials must still be able to plan without warnings.
                tracing::debug!("Cannot check {manifest} for drift: {error}");
            } else if !rights::lacks_permission(target, &["patch"], &error).await {
                cx.warn(error.context(format!("Cannot check {manifest} for drift")));
            }
            return Ok(());
        }
    };
    let found = differences(live, &repaired, object.options().ignored);
    // No value is shown: the CLI may hide the manifest, and does not tell providers when it does.
    let show = |value: &Value| if value.is_null() { "(missing)" } else { "(changed)" }.to_owned();
    if repairs {
        let drift = found.iter().map(|(path, value)| (field_path::spell(path), show(value)));
        let drift: BTreeMap<_, _> = drift.collect();
        if !drift.is_empty() {
            object.drift.set(drift);
        }
        return Ok(());
    }
    let edits = found.iter().filter_map(|(path, _)| {
        let (manager, _) =
            ownership::people(live).find(|(_, fields)| ownership::owns(fields, path))?;
        Some(format!("{} (by {manager})", field_path::spell(path)))
    });
    let edits: Vec<_> = edits.collect();
    if !edits.is_empty() {
        cx.warn(
            Warning::new(format!("{manifest} was edited in the cluster"))
                .hint(edits.join("\n"))
                .hint(
                    "Its next update puts these back. Change the manifest, list them in \
                     `ignore_fields`, or set `on_drift = \"repair\"` to put them back now.",
                ),
        );
    }
    Ok(())
}

/// Each field that putting the declared ones back would change, with its live value.
pub fn differences<'a>(
    live: &'a Value,
    repaired: &'a Value,
    mut ignored: Vec<String>,
) -> Vec<(Vec<Step<'a>>, &'a Value)> {
    ignored.extend(NEVER_DRIFT.map(str::to_owned));
    let mut search = Differences { ignored, path: Vec::new(), found: Vec::new() };
    search.compare(live, repaired);
    search.found
}

struct Differences<'a> {
    ignored: Vec<String>,
    path: Vec<Step<'a>>,
    found: Vec<(Vec<Step<'a>>, &'a Value)>,
}

impl<'a> Differences<'a> {
    fn compare(&mut self, live: &'a Value, repaired: &'a Value) {
        if live == repaired || field_path::is_ignored(&self.path, &self.ignored) {
            return;
        }
        match (live, repaired) {
            (Value::Object(_) | Value::Null, Value::Object(fields)) if !fields.is_empty() => {
                let extra = live.as_object().into_iter().flat_map(|all| all.keys());
                for key in fields.keys().chain(extra.filter(|key| !fields.contains_key(*key))) {
                    self.descend(Step::Field(key), &live[key], &repaired[key]);
                }
            }
            (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => {
                let wanted = field_path::items(repaired);
                for (label, item) in field_path::labels(items).into_iter().zip(items) {
                    let wanted = wanted.get(&label).copied().unwrap_or(&Value::Null);
                    self.descend(Step::Item { label, live: item }, item, wanted);
                }
            }
            _ => self.found.push((self.path.clone(), live)),
        }
    }

    fn descend(&mut self, step: Step<'a>, live: &'a Value, repaired: &'a Value) {
        self.path.push(step);
        self.compare(live, repaired);
        self.path.pop();
    }
}
