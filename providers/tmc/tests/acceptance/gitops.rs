//! Secrets and Flux objects, where upstream goes wrong. The recorded cases cover the rest.

use super::*;

fn secret(name: &str, spec: &str, more: &str) -> String {
    on_edge("kubernetes_secret", name, &format!("{more}; spec {{ {spec} }}"))
}

fn registry(url: &str) -> String {
    let login = r#"username = "u"; password = "quote\"back\\slash""#;
    format!("docker_config_json {{ image_registry_url = \"{url}\"; {login} }}")
}

#[test]
fn secrets_keep_their_values_exports_and_forms() -> Result<()> {
    let opaque = r#"opaque = { key = "opaque-value" }"#;
    let unknown = secret("unknown", "opaque = { key = terraform_data.later.id }", "")
        + &secret("unknown-map", "opaque = terraform_data.later.output", "")
        + &secret("exported", opaque, "export = true")
        + "resource \"terraform_data\" \"later\" {\ninput = { key = \"v\" }\n}\n";
    let before = [
        secret("labelled", opaque, ""),
        secret("moved", &registry("one.example.com"), ""),
        secret("reformed", opaque, ""),
    ];
    let (tmc, mut ws) = applied(Cli::Terraform, before.concat() + &unknown)?;
    let data = |name| anyhow::Ok(tmc.object(Kind::Secret, name)?["spec"]["data"].take());
    let docker: Value = serde_json::from_str(&decoded(&data("moved")?[".dockerconfigjson"])?)?;
    assert_eq!(docker["auths"]["one.example.com"]["password"], r#"quote"back\slash"#);
    assert_eq!(tmc.names(Kind::Delivery).len(), 0);

    tmc.remove(Kind::SecretExport, "exported")?;
    let after = [
        secret("labelled", opaque, r#"meta { labels = { a = "b" } }"#),
        secret("moved", &registry("two.example.com"), ""),
        secret("reformed", &registry("two.example.com"), ""),
    ];
    ws.trace().config(after.concat() + &unknown)?;
    let expected = ["exported update", "labelled update", "moved replace", "reformed replace"];
    assert_eq!(planned(&ws)?, expected);
    ws.apply()?;
    assert_eq!(decoded(&data("labelled")?["key"])?, "opaque-value");
    assert_eq!(tmc.names(Kind::SecretExport), ["exported"]);
    let docker = text(&data("moved")?[".dockerconfigjson"]).to_owned();
    tmc.expect_hidden(
        &ws.trace_log()?,
        &["opaque-value".to_owned(), "quote".to_owned() + r#"\"back"#, docker],
    );
    ws.expect_no_changes()
}

#[test]
fn flux_objects_converge_and_enable_delivery_once() -> Result<()> {
    let repository = |name, meta: &str| {
        let spec = r#"spec { url = "https://git.example.com/a.git"; interval = "90s"; ref {} }"#;
        on_edge("git_repository", name, &format!("meta {{ {meta} }}; {spec}"))
    };
    let credential = |data: &str| {
        resource("repository_credential", "c", &format!("{ON_EDGE}; spec {{ data {{ {data} }} }}"))
    };
    let tmc = Service::start()?;
    tmc.configure(|s| s.repeated_enabling_conflicts = true);
    let login = credential(r#"username_password { username = "u"; password = "p" }"#);
    let other = repository("b", r#"description = "No labels""#);
    let ws = tmc.workspace(Cli::Tofu, repository("a", "") + &other + &login)?;
    ws.apply()?;
    assert_eq!(tmc.journal().count(route::ENABLE_DELIVERY), 1);
    ws.expect_no_changes()?;

    tmc.remove(Kind::GitRepository, "b")?;
    tmc.configure(|s| s.conflicts = 2);
    let key = credential(r#"ssh_key { identity = "i"; known_hosts = "h" }"#);
    ws.config(repository("a", r#"annotations = { note = "n" }"#) + &other + &key)?;
    assert_eq!(planned(&ws)?, ["a update", "b create", "c update"]);
    ws.apply()?;
    assert_eq!(tmc.journal().calls(route::ENABLE_DELIVERY)[1].status, Some(409));
    assert_eq!(tmc.journal().count("PUT /**"), 2 + 2);
    assert_eq!(tmc.object(Kind::GitRepository, "a")?["meta"]["annotations"]["note"], "n");
    let data = json!({"identity": "aQ==", "known_hosts": "aA=="});
    assert_eq!(tmc.object(Kind::Credential, "c")?["spec"]["data"]["data"], data);
    ws.expect_no_changes()
}
