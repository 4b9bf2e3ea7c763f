//! State that earlier versions of the Go provider wrote.

use interlock::{Error, Path, Result, Step, Value};

/// The path through the first of each block in `names`, up to the last name itself.
fn path(names: &[&'static str]) -> Path {
    let steps = names.iter().flat_map(|name| [Step::Index(0), Step::Attribute(name)]);
    steps.skip(1).collect()
}

pub fn application(version: u32, state: &mut Value) -> Result<()> {
    if !state.at(&path(&["spec", "source", "ksonnet"])).elements().is_empty() {
        return Err(Error::new("The application uses ksonnet, which Argo CD no longer has")
            .hint("Remove the resource with `state rm`, convert the application, and import it."));
    }
    if version < 3 {
        add_namespace_to_id(state);
    }
    // Up to version 3 these were maps of strings.
    let policy = ["spec", "sync_policy"];
    for names in [&["automated"][..], &["retry", "backoff"]] {
        if let Some(place) = state.at_mut(&path(&[&policy[..], names].concat()))
            && let Value::Map(members) = place
        {
            let is_set = !members.is_empty();
            *place = Value::List(if is_set { vec![place.clone()] } else { Vec::new() });
        }
    }
    Ok(())
}

pub fn add_namespace_to_id(state: &mut Value) {
    let part = |name| state.at(&path(&["metadata", name])).as_str().unwrap_or_default();
    let id = format!("{}:{}", part("name"), part("namespace"));
    state.insert("id", id.as_str().into());
}
