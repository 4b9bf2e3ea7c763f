//! One configuration with every part of a deployment.

use interlock_test::cargo;
use interlock_test::{both_clis, mirror};

use super::*;

both_clis!(a_whole_deployment_is_applied_changed_synced_and_destroyed);

fn a_whole_deployment_is_applied_changed_synced_and_destroyed(cli: Cli) -> Result<()> {
    let mut deployment = Deployment::new(cli)?;
    deployment.install()?;
    deployment.change()?;
    deployment.destroy()
}

#[test]
#[ignore = "needs ARGOCD_SERVER_BIN, and the Go provider in ARGOCD_GO_PROVIDER"]
fn a_deployment_passes_between_the_go_provider_and_ours() -> Result<()> {
    let theirs = std::env::var_os("ARGOCD_GO_PROVIDER").context("set ARGOCD_GO_PROVIDER")?;
    let (theirs, ours) = (PathBuf::from(theirs), cargo::provider("argocd")?);
    for cli in [Cli::Terraform, Cli::Tofu] {
        let mut deployment = Deployment::new(cli)?;
        deployment.switch_to(&theirs)?;
        deployment.install()?;

        deployment.switch_to(&ours)?;
        deployment.change()?;

        deployment.switch_to(&theirs)?;
        deployment.ws.run(&["plan", "-detailed-exitcode"])?;
        deployment.switch_to(&ours)?;
        deployment.destroy()?;
    }
    Ok(())
}

struct Deployment {
    argo: Argo,
    ws: Workspace,
    namespace: String,
}

impl Deployment {
    fn new(cli: Cli) -> Result<Self> {
        let argo = Argo::exclusive()?;
        let (spare, namespace) = (argo.spare_cluster(), argo.namespace(&unique("whole"))?);
        let mut ws = argo.workspace(cli, std::fs::read_to_string(fixture("whole.tf"))?)?;
        ws.env("TF_VAR_repository", argo.private_git_url()).env("TF_VAR_namespace", &namespace);
        ws.env("TF_VAR_cluster", spare.url);
        ws.env("TF_VAR_token", spare.token).env("TF_VAR_ca", spare.ca_pem);
        Ok(Self { argo, ws, namespace })
    }

    fn switch_to(&self, provider: &Path) -> Result<()> {
        self.ws.mirror(&mirror::address("argocd"), provider)?;
        self.ws.write(".terraform.lock.hcl", "")?;
        self.ws.init()
    }

    fn is_deployed(&self, config_map: &str) -> Result<bool> {
        self.argo.is_deployed(&self.namespace, config_map)
    }

    fn await_application(&self, name: &str) -> Result<()> {
        poll_until("the set's application", || Ok(self.argo.application(name)?.is_some()))
    }

    fn install(&self) -> Result<()> {
        self.ws.apply()?;
        assert!(self.is_deployed("demo")? && !self.is_deployed("extra")?);
        self.await_application("whole-test")
    }

    /// Finds nothing to change, and then deploys another folder and generates another application.
    fn change(&mut self) -> Result<()> {
        self.ws.expect_no_changes()?;
        self.ws.env("TF_VAR_path", "two").env("TF_VAR_stages", r#"["live"]"#);
        self.ws.apply()?;
        self.ws.expect_no_changes()?;
        assert!(self.is_deployed("extra")?);
        self.await_application("whole-live")
    }

    fn destroy(self) -> Result<()> {
        self.ws.destroy()?;
        assert!(!self.is_deployed("demo")? && self.argo.find("whole")?.is_none());
        assert_eq!(self.argo.stored_secrets("repository")?.len(), 0);
        assert_eq!(self.argo.stored_secrets("cluster")?.len(), 1);
        Ok(())
    }
}
