//! Which refusals mean that only a new object can have the change.

use interlock_kube::{Cause, Status};

use crate::id::ObjectId;

const PLAINLY_IMMUTABLE: &str = ": field is immutable";
const IMMUTABLE: [&str; 11] = [
    PLAINLY_IMMUTABLE,
    ": cannot change roleRef",
    "updates to statefulset spec for fields",
    "updates to provisioner are forbidden",
    "updates to parameters are forbidden",
    "updates to reclaimPolicy are forbidden",
    "may not be changed in an update",
    "pod updates may not change fields",
    "is immutable after creation",
    "may not change once set",
    "failed rule: self == oldSelf",
];
const HOLDS_DATA: [(&str, &str); 4] = [
    ("", "PersistentVolumeClaim"),
    ("", "PersistentVolume"),
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
];

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Replace,
    /// Replacing would work, but the user must ask for it.
    LosesData,
    Invalid,
}

pub fn judge(status: &Status, id: &ObjectId) -> Verdict {
    let is_immutable = |cause: &Cause| {
        matches!(cause.reason.as_str(), "FieldValueInvalid" | "FieldValueForbidden")
            && IMMUTABLE.iter().any(|phrase| cause.message.contains(phrase))
    };
    match &status.causes[..] {
        causes if status.code != 422 || causes.is_empty() || !causes.iter().all(is_immutable) => {
            Verdict::Invalid
        }
        // kbst/kustomization replaces any kind for this, and configurations rely on it.
        [only]
            if only.reason == "FieldValueInvalid" && only.message.ends_with(PLAINLY_IMMUTABLE) =>
        {
            Verdict::Replace
        }
        _ if HOLDS_DATA.contains(&(&id.group, &id.kind)) => Verdict::LosesData,
        _ => Verdict::Replace,
    }
}
