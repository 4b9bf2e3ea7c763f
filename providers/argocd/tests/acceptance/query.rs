//! `terraform query`.

use interlock_test::hcl::list as list_block;

use super::trust::{armored, gpg_key, host_key, key_data};
use super::*;

#[test]
fn the_generated_configuration_of_every_type_imports_unchanged() -> Result<()> {
    let argo = Argo::exclusive()?;
    let name = unique("listed");
    let spec = deploying(&argo.git_url(), "plain", "unused", "");
    let stages = format!("generator {{ {} }}", list("stage", &["a"]));
    let config = project(&name, &format!(r#"source_repos = ["*"]; {}"#, roles(&["ci"])))
        + &role_token("ci")
        + &account_token("t", r#"account = "deploy""#)
        + &application(&name, "", &spec, "")
        + &set(&name, "", &stages, &spec)
        + &resource("argocd_repository", "r", &format!("repo = {:?}", argo.git_url()))
        + &resource(
            "argocd_repository_credentials",
            "c",
            r#"url = "http://127.0.0.1:1/x"; username = "u"; password = "not-a-secret""#,
        )
        + &host_key("k", "git.localhost", &key_data(1))
        + &gpg_key("g", &armored("ed25519")?);
    let _made = argo.applied(Cli::Terraform, config)?;

    let ws = argo.workspace(Cli::Terraform, "")?;
    let kinds = [
        "account_token",
        "application",
        "application_set",
        "cluster",
        "gpg_key",
        "project",
        "project_token",
        "repository",
        "repository_credentials",
    ];
    let lists = kinds.map(|kind| list_block(&format!("argocd_{kind}"), "")).concat();
    let found = ws.query(&lists)?;
    for kind in kinds {
        let is_listed = found.iter().any(|line| line.starts_with(&format!("argocd_{kind}:")));
        assert!(is_listed, "{kind} is not in {found:?}");
    }
    // The set's own application is left out.
    assert_eq!(found.iter().filter(|line| line.starts_with("argocd_application:")).count(), 1);
    assert_eq!(ws.query(list_block("argocd_repository_certificate", ""))?.len(), 1);
    ws.expect_generated_imports(lists, found.len())?;
    // The workspace must not destroy what the server came with.
    Ok(std::fs::remove_file(ws.path("terraform.tfstate"))?)
}
