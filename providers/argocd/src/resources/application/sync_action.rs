//! The action `argocd_application_sync`.

use std::time::Duration;

use interlock::check::not_blank;
use interlock::{Action, Cx, Error, Model, Result, ResultExt};

use super::{USUAL_TIMEOUT, wait};
use crate::ArgoCd;
use crate::backend::{Kind, Place, Reading, text};

/// Syncs an application, which need not be managed by this configuration.
#[derive(Model)]
pub struct SyncAction {
    /// The application's name.
    #[tf(check = not_blank)]
    name: String,
    /// The namespace that holds it, if not Argo CD's own.
    namespace: Option<String>,
    /// Delete what has left the repository. By default the application's sync policy decides.
    prune: Option<bool>,
    /// Wait until the application is synced and healthy. A sync that fails ends the wait at once.
    #[tf(default = true)]
    wait: bool,
    /// The limit on the whole action. The default is 5 minutes.
    timeout: Option<Duration>,
}

impl Action for SyncAction {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_application_sync";

    async fn invoke(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let backend = argo.backend(cx).await?;
        let name = self.name.as_str();
        let namespace = self.namespace.as_deref().filter(|namespace| !namespace.is_empty());
        let place = Place { kind: Kind::Application, name, namespace, project: "", generation: 0 };
        let Some(found) = backend.find(cx, place, Reading::Lookup).await? else {
            return Err(
                Error::new(format!("Application {name:?} does not exist")).at(Self::ATTR.name)
            );
        };
        let place = Place { project: text(&found["spec"]["project"]), ..place };
        let mut live =
            backend.sync(cx, place, &found, self.prune).await.context("Cannot start the sync")?;
        cx.progress(format!("Started a sync of {name}"));
        if self.wait {
            wait::until_ready(&backend, place, &mut live, cx).await?;
            cx.progress(format!("{name} is synced and healthy"));
        }
        Ok(())
    }

    fn timeout(&self) -> Option<Duration> {
        Some(self.timeout.unwrap_or(USUAL_TIMEOUT))
    }
}
