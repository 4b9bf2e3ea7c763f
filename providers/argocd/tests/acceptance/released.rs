//! What users stored under a release opens whole in every later version.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use interlock_services::released::{
    self, Case, OBJECTS, every_release_opens, read_json, write_json,
};
use interlock_sim::argocd::{Argocd, USERNAME};
use interlock_test::{Cli, Workspace, both_clis};
use serde_json::json;

both_clis! {
    fn plans_no_changes(cli: Cli) -> Result<()> {
        every_release_opens::<ArgoCd>(cli)
    }
}

#[test]
fn every_released_resource_type_has_a_state_with_its_identity() -> Result<()> {
    released::every_type_is_recorded::<ArgoCd>()
}

#[test]
#[ignore = "writes the fixtures of a new release"]
fn record() -> Result<()> {
    released::record::<ArgoCd>()
}

struct ArgoCd(Argocd);

impl Case for ArgoCd {
    const NAME: &str = "argocd";

    fn start(ws: &mut Workspace) -> Result<Self> {
        let sim = Argocd::start()?;
        ws.write("provider.tf", sim.provider_block())?;
        Ok(Self(sim))
    }

    fn record(&self, ws: &Workspace, folder: &Path) -> Result<()> {
        ws.apply_with(&["-var=renew_after=3s"])?;
        std::thread::sleep(Duration::from_secs(4));
        ws.apply_with(&["-var=renew_after=3s"])?;
        ws.apply()?;
        // Tokens change their project after it is written.
        ws.apply_with(&["-refresh-only"])?;

        let mut tokens = json!({});
        for name in [USERNAME, "deploy"] {
            tokens[name] = json!(self.0.account(name).context(name)?.tokens);
        }
        let project = self.0.project("shop").context("no project")?;
        write_json(&folder.join(OBJECTS), &json!({"projects": [project], "account_tokens": tokens}))
    }

    fn restore(&self, _: &Workspace, folder: &Path) -> Result<()> {
        self.0.seed(&read_json(&folder.join(OBJECTS))?)
    }

    /// No read gives a token back, so only the state can have kept it.
    fn check(&self, ws: &Workspace) -> Result<()> {
        for kind in ["argocd_project_token.", "argocd_account_token."] {
            let tokens = ws.state()?.strings(kind, "jwt")?;
            assert!(!tokens.is_empty());
            for (address, jwt) in tokens {
                assert!(self.0.accepts(&jwt), "{address}");
            }
        }
        Ok(())
    }
}
