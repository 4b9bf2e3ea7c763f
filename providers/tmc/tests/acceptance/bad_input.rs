//! Bad input fails before any request, at its attribute.

use super::*;

#[test]
fn each_bad_argument_is_named() -> Result<()> {
    let repository = |name, spec| on_edge("git_repository", name, &format!("spec {{ {spec} }}"));
    let secret = |name, spec| on_edge("kubernetes_secret", name, &format!("spec {{ {spec} }}"));
    let credential = |name, rest: &str| resource("repository_credential", name, rest);
    let login = r#"spec { data { username_password { username = "u"; password = "p" } } }"#;
    let both = r#"scope { cluster { name = "a" }; cluster_group { name = "b" } }"#;
    let registry =
        r#"docker_config_json { image_registry_url = "r"; username = " "; password = "p" }"#;
    let cases: [(String, &str, &[&str]); 14] = [
        (cluster("a").raw_variables("\"vm: x\"").hcl(), "a", &["cluster_variables =", "not JSON"]),
        (cluster("b").raw_variables("\"[]\"").hcl(), "b", &["cluster_variables =", "JSON object"]),
        (cluster("c").plane("overrides = \"{\"").hcl(), "c", &["overrides =", "not JSON"]),
        (cluster("d").pools(&[pool("p", 1, ""), pool("p", 2, "")]).hcl(), "d", &["two pools"]),
        (cluster("e").policy("timeout = -1").hcl(), "e", &["timeout = -1"]),
        (repository("f", r#"url = "git@host:path""#), "f", &["url =", "ssh://"]),
        (repository("g", r#"url = "https://h"; interval = "soon""#), "g", &["interval ="]),
        (repository("h", r#"url = "https://h"; git_implementation = "X""#), "h", &["LIB_GIT2"]),
        (secret("i", "opaque = {}"), "i", &["opaque"]),
        (secret("j", ""), "j", &["opaque", "docker_config_json"]),
        (secret("k", registry), "k", &["username ="]),
        (credential("l", &format!("{both}; {login}")), "l", &["cluster_group"]),
        (credential("m", &format!("scope {{}}; {login}")), "m", &["cluster_group"]),
        (credential("n", &format!("{ON_EDGE}; spec {{ data {{}} }}")), "n", &["ssh_key"]),
    ];
    let tmc = Service::start()?;
    let config = String::from_iter(cases.iter().map(|(config, ..)| config.as_str()));
    let errors = located_errors(&tmc.workspace(Cli::Terraform, config)?)?;
    for (_, label, phrases) in cases {
        said_of(&errors, label, phrases)?;
    }
    assert_eq!(tmc.journal().count(ANY), 0);
    Ok(())
}

#[test]
fn each_bad_argument_of_a_namespace_policy_or_add_on_is_named() -> Result<()> {
    let workspace = r#"workspace { name = "w" }"#;
    let two_scopes = format!(r#"{workspace}; cluster {{ name = "c" }}"#);
    let ada = binding("edit", &["ada"]);
    let blank_image = format!(r#"{ON_EDGE}; spec {{ imgpkg_bundle {{ image = " " }} }}"#);
    let no_bundle = format!("{ON_EDGE}; spec {{}}");
    let cases: [(String, &str, &[&str]); 13] = [
        (resource("workspace", "a", "").replace("= \"a\"", "= \"a/b\""), "a", &["name =", "a/b"]),
        (namespace("B", ""), "B", &["name =", "lower-case"]),
        (namespace("c", r#"spec { workspace_name = "" }"#), "c", &["workspace_name ="]),
        (policy("d", &two_scopes, &ada), "d", &["organization", "namespace"]),
        (policy("e", "", &ada), "e", &["organization", "namespace"]),
        (policy("f", workspace, &binding("", &["ada"])), "f", &["role =", "1 to 126"]),
        (policy("g", workspace, &binding("edit", &[""])), "g", &["name =", "1 to 320"]),
        (policy("h", workspace, &ada.replace("USER", "ROBOT")), "h", &["kind =", "GROUP"]),
        (policy("i", workspace, &binding("edit", &["a", "a"])), "i", &["subjects", "twice"]),
        (helm("j", "scope {}"), "j", &["cluster_group"]),
        (helm("k", r#"scope { cluster { name = "" } }"#), "k", &["name ="]),
        (resource("package_repository", "l", &blank_image), "l", &["image ="]),
        (data("cluster", "m", "").replace("= \"m\"", "= \"..\""), "m", &["name ="]),
    ];
    let tmc = Service::start()?;
    let config = String::from_iter(cases.iter().map(|(config, ..)| config.as_str()));
    let config = config + &resource("package_repository", "n", &no_bundle);
    let errors = located_errors(&tmc.workspace(Cli::Tofu, config)?)?;
    for (_, label, phrases) in cases {
        said_of(&errors, label, phrases)?;
    }
    mentions(&errors, &["spec {}: Insufficient imgpkg_bundle blocks"])?;
    assert_eq!(tmc.journal().count(ANY), 0);
    Ok(())
}

#[test]
fn each_bad_setting_is_named() -> Result<()> {
    let tmc = Service::start()?;
    let ws = tmc.workspace(Cli::Tofu, group("g"))?;
    let (host, token) = (tmc.addr(), "vmw_cloud_api_token = \"t\"");
    let login = format!("self_managed {{ oidc_issuer = \"{host}\"; username = \"u\"");
    let whole_login = format!("{login}; password = \"p\" }}");
    let cases: [(String, &[&str]); 6] = [
        (format!("{token}; {whole_login}"), &["`vmw_cloud_api_token` and `self_managed`"]),
        (String::new(), &["no credentials"]),
        (format!("{login} }}"), &["password", "TMC_SM_PASSWORD"]),
        (format!("{token}; ca_cert = \"junk\""), &["Cannot use `ca_cert`"]),
        (format!("{token}; ca_file = \"absent.pem\""), &["ca_file = ", "absent.pem"]),
        (format!("{token}; client_auth_cert = \"c\""), &["`client_auth_cert` needs"]),
    ];
    for (arguments, phrases) in cases {
        ws.write("provider.tf", provider(&format!("endpoint = \"{host}\"; {arguments}")))?;
        mentions(&located_errors(&ws)?, phrases)?;
    }
    ws.write("provider.tf", provider(token))?;
    mentions(&located_errors(&ws)?, &["`endpoint`", "TMC_ENDPOINT"])?;

    // Not even the CLI's excerpt of the configuration may show a key that is not a path.
    let key = "MC4CAQAwBQYDK2VwBCIEIHRoaXMgaXMgbm90IGEga2V5IG9mIGFueW9uZSdz";
    let arguments = format!("endpoint = \"{host}\"; {token}; client_auth_key_file = \"{key}\"");
    ws.write("provider.tf", provider(&arguments))?;
    let shown = ws.expect_failure(&["plan", "-no-color"])?;
    mentions(&shown, &["`client_auth_key_file`", "names no file"])?;
    assert!(!shown.contains(key), "{shown}");
    assert_eq!(tmc.journal().count(ANY), 0);
    Ok(())
}
