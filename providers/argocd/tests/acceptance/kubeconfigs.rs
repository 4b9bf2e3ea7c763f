//! The `KUBECONFIG` of a port forward, with the real kubectl as the oracle.
//!
//! No user here has any rights, so the server's refusal says whom it took each client for.

use interlock_services::kube::ControlPlane;
use serde_json::json;

use super::*;

fn user_in(refusal: &str) -> Option<&str> {
    Some(refusal.split_once("User \"")?.1.split_once('"')?.0)
}

#[test]
fn a_list_of_files_merges_as_in_kubectl() -> Result<()> {
    let plane = ControlPlane::start()?;
    plane.kubectl(&["create", "serviceaccount", "robot"])?;
    let token = resource("argocd_account_token", "t", r#"account = "ci""#);
    let mut ws = workspace(Cli::Terraform, "", token)?;
    provider(&ws, r#"port_forward = true; auth_token = "unused""#)?;

    for name in ["ca.crt", "signer.crt", "signer.key"] {
        ws.write(format!("files/{name}"), plane.pem(name)?)?;
    }
    ws.write("files/token", plane.kubectl(&["create", "token", "robot"])?.stdout)?;
    let first = json!({
        "current-context": "",
        "clusters": null,
        "users": [{"name": "main", "user": {"tokenFile": "../files/token"}}],
    });
    let server = json!({"server": plane.url(), "certificate-authority": "ca.crt"});
    let client = json!({"client-certificate": "signer.crt", "client-key": "signer.key"});
    let second = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
        "clusters": [{"name": "main", "cluster": server}],
        "users": [{"name": "main", "user": client}],
    });
    ws.write("other/first", first.to_string())?;
    ws.write("files/second", second.to_string())?;
    ws.write("files/empty", "")?;

    for (names, user) in [
        (["other/first", "no-such-file", "files/second"], "system:serviceaccount:default:robot"),
        (["files/empty", "files/second", "other/first"], "client"),
    ] {
        let list = std::env::join_paths(names.map(|name| ws.path(name)))?;
        let oracle = plane.try_kubectl(&list, &[], &["get", "--raw=/api/v1/secrets"])?;
        assert_eq!(user_in(&oracle.stderr), Some(user));
        let errors = ws.env("KUBECONFIG", list).apply_error()?;
        assert_eq!(user_in(&errors), Some(user), "{errors}");
    }
    Ok(())
}
