//! One configuration with every part of a deployment.

use interlock_test::both_clis;

use super::*;

both_clis!(a_whole_deployment_is_applied_changed_synced_and_destroyed);

fn a_whole_deployment_is_applied_changed_synced_and_destroyed(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let (spare, namespace) = (argo.spare_cluster(), argo.namespace("whole")?);
    let mut ws = argo.workspace(cli, std::fs::read_to_string(fixture("whole.tf"))?)?;
    ws.env("TF_VAR_repository", argo.private_git_url()).env("TF_VAR_namespace", &namespace);
    ws.env("TF_VAR_cluster", spare.url)
        .env("TF_VAR_token", spare.token)
        .env("TF_VAR_ca", spare.ca_pem);
    ws.apply()?;
    ws.expect_no_changes()?;
    assert!(argo.is_deployed(&namespace, "demo")? && !argo.is_deployed(&namespace, "extra")?);
    poll_until("the set's application", || Ok(argo.application("whole-test")?.is_some()))?;

    ws.env("TF_VAR_path", "two").env("TF_VAR_stages", r#"["live"]"#);
    ws.apply()?;
    ws.expect_no_changes()?;
    assert!(argo.is_deployed(&namespace, "extra")?);
    poll_until("the new application", || Ok(argo.application("whole-live")?.is_some()))?;

    ws.destroy()?;
    assert!(!argo.is_deployed(&namespace, "demo")? && argo.find("whole")?.is_none());
    assert_eq!(
        [argo.stored_secrets("repository")?.len(), argo.stored_secrets("cluster")?.len()],
        [0, 1]
    );
    Ok(())
}
