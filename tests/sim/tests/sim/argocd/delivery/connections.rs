//! The script for clusters, repositories, credentials, certificates and GPG keys.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use interlock_sim::argocd::{
    CLUSTER_CA, CLUSTER_TOKEN, GIT_URL, PRIVATE_GIT_URL, SPARE_CLUSTER_URL,
};
use serde_json::{Value, json};

use super::session::{Session, segment};
use crate::argocd::fixture;

pub fn script(s: &mut Session) -> Result<()> {
    s.get("settings", "settings")?;
    clusters(s)?;
    repositories(s)?;
    credentials(s)?;
    let recorded = fixture("certificates-and-keys-v7.16.0")?;
    certificates(s, &recorded["configmaps"])?;
    gpg_keys(s, &recorded["configmaps"])
}

fn clusters(s: &mut Session) -> Result<()> {
    let (url, path) = (SPARE_CLUSTER_URL, format!("clusters/{}", segment(SPARE_CLUSTER_URL)));
    let tls = json!({"caData": BASE64_STANDARD.encode(CLUSTER_CA)});
    let config = json!({"bearerToken": CLUSTER_TOKEN, "tlsClientConfig": tls});
    let cluster = |name: &str| json!({"server": url, "name": name, "config": config, "labels": {"a": "1"}, "shard": 0, "x": 1});
    let post = "POST clusters";
    s.get("missing", &path)?;
    s.delete("missing", &path)?;
    s.call("missing", &format!("PUT {path}"), cluster("spare"))?;
    s.get("none listed", &format!("clusters?server={}", segment(url)))?;
    s.call(
        "wrong token",
        post,
        json!({"server": url, "config": {"bearerToken": "wrong", "tlsClientConfig": tls}}),
    )?;
    s.call(
        "unknown authority",
        post,
        json!({"server": url, "config": {"bearerToken": CLUSTER_TOKEN}}),
    )?;
    s.call(
        "not base64",
        post,
        json!({"server": url, "config": {"tlsClientConfig": {"caData": "-----"}}}),
    )?;
    s.call_whole("create", post, cluster("spare"))?;
    s.call("labels are never equal", post, cluster("spare"))?;
    s.call("different", post, cluster("other"))?;
    s.call("upsert", "POST clusters?upsert=true", cluster("other"))?;
    s.get("read", &path)?;
    s.get("by name", "clusters/other?id.type=name")?;
    s.get("listed", &format!("clusters?server={}", segment(url)))?;
    let partial =
        json!({"server": url, "name": "ignored", "labels": {"b": "2"}, "namespaces": ["x", "y"]});
    s.call(
        "some fields",
        &format!("PUT {path}?updatedFields=labels&updatedFields=namespaces"),
        partial,
    )?;
    let fetched =
        json!({"server": url, "name": "other", "config": {"tlsClientConfig": {"insecure": true}}});
    s.call("without credentials", &format!("PUT {path}"), fetched)?;
    s.call("unnamed", &format!("PUT {path}"), json!({"server": url, "config": config}))?;
    let bare = json!({"server": url, "name": url, "config": config});
    s.call("equal", post, bare.clone())?;
    s.call("no name is never equal", post, json!({"server": url, "config": config}))?;
    let mut annotated = bare;
    annotated["annotations"] = json!({"a": "1"});
    s.call("annotate", &format!("PUT {path}"), annotated.clone())?;
    s.call("annotations are never equal", post, annotated)?;
    s.call(
        "second spelling",
        post,
        json!({"server": format!("{url}/"), "name": "slash", "config": config}),
    )?;
    s.delete("by name", "clusters/slash?id.type=name")?;
    s.delete("by address", &path)?;
    s.get("gone", &format!("clusters?server={}", segment(url)))
}

fn repositories(s: &mut Session) -> Result<()> {
    let [open, private] =
        [GIT_URL, PRIVATE_GIT_URL].map(|url| format!("repositories/{}", segment(url)));
    let login = |password: &str| json!({"repo": PRIVATE_GIT_URL, "type": "git", "username": "git", "password": password});
    let post = "POST repositories";
    s.get("empty", "repositories")?;
    s.get("missing", &open)?;
    s.delete("missing", &open)?;
    s.call("no such repository", post, json!({"repo": GIT_URL.replace("demo", "absent")}))?;
    s.call("wrong password", post, login("wrong"))?;
    s.call("create", post, login("not-a-secret"))?;
    s.call("equal", post, login("not-a-secret"))?;
    let mut named = login("not-a-secret");
    named["name"] = "demo".into();
    s.call("different", post, named.clone())?;
    s.call("upsert", "POST repositories?upsert=true", named)?;
    s.get("read", &private)?;
    s.call("an update tests nothing", &format!("PUT {private}"), login("wrong"))?;
    s.get("cached", &private)?;
    s.get("refreshed", &format!("{private}?forceRefresh=true"))?;
    s.delete("delete", &private)?;

    s.call(
        "scoped",
        post,
        json!({"repo": GIT_URL, "project": "absent", "depth": 1, "enableLfs": false}),
    )?;
    s.call(
        "no type, so never equal",
        post,
        json!({"repo": GIT_URL, "project": "absent", "depth": 1}),
    )?;
    s.get("any project", &open)?;
    s.get("another project", &format!("{open}?appProject=other"))?;
    s.get("without .git", &format!("repositories/{}", segment(GIT_URL.trim_end_matches(".git"))))?;
    s.call("not in this project", &format!("PUT {open}"), json!({"repo": GIT_URL}))?;
    s.call("global", post, json!({"repo": GIT_URL, "name": "global"}))?;
    s.call(
        "not in that project",
        &format!("PUT {open}"),
        json!({"repo": GIT_URL, "project": "other"}),
    )?;
    s.get("filters are ignored", "repositories?repo=other&appProject=other")?;
    s.delete("the global one", &open)?;
    s.delete("again takes the project's", &open)?;
    s.get("empty again", "repositories")
}

