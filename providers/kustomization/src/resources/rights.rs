//! Planning with credentials that may only read.

use interlock::{Error, Warning};
use interlock_kube::Method;
use serde_json::{Value, json};

use super::target::{Target, has_status};

const REVIEWS: [&str; 4] = ["apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"];

/// Whether a dry run got `refusal` only because the credentials may not use one of `verbs`. If so,
/// it warns that the plan is unchecked, once for the whole run.
pub async fn lacks_permission(target: &Target<'_>, verbs: &[&str], refusal: &Error) -> bool {
    if !is_forbidden(refusal) {
        return false;
    }
    for verb in verbs {
        if !may(target, verb).await {
            if !target.provider.warned_of_read_only.with(|warned| std::mem::replace(warned, true)) {
                target.cx.warn(Warning::new("The changes in this plan are unchecked").hint(
                    "A dry run needs the right to write, which the credentials lack. The apply \
                     checks each change before it makes it, and stops at one that is invalid or \
                     needs a replacement.",
                ));
            }
            return true;
        }
    }
    false
}

fn is_forbidden(error: &Error) -> bool {
    has_status(error, |status| matches!(status.code, 403 | 405))
}

/// Admission refuses an invalid object with the same status, so only the authorizer can tell.
async fn may(target: &Target<'_>, verb: &str) -> bool {
    let id = &target.manifest.id;
    let attributes = json!({
        "verb": verb,
        "group": id.group,
        "resource": target.kind.resource,
        "namespace": id.namespace,
        // The authorizer does not see the name of an object that is being created.
        "name": if verb == "create" { "" } else { &id.name },
    });
    let review = json!({"spec": {"resourceAttributes": attributes}});
    let request = target.cluster.request(Method::POST, &REVIEWS).body("application/json", &review);
    match request.idempotent().send(target.cx).await.and_then(|reply| reply.json::<Value>()) {
        Ok(review) => review["status"]["allowed"] != false,
        // A read-only gateway refuses every POST.
        Err(error) => !is_forbidden(&error),
    }
}
