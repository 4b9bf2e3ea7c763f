//! `argocd_repository` and `argocd_repository_credentials`.

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(a_wrong_password_fails_and_changes_nothing);

const R: &str = "argocd_repository.r";
const T: &str = "argocd_repository_credentials.t";
const LOGIN: &str = r#"username = "git"; password = "not-a-secret""#;

fn repository(label: &str, url: &str, more: &str) -> String {
    resource("argocd_repository", label, &format!(r#"repo = "{url}"; {more}"#))
}

fn template(label: &str, url: &str, more: &str) -> String {
    resource("argocd_repository_credentials", label, &format!(r#"url = "{url}"; {more}"#))
}

/// One member of each Secret of `kind`, sorted.
fn stored(argo: &Argo, kind: &str, member: &str) -> Result<Vec<String>> {
    let text = |secret: &Value| secret["data"][member].as_str().unwrap_or_default().to_owned();
    let mut values = Vec::from_iter(argo.stored_secrets(kind)?.iter().map(text));
    values.sort();
    Ok(values)
}

fn remove_by_hand(argo: &Argo, route: &str, url: &str, left: usize) -> Result<()> {
    let encoded = url.replace(':', "%3A").replace('/', "%2F");
    argo.api.call("DELETE", &format!("/api/v1/{route}/{encoded}"), &json!({}))?;
    argo.expect_listed(route, left)
}

fn a_wrong_password_fails_and_changes_nothing(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let url = argo.private_git_url();
    let wrong = repository("r", &url, r#"username = "git"; password = "a-wrong-one""#);
    let ws = argo.workspace(cli, &wrong)?;
    let refused = || {
        let error = ws.expect_failure(&["apply", "-auto-approve"])?;
        assert!(!error.contains("a-wrong-one"), "{error}");
        mentions(&error, &["does not accept `password`"])
    };
    refused()?;
    assert!(ws.state()?.addresses().is_empty() && argo.stored_secrets("repository")?.is_empty());

    ws.config(repository("r", &url, &format!(r#"{LOGIN}; name = "first"; no_proxy = "a""#)))?;
    ws.apply()?;
    assert_eq!(ws.state()?.string(R, "connection_state_status")?, "Successful");
    ws.config(&wrong)?;
    refused()?;
    assert_eq!(stored(&argo, "repository", "password")?, ["not-a-secret"]);

    ws.config(repository("r", &url, LOGIN))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let members = ["password", "name", "noProxy"].map(|member| stored(&argo, "repository", member));
    assert_eq!(members.into_iter().collect::<Result<Vec<_>>>()?.concat(), ["not-a-secret", "", ""]);
    Ok(())
}

#[test]
fn a_projects_repository_that_cannot_be_reached_is_warned_of() -> Result<()> {
    let argo = Argo::exclusive()?;
    let config = |password: &str| {
        let more = format!(
            r#"project = "default"; username = "git"; password_wo = "{password}"; secrets_wo_version = {}"#,
            password.len()
        );
        repository("r", &argo.private_git_url(), &more)
    };
    let ws = argo.workspace(Cli::Terraform, config("not-a-secret"))?;
    assert_eq!(warnings(&ws, "apply")?, "");
    assert!(!ws.read("terraform.tfstate")?.contains("not-a-secret"));
    ws.config(config("a-wrong-one"))?;
    mentions(&warnings(&ws, "apply")?, &["cannot connect to the repository"])?;
    assert_eq!(ws.state()?.string(R, "connection_state_status")?, "Failed");
    Ok(())
}

#[test]
fn a_repository_is_known_by_its_url_and_its_project() -> Result<()> {
    let argo = Argo::exclusive()?;
    let (url, project) = (argo.git_url(), argo.new_project("scope", &[""; 0])?);
    let scoped =
        argo.applied(Cli::Tofu, repository("r", &url, &format!(r#"project = "{project}""#)))?;
    let global = argo.applied(Cli::Tofu, repository("r", &url, ""))?;
    assert_eq!(stored(&argo, "repository", "project")?, ["", &project]);
    reimport(&scoped, R, &format!("{url}|{project}"))?;

    let rival = argo.workspace(Cli::Tofu, repository("r", url.trim_end_matches(".git"), ""))?;
    mentions(&rival.plan_error()?, &["already exists", "`adopt = true`"])?;

    remove_by_hand(&argo, "repositories", &url, 1)?;
    assert_eq!(global.plan()?.actions(), [(R, "create")]);
    global.run(&["destroy", "-auto-approve", "-refresh=false"])?;
    assert_eq!(stored(&argo, "repository", "project")?, [project]);
    scoped.destroy()?;
    assert!(argo.stored_secrets("repository")?.is_empty());
    Ok(())
}

#[test]
fn inherited_values_are_no_drift_and_are_never_written_back() -> Result<()> {
    let argo = Argo::exclusive()?;
    let url = argo.private_git_url();
    let inherited =
        format!(r#"{LOGIN}; githubapp_id = "12"; no_proxy = "a"; force_http_basic_auth = true"#);
    let credentials = template("t", url.trim_end_matches("/demo.git"), &inherited);
    let config = |more: &str| {
        credentials.clone() + &repository("r", &url, &format!("depends_on = [{T}]; {more}"))
    };
    let ws = argo.applied(Cli::Terraform, config(""))?;
    assert_eq!(ws.state()?.attributes(R)?["inherited_creds"], true);
    ws.expect_no_changes()?;

    // The Go provider keeps the inherited id in state.
    let mut state = ws.state()?.json;
    state["resources"][0]["instances"][0]["attributes"]["githubapp_id"] = "12".into();
    ws.write("terraform.tfstate", state.to_string())?;
    ws.expect_no_changes()?;
    ws.config(config(r#"name = "renamed""#))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let secret = argo.stored_secrets("repository")?.pop().context("no repository")?;
    let keys = Vec::from_iter(secret["data"].as_object().context("no data")?.keys().cloned());
    assert_eq!(keys, ["name", "type", "url"]);
    Ok(())
}

#[test]
fn credentials_are_updated_replaced_and_never_mistaken_for_a_shorter_prefix() -> Result<()> {
    let argo = Argo::exclusive()?;
    let host = "http://127.0.0.1:1/host";
    let (team, wide) = (format!("{host}/team"), template("wide", host, LOGIN));
    let registry = |url: &str, password: &str| {
        let more =
            format!(r#"type = "helm"; enable_oci = true; username = "u"; password = "{password}""#);
        wide.clone() + &template("t", url, &more)
    };
    let ws = argo.applied(Cli::Tofu, registry(&team, "first-password"))?;
    ws.expect_no_changes()?;
    ws.config(registry(&team, "second-password"))?;
    ws.apply()?;
    assert_eq!(stored(&argo, "repo-creds", "password")?, ["not-a-secret", "second-password"]);
    ws.config(registry(&format!("{team}2"), "second-password"))?;
    assert_eq!(ws.plan()?.actions(), [(T, "replace")]);

    ws.config(registry(&team, "second-password"))?;
    remove_by_hand(&argo, "repocreds", &team, 1)?;
    assert_eq!(ws.plan()?.actions(), [(T, "create")]);
    ws.config(&wide)?;
    ws.apply_with(&["-refresh=false"])?;
    assert_eq!(stored(&argo, "repo-creds", "url")?, [host]);
    Ok(())
}
