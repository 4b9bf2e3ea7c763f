//! Mistakes in the configuration: each is reported as early as it can be known, at its attribute,
//! and nothing is minted or revoked.

use interlock_test::{Output, both_clis, mentions};

use super::*;

both_clis!(malformed_arguments_fail_the_plan);

/// The errors about the block labelled `label` that point at a line which starts with `line`.
fn errors_at(output: &Output, label: &str, line: &str) -> String {
    let diagnostics = output.messages("diagnostic").map(|message| message["diagnostic"].clone());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    diagnostics
        .filter(|found| found["severity"] == "error")
        .filter(|found| text(&found["snippet"]["context"]).ends_with(&format!("\"{label}\"")))
        .filter(|found| text(&found["snippet"]["code"]).trim_start().starts_with(line))
        .map(|found| format!("{}: {}\n", text(&found["summary"]), text(&found["detail"])))
        .collect()
}

/// A block's label, the start of the line at fault, and what the error must say.
type Expected<'a> = (&'a str, &'a str, &'a [&'a str]);

fn expect_errors(ws: &Workspace, command: &[&str], expected: &[Expected]) -> Result<()> {
    let output = ws.try_run(&[command, &["-json"]].concat())?.failure()?;
    for (label, line, phrases) in expected {
        mentions(&errors_at(&output, label, line), phrases)
            .with_context(|| format!("{label}, at `{line}`, among:\n{}", output.errors()))?;
    }
    Ok(())
}

fn labelled_project(label: &str, name: &str, spec: &str) -> String {
    project(name, spec).replacen("\"p\"", &format!("\"{label}\""), 1)
}

fn role_with(policy: &str) -> String {
    format!(r#"role {{ name = "ci"; policies = ["{policy}"] }}"#)
}

fn malformed_arguments_fail_the_plan(cli: Cli) -> Result<()> {
    let window = |kind: &str, duration: &str| {
        format!(
            r#"sync_window {{ kind = "{kind}"; schedule = "0 1 * * *"; duration = "{duration}" }}"#
        )
    };
    let edited = |from: &str, to: &str| window("deny", "1h").replace(from, to);
    let config = [
        token("days", "web", r#"expires_in = "30d""#),
        token("bare", "web", r#"renew_after = "60""#),
        token("brief", "web", r#"expires_in = "500ms""#),
        token("negative", "web", r#"expires_in = "-1h""#),
        token("early", "web", r#"expires_in = "1h"; renew_before = "2h""#),
        token("endless", "web", r#"renew_before = "1h""#),
        token("nameless", "", ""),
        account_token("soon", r#"expires_in = "soon""#),
        account_token("eager", r#"expires_in = "1h"; renew_before = "2h""#),
        ephemeral_token("web", r#"expires_in = "0s""#),
        labelled_project("capitals", "Web_Shop", ""),
        labelled_project("subject", "web", &role_with("p, proj:x:ci, logs, get, web/*, allow")),
        labelled_project("fields", "web", &role_with("p, proj:web:ci, logs, get")),
        labelled_project("role", "web", &roles(&["c i"])),
        labelled_project("kind", "kind", &window("maybe", "1h")),
        labelled_project("duration", "duration", &window("deny", "1d")),
        labelled_project("cron", "cron", &edited("0 1 *", "0 25 *")),
        labelled_project("zone", "zone", &edited("}", r#"; timezone = "europe/paris" }"#)),
        labelled_project("open", "open", &edited(r#"; duration = "1h""#, "")),
    ];
    // No server is named: none is needed to know these.
    let ws = workspace(cli, "", config.concat())?;
    let expected: &[Expected] = &[
        ("days", "expires_in", &["30d", "duration"]),
        ("bare", "renew_after", &["60", "duration"]),
        ("brief", "expires_in", &["second"]),
        ("negative", "expires_in", &["negative"]),
        ("early", "renew_before", &["expires_in"]),
        ("endless", "renew_before", &["expires_in"]),
        ("nameless", "project", &["cannot be a name"]),
        ("soon", "expires_in", &["soon", "duration"]),
        ("eager", "renew_before", &["expires_in"]),
        ("run", "expires_in", &["second"]),
        ("capitals", "name", &["Web_Shop"]),
        // The protocol cannot point into a set.
        ("subject", "", &["Invalid policy rule", "proj:web:ci"]),
        ("fields", "", &["Invalid policy rule", "write it as"]),
        ("role", "", &["c i", "not a role name"]),
        ("kind", "", &["maybe", "allow", "deny"]),
        ("duration", "", &["1d", "duration"]),
        ("cron", "", &["0 25 * * *", "from 0 to 23"]),
        ("zone", "", &["not a time zone", "Europe/Paris"]),
        ("open", "", &["needs a `duration`"]),
    ];
    expect_errors(&ws, &["plan"], expected)
}

#[test]
fn what_only_the_server_knows_fails_the_apply_and_harms_nothing() -> Result<()> {
    let (argo, name) = (Argo::exclusive()?, unique("sound"));
    let ws = argo.applied(Cli::Tofu, project(&name, &roles(&["ci"])) + &role_token("ci"))?;
    let (taken, refused) = (argo.new_project("taken", &["theirs"])?, unique("refused"));
    let (tokens, before) = (jwts(&ws)?, [argo.project(&name)?, argo.project(&taken)?]);

    let policy = |name: &str| role_with(&format!("p, proj:{name}:ci, pods, get, {name}/*, allow"));
    ws.write("bad.tf", labelled_project("taken", &taken, ""))?;
    expect_errors(&ws, &["plan"], &[("taken", "name", &[&taken, "import"])])?;
    let bad = [
        token("no_project", "absent", ""),
        token("no_role", &taken, ""),
        account_token("no_account", r#"account = "nobody""#),
        account_token("no_capability", r#"account = "admin""#),
        labelled_project("policy", &refused, &policy(&refused)),
        // The duration is unknown until apply, so the check must run there too.
        resource("terraform_data", "late", r#"input = "1d""#),
        token("late", &name, "expires_in = terraform_data.late.output"),
    ];
    ws.write("bad.tf", bad.concat())?;
    let expected: &[Expected] = &[
        ("no_project", "project", &["absent"]),
        ("no_role", "role", &["ci", &taken]),
        ("no_account", "account", &["nobody"]),
        ("no_capability", "account", &["apiKey"]),
        ("policy", "", &["invalid policy rule"]),
        ("late", "expires_in", &["1d"]),
    ];
    expect_errors(&ws, &["apply", "-auto-approve"], expected)?;
    assert_eq!(
        ws.state()?.addresses(),
        ["argocd_project.p", "argocd_project_token.ci", "terraform_data.late"]
    );

    ws.write("bad.tf", "")?;
    ws.config(project(&name, &policy(&name)) + &role_token("ci"))?;
    expect_errors(&ws, &["apply", "-auto-approve"], &[("p", "", &["invalid policy rule"])])?;
    assert_eq!([argo.project(&name)?, argo.project(&taken)?], before);
    assert_eq!(argo.find(&refused)?, None);
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?, tokens);
    Ok(())
}

#[test]
fn imports_and_ephemeral_tokens_name_what_is_missing() -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("bare", &["other"])?;
    let config = project("absent", "") + &token("t", &name, "") + &account_token("t", "");
    let ws = argo.workspace(Cli::Terraform, config)?;
    for (address, id, phrase) in [
        ("argocd_project.p", "absent", "does not exist"),
        ("argocd_project_token.t", &name, "PROJECT:ROLE:ID"),
        ("argocd_project_token.t", &format!("{name}:other:absent"), "There is no token"),
        ("argocd_account_token.t", "deploy", "ACCOUNT:ID"),
    ] {
        mentions(&ws.expect_failure(&["import", address, id])?, &[phrase])?;
    }
    ws.config(ephemeral_token(&name, ""))?;
    expect_errors(&ws, &["plan"], &[("run", "role", &["ci", &name])])?;
    assert!(argo.token_ids(&name)?.is_empty());
    Ok(())
}

#[test]
fn provider_arguments_that_cannot_work_are_refused() -> Result<()> {
    let argo = Argo::start()?;
    let name = argo.new_project("refusal", &["ci"])?;
    let ws = argo.applied(Cli::Tofu, token("t", &name, ""))?;
    let address = format!(r#"server_addr = "{}""#, argo.address);
    let both = format!("{address}; {}", argo.credentials());
    let cases: &[(String, &[&str])] = &[
        ("core = true".into(), &["core", "server_addr"]),
        (format!("{both}; port_forward = true"), &["port_forward", "server_addr"]),
        (r#"port_forward_with_namespace = "argocd""#.into(), &["auth_token"]),
        (argo.credentials(), &["server_addr", "ARGOCD_SERVER"]),
        (address.clone(), &["auth_token", "ARGOCD_AUTH_TOKEN"]),
        (format!(r#"{address}; username = "ops""#), &["password"]),
        (format!(r#"{both}; password = "secret""#), &["auth_token", "password"]),
        (format!("{address}; use_local_config = true"), &["server_addr", "use_local_config"]),
        (format!(r#"{both}; headers = ["no colon"]"#), &["Name: value"]),
        (format!(r#"{both}; cert_file = "absent.pem""#), &["absent.pem"]),
        (format!(r#"{both}; client_cert_file = "main.tf""#), &["client_cert_key"]),
        (r#"use_local_config = true; config_path = "absent.yaml""#.into(), &["absent.yaml"]),
    ];
    for (arguments, phrases) in cases {
        provider(&ws, arguments)?;
        mentions(&ws.plan_error().context(arguments.clone())?, phrases)
            .context(arguments.clone())?;
    }
    assert_eq!(argo.agreed_tokens(&ws, &[&name])?.len(), 1);
    Ok(())
}