fn credentials(s: &mut Session) -> Result<()> {
    let url = PRIVATE_GIT_URL.trim_end_matches("/demo.git");
    let login = |password: &str| json!({"url": url, "username": "git", "password": password});
    let (path, repository) = (
        format!("repocreds/{}", segment(url)),
        format!("repositories/{}", segment(PRIVATE_GIT_URL)),
    );
    s.get("empty", "repocreds")?;
    s.delete("missing", &path)?;
    s.call("no URL", "POST repocreds", json!({"username": "git"}))?;
    s.call("create", "POST repocreds", login("wrong"))?;
    s.call("equal", "POST repocreds", login("wrong"))?;
    s.call("different", "POST repocreds", login("not-a-secret"))?;
    s.call("update", &format!("PUT {path}"), login("not-a-secret"))?;
    s.call("upsert", "POST repocreds?upsert=true", login("not-a-secret"))?;
    s.get("the filter is ignored", "repocreds?url=other")?;
    s.call("inherit", "POST repositories", json!({"repo": PRIVATE_GIT_URL}))?;
    s.get("inherited", &repository)?;
    s.delete("the heir", &repository)?;
    s.delete("a longer URL", &format!("{path}%2Fteam"))?;
    s.get("took the prefix", "repocreds")
}

fn certificates(s: &mut Session, stored: &Value) -> Result<()> {
    let hosts = stored["argocd-ssh-known-hosts-cm"]["ssh_known_hosts"].as_str().unwrap_or_default();
    let keys = Vec::from_iter(hosts.lines().filter_map(|line| line.rsplit(' ').next()));
    let chain = stored["argocd-tls-certs-cm"]["localhost"].as_str().unwrap_or_default();
    let one = |host: &str, kind: &str, subtype: &str, data: &str| {
        let data = BASE64_STANDARD.encode(data);
        json!({"items": [{"serverName": host, "certType": kind, "certSubType": subtype, "certData": data}]})
    };
    let ssh = |host: &str, data: &str| one(host, "ssh", "ssh-ed25519", data);
    let (post, host) = ("POST certificates", "[localhost]:2222");
    s.get("empty", "certificates")?;
    s.call("host key", post, ssh(host, keys[0]))?;
    s.call("equal", post, ssh(host, keys[0]))?;
    s.call("different", post, ssh(host, keys[1]))?;
    s.call("another subtype", post, one(host, "ssh", "ecdsa-sha2-nistp256", keys[1]))?;
    s.call("bad host", post, ssh("a b", keys[0]))?;
    s.call("bad key", post, ssh("localhost", "AAAA"))?;
    s.call("bad type", post, one("localhost", "ftp", "", "x"))?;
    s.call("bad chain", post, one("localhost", "https", "", "x"))?;
    s.call("chain", post, one("localhost", "https", "", chain))?;
    s.call("equal chain", post, one("localhost", "https", "", chain))?;
    let first = chain.split_inclusive("END CERTIFICATE-----\n").next().unwrap_or_default();
    s.call("different chain", post, one("localhost", "https", "", first))?;
    s.get("all", "certificates")?;
    s.call("upsert", "POST certificates?upsert=true", one("localhost", "https", "", first))?;
    let filter = format!(
        "certificates?hostNamePattern={}&certType=ssh&certSubType=ssh-ed25519",
        segment(host)
    );
    s.get("filtered", &filter)?;
    s.delete("one", &filter)?;
    s.delete("missing", &filter)?;
    s.delete("everything", "certificates")?;
    s.get("empty again", "certificates")
}

fn gpg_keys(s: &mut Session, stored: &Value) -> Result<()> {
    const ID: &str = "E84C3581DB8C66AA";
    let key = stored["argocd-gpg-keys-cm"][ID].as_str().unwrap_or_default();
    let commented = json!({"keyData": key.replacen("-----\n", "-----\nComment: dropped\n", 1)});
    let (read, delete) = (format!("gpgkeys/{ID}"), format!("gpgkeys?keyID={ID}"));
    s.get("empty", "gpgkeys")?;
    s.get("missing", &read)?;
    s.get("malformed", "gpgkeys/x")?;
    s.delete("missing", &delete)?;
    s.call("no data", "POST gpgkeys", json!({"keyData": " "}))?;
    s.call("create", "POST gpgkeys", commented.clone())?;
    s.call("again", "POST gpgkeys", commented)?;
    s.get("read", &read)?;
    s.get("list", "gpgkeys")?;
    s.delete("delete", &delete)?;
    s.get("empty again", "gpgkeys")
}
