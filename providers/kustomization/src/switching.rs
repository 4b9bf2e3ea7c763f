//! What states from early releases of kbst/kustomization need in order to switch.

use interlock::Value;
use interlock::switching::{Coverage, StoredInstance, Upstream};

use crate::id::{Format, ObjectId};

pub const UPSTREAM: Upstream =
    Upstream { steps, ..Upstream::new("kbst/kustomization", Coverage::Complete) };

/// Arguments that v0.4 took as maps, each with the block that holds it.
const FORMER_MAPS: [(&str, &str); 3] =
    [("patches", "target"), ("vars", "obj_ref"), ("vars", "field_ref")];

fn steps(instance: &StoredInstance<'_>) -> Vec<String> {
    let mut steps = Vec::new();
    let ids = instance.attributes.get("ids").elements().iter().filter_map(Value::as_str);
    if ids.chain(instance.key).any(is_legacy_id) {
        steps.push(
            "Set `legacy_id_format = true` in the provider block. Without it every `for_each` key \
             changes, and the plan destroys every object."
                .to_owned(),
        );
        steps.push(
            "Name the cluster in `kubeconfig_path` or KUBECONFIG_PATH, if the block does not. \
             KUBE_CONFIG, KUBECONFIG and ~/.kube/config are not read."
                .to_owned(),
        );
    }
    for (block, argument) in FORMER_MAPS {
        let is_map =
            |entry: &Value| matches!(entry.get(argument), Value::Map(map) if !map.is_empty());
        if instance.attributes.get(block).elements().iter().any(is_map) {
            steps.push(format!("In `{block}`, write `{argument} {{ ... }}` without the `=`."));
        }
    }
    steps
}

fn is_legacy_id(key: &str) -> bool {
    key.parse::<ObjectId>().is_ok_and(|id| id.format(Format::Legacy) == key)
}
