//! The action `kustomization_restart`.

use std::time::Duration;

use interlock::{Action, Cx, Error, Model, Result, ResultExt, bail};
use interlock_kube::Method;
use serde_json::json;

use super::manifest::Manifest;
use super::ready::{self, Goal};
use super::target::Target;
use crate::Kustomize;
use crate::id::ObjectId;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// Under the provider's usual manager, the next server-side apply would remove the annotation, and
/// so restart the pods again.
const MANAGER: &str = "terraform-restart";
const USUAL_TIMEOUT: Duration = Duration::from_mins(5);

/// Replaces the pods of a Deployment, StatefulSet or DaemonSet, as `kubectl rollout restart` does.
#[derive(Model)]
pub struct Restart {
    /// The workload's id, such as `apps/Deployment/shop/web`.
    #[tf(check = check_workload)]
    workload: String,
    /// Wait until the new pods are available.
    #[tf(default = true)]
    wait: bool,
    /// The limit on the whole action. The default is 5 minutes.
    timeout: Option<Duration>,
}

fn check_workload(text: &str) -> Result<()> {
    let id: ObjectId = text.parse()?;
    if !ready::is_workload(&id) || id.namespace.is_empty() {
        bail!(
            "expected a Deployment, StatefulSet or DaemonSet with its namespace, as in \
             apps/Deployment/shop/web"
        );
    }
    Ok(())
}

impl Action for Restart {
    type Provider = Kustomize;
    const TYPE_NAME: &str = "kustomization_restart";

    async fn invoke(self, provider: &Kustomize, cx: &Cx) -> Result<()> {
        let manifest = Manifest::of_id(self.workload.parse()?);
        let Some((target, live)) = Target::find(&manifest, provider, cx).await? else {
            return Err(Error::new(format!("{manifest} does not exist")).at(Self::ATTR.workload));
        };
        if live["spec"]["paused"] == true {
            return Err(
                Error::new(format!("{manifest} is paused")).hint("Resume its rollout first.")
            );
        }
        let annotations = json!({RESTARTED_AT: jiff::Timestamp::now().to_string()});
        let patch = json!({"spec": {"template": {"metadata": {"annotations": annotations}}}});
        let route = target.kind.object(&manifest.id.namespace, &manifest.id.name);
        let request = target.cluster.request(Method::PATCH, &route).query("fieldManager", MANAGER);
        let sent = request.body("application/merge-patch+json", &patch).idempotent().send(cx).await;
        let written = sent.context(format!("Cannot restart {manifest}"))?.json()?;
        cx.progress(format!("Restarting {manifest}"));
        if self.wait {
            ready::wait(&Goal { rollout: true, conditions: Vec::new() }, &target, written).await?;
            cx.progress(format!("{manifest} has rolled out"));
        }
        Ok(())
    }

    fn timeout(&self) -> Option<Duration> {
        Some(self.timeout.unwrap_or(USUAL_TIMEOUT))
    }
}
