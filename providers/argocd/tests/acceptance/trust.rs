//! `argocd_repository_certificate` and `argocd_gpg_key`.

use std::fs;

use base64::prelude::BASE64_STANDARD;
use interlock_services::pki::Authority;
use interlock_test::{both_clis, mentions};
use serde_json::json;

use super::*;

both_clis!(many_host_keys_certificates_and_signing_keys_are_written_together);

const K: &str = "argocd_repository_certificate.k";
pub const ALGORITHMS: [&str; 3] = ["rsa2048", "ed25519", "nistp384"];

/// An Ed25519 host key whose bytes are all `seed`.
pub fn key_data(seed: u8) -> String {
    BASE64_STANDARD.encode([&b"\0\0\0\x0bssh-ed25519\0\0\0\x20"[..], &[seed; 32]].concat())
}

pub fn host_key(label: &str, host: &str, data: &str) -> String {
    let ssh = format!(
        r#"ssh {{ server_name = "{host}"; cert_subtype = "ssh-ed25519"; cert_data = {} }}"#,
        quoted(data)
    );
    resource("argocd_repository_certificate", label, &ssh)
}

pub fn chain(label: &str, host: &str, pem: &str) -> String {
    let https = format!(r#"https {{ server_name = "{host}"; cert_data = {} }}"#, quoted(pem));
    resource("argocd_repository_certificate", label, &https)
}

pub fn armored(algorithm: &str) -> Result<String> {
    Ok(fs::read_to_string(in_repository(&format!(
        "providers/argocd/src/keys/openpgp/{algorithm}.asc"
    )))?)
}

pub fn gpg_key(label: &str, armored: &str) -> String {
    resource("argocd_gpg_key", label, &format!("public_key = {}", quoted(armored)))
}

fn many_host_keys_certificates_and_signing_keys_are_written_together(cli: Cli) -> Result<()> {
    let argo = Argo::exclusive()?;
    let mut config = chain("tls", "h0.localhost", &Authority::new()?.pem());
    for seed in 0..8 {
        config +=
            &host_key(&format!("k{seed}"), &format!("h{seed}.localhost"), &(key_data(seed) + "\n"));
    }
    for algorithm in ALGORITHMS {
        config += &gpg_key(algorithm, &armored(algorithm)?);
    }
    let ws = argo.applied(cli, &config)?;
    argo.expect_listed("certificates", 9)?;
    ws.expect_no_changes()?;
    let state = ws.state()?;
    assert_eq!(state.string("argocd_gpg_key.rsa2048", "sub_type")?, "rsa2048");
    assert_eq!(state.string("argocd_repository_certificate.tls", "id")?, "https/h0.localhost");
    reimport(&ws, "argocd_repository_certificate.k3", "ssh/ssh-ed25519/h3.localhost")?;
    reimport(&ws, "argocd_gpg_key.ed25519", &state.string("argocd_gpg_key.ed25519", "id")?)?;

    let id = state.string("argocd_gpg_key.nistp384", "id")?;
    argo.api.call("DELETE", &format!("/api/v1/gpgkeys?keyID={id}"), &json!({}))?;
    argo.expect_listed("gpgkeys", 2)?;
    assert_eq!(ws.plan()?.actions(), [("argocd_gpg_key.nistp384", "create")]);

    ws.config(host_key("k0", "h0.localhost", &key_data(0)))?;
    ws.apply()?;
    argo.expect_listed("certificates", 1)?;
    argo.expect_listed("gpgkeys", 0)
}

#[test]
fn a_swapped_host_key_is_repaired_and_an_equal_one_is_adopted() -> Result<()> {
    let argo = Argo::exclusive()?;
    let host = "[localhost]:2222";
    let put = |seed| {
        let data = BASE64_STANDARD.encode(key_data(seed));
        let item = json!({"serverName": host, "certType": "ssh", "certSubType": "ssh-ed25519", "certData": data});
        argo.api.call("POST", "/api/v1/certificates?upsert=true", &json!({"items": [item]}))
    };
    let listed =
        || anyhow::Ok(argo.api.get("/api/v1/certificates")?["items"][0]["certInfo"].take());
    put(1)?;
    argo.expect_listed("certificates", 1)?;
    let ws = argo.workspace(Cli::Terraform, host_key("k", host, &key_data(2)))?;
    mentions(&ws.plan_error()?, &["already exists", "ssh/ssh-ed25519/[localhost]:2222"])?;
    ws.config(host_key("k", host, &key_data(1)))?;
    mentions(&warnings(&ws, "apply")?, &["Adopted"])?;
    let fingerprint = listed()?;

    put(2)?;
    poll_until("the other key", || Ok(listed()? != fingerprint))?;
    assert_eq!(ws.plan()?.actions(), [(K, "update")]);
    ws.apply()?;
    assert_eq!(listed()?, fingerprint);
    ws.expect_no_changes()
}

#[test]
fn a_bad_key_fails_before_any_call() -> Result<()> {
    let ws = workspace(Cli::Tofu, "", "")?;
    let whole = armored("rsa2048")?;
    for (config, phrase) in [
        (resource("argocd_repository_certificate", "k", ""), "exactly one of `ssh` and `https`"),
        (host_key("k", "h", &format!("ssh-ed25519 {}", key_data(1))), "third column"),
        (
            host_key("k", "h", &key_data(1)).replace("\"ssh-ed25519", "\"ssh-rsa"),
            "of type \"ssh-ed25519\"",
        ),
        (host_key("k", "*", &key_data(1)), "name of one host"),
        (chain("k", "h", "MIIB"), "certificates in PEM"),
        (gpg_key("k", &whole[..whole.len() / 2]), "whole OpenPGP public key"),
        (gpg_key("k", &(whole.clone() + &armored("ed25519")?)), "found 2"),
        (
            resource("argocd_repository", "k", r#"repo = "r"; ssh_private_key = "id_rsa""#),
            "`ssh_private_key`",
        ),
    ] {
        ws.config(config)?;
        mentions(&ws.try_run(&["validate"])?.failure()?.text(), &[phrase])?;
    }
    Ok(())
}
