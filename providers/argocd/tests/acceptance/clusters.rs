//! `argocd_cluster`.

use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(a_cluster_keeps_its_credentials_through_every_change);

const C: &str = "argocd_cluster.c";

/// The spare cluster, signed in to by the argument `token`.
fn cluster(argo: &Argo, token: &str, more: &str) -> String {
    let spare = argo.spare_cluster();
    let tls = format!("tls_client_config {{ ca_data = {} }}", quoted(&spare.ca_pem));
    resource(
        "argocd_cluster",
        "c",
        &format!(r#"server = "{}/"; config {{ {token}; {tls} }}; {more}"#, spare.url),
    )
}

fn token(argo: &Argo) -> String {
    format!(r#"bearer_token = "{}""#, argo.spare_cluster().token)
}

fn stored(argo: &Argo) -> Result<Option<Value>> {
    let url = argo.spare_cluster().url;
    Ok(argo.stored_secrets("cluster")?.into_iter().find(|secret| secret["data"]["server"] == url))
}

fn stored_token(argo: &Argo) -> Result<Value> {
    let secret = stored(argo)?.context("no cluster")?;
    let config: Value =
        serde_json::from_str(secret["data"]["config"].as_str().unwrap_or_default())?;
    Ok(config["bearerToken"].clone())
}

fn a_cluster_keeps_its_credentials_through_every_change(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let (spare, token) = (argo.spare_cluster(), token(&argo));
    let ws = argo.applied(cli, cluster(&argo, &token, ""))?;
    assert_eq!(ws.state()?.string(C, "id")?, spare.url);
    ws.expect_no_changes()?;

    // The other cluster has this name too.
    let more = r#"name = "local"; shard = "0"; namespaces = ["a", "b"]; cluster_resources = true; metadata { labels = { tier = "1" } }"#;
    ws.config(cluster(&argo, &token, more))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let secret = stored(&argo)?.context("no cluster")?;
    let members = ["name", "shard", "namespaces", "clusterResources"];
    assert_eq!(members.map(|member| &secret["data"][member]), ["local", "0", "a,b", "true"]);
    assert_eq!(
        (&secret["metadata"]["labels"]["tier"], stored_token(&argo)?),
        (&json!("1"), json!(spare.token))
    );
    assert_eq!(ws.state()?.string(C, "id")?, format!("{}/local", spare.url));

    // An import cannot know the credentials, and a change to something else must not erase them.
    ws.run(&["state", "rm", C])?;
    ws.import(C, &format!("{}/local", spare.url))?;
    ws.config(resource(
        "argocd_cluster",
        "c",
        &format!(r#"server = "{}"; config {{}}"#, spare.url),
    ))?;
    ws.apply()?;
    ws.expect_no_changes()?;
    let secret = stored(&argo)?.context("no cluster")?;
    assert_eq!(
        (&secret["data"]["name"], &secret["metadata"]["labels"]["tier"]),
        (&json!(spare.url), &Value::Null)
    );
    assert_eq!(stored_token(&argo)?, spare.token);

    ws.config(cluster(&argo, &token, r#"name = "local""#))?;
    ws.apply()?;
    ws.destroy()?;
    assert_eq!((stored(&argo)?, argo.stored_secrets("cluster")?.len()), (None, 1));
    Ok(())
}

#[test]
fn a_write_only_token_reaches_the_server_and_no_state_plan_or_log() -> Result<()> {
    let argo = Argo::exclusive()?;
    let secret = argo.spare_cluster().token;
    let token = "bearer_token_wo = var.token; secrets_wo_version = 1";
    let config = cluster(&argo, token, "") + "variable \"token\" { ephemeral = true }";
    let mut ws = argo.workspace(Cli::Terraform, &config)?;
    ws.env("TF_VAR_token", &secret).trace();
    ws.apply()?;
    ws.expect_no_changes()?;
    assert_eq!(stored_token(&argo)?, secret);
    assert!(!ws.read("terraform.tfstate")?.contains(&secret) && !ws.trace_log()?.contains(&secret));

    ws.env("TF_VAR_token", "a-wrong-token");
    ws.expect_no_changes()?;
    ws.config(config.replace("version = 1", "version = 2"))?;
    mentions(&ws.apply_error()?, &["cannot connect", "`config`"])?;
    assert_eq!(stored_token(&argo)?, secret);
    assert_eq!(ws.plan()?.actions(), [(C, "update")]);
    Ok(())
}

#[test]
fn a_cluster_removed_by_hand_or_given_a_new_address_is_made_again() -> Result<()> {
    let argo = Argo::exclusive()?;
    let (config, url) = (cluster(&argo, &token(&argo), ""), argo.spare_cluster().url);
    let ws = argo.applied(Cli::Tofu, &config)?;
    ws.config(config.replace(&format!("{url}/"), &format!("{url}/other")))?;
    assert_eq!(ws.plan()?.actions(), [(C, "replace")]);

    ws.config(&config)?;
    let encoded = url.replace(':', "%3A").replace('/', "%2F");
    argo.api.call("DELETE", &format!("/api/v1/clusters/{encoded}"), &json!({}))?;
    argo.expect_listed("clusters", 1)?;
    assert_eq!(ws.plan()?.actions(), [(C, "create")]);
    Ok(())
}

#[test]
fn one_address_has_one_resource() -> Result<()> {
    let argo = Argo::exclusive()?;
    let config = cluster(&argo, &token(&argo), "");
    let twin = config.replace("\"c\"", "\"d\"").replace("/\"\n", "\"\n");
    let ws = argo.workspace(Cli::Terraform, config.clone() + &twin)?;
    mentions(&ws.apply_error()?, &["declared twice"])?;
    assert_eq!((ws.state()?.addresses().len(), argo.stored_secrets("cluster")?.len()), (1, 2));
    mentions(
        &argo.workspace(Cli::Tofu, config)?.plan_error()?,
        &["already exists", "another Terraform state"],
    )
}

#[test]
fn bad_input_fails_at_its_attribute_and_makes_nothing() -> Result<()> {
    let argo = Argo::exclusive()?;
    let ws = argo.workspace(Cli::Tofu, "")?;
    for (arguments, phrases) in [
        (r#"server = ""; config {}"#, ["`server`", "expected some text"]),
        (
            r#"server = "s"; config { tls_client_config { ca_data = "LS0t" } }"#,
            ["ca_data", "base64decode"],
        ),
        (
            r#"server = "s"; config { tls_client_config { key_data = "c2VjcmV0" } }"#,
            ["key_data", "private key"],
        ),
        (
            r#"server = "s"; config { password = "c2VjcmV0"; password_wo = "c2VjcmV0" }"#,
            ["at most one", "password_wo"],
        ),
    ] {
        ws.config(resource("argocd_cluster", "c", arguments))?;
        let error = ws.expect_failure(&["plan"])?;
        mentions(&error, &phrases)?;
        assert!(!error.contains("c2VjcmV0"), "{error}");
    }
    ws.config(cluster(&argo, r#"bearer_token = "a-wrong-token""#, ""))?;
    let error = ws.expect_failure(&["apply", "-auto-approve"])?;
    mentions(&error, &["cannot connect", "config {"])?;
    assert!(
        !error.contains("a-wrong-token")
            && stored(&argo)?.is_none()
            && ws.state()?.addresses().is_empty()
    );
    Ok(())
}
