//! A Secret's values, and the provider's credentials, reach no plan, diagnostic or log.

use super::*;

/// Each with its base64.
const OLD: [&str; 2] = ["correct-horse-battery", "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5"];
const NEW: [&str; 2] = ["tr0ub4dor-and-three", "dHIwdWI0ZG9yLWFuZC10aHJlZQ=="];

#[test]
fn secret_values_are_never_shown() -> Result<()> {
    let mut site = Site::new("secrets")?;
    site.ws.trace();
    let secret = |name, [plain, encoded]: [&str; 2]| {
        new("v1", "Secret", name, json!({"data": {"a": encoded}, "stringData": {"b": plain}}))
    };
    let hide = |object: &Value, arguments| site.declare_in("sensitive_manifest", object, arguments);
    hide(&secret("login", OLD), "on_drift = \"repair\"")?;
    hide(&secret("applied", OLD), "server_side_apply = true")?;
    hide(&config_map("private", json!({"a": OLD[0]})), "on_drift = \"repair\"")?;
    let mut shown = site.ws.apply()?.text();

    site.edit(&secret("login", OLD), "kubectl-edit", json!({"data": {"a": NEW[1]}}))?;
    site.edit(&config_map("private", json!({})), "kubectl-edit", json!({"data": {"a": NEW[0]}}))?;
    hide(&secret("applied", NEW), "server_side_apply = true")?;
    shown += &site.ws.apply()?.text();
    mentions(&shown, &["data.a", "0 added, 3 changed"])?;
    assert_eq!(site.live(&secret("login", OLD))?["data"], json!({"a": OLD[1], "b": OLD[1]}));
    assert_eq!(site.live(&secret("applied", OLD))?["data"], json!({"a": NEW[1], "b": NEW[1]}));

    // The server quotes what it rejects.
    hide(&with(&secret("login", NEW), json!({"data": {"a": NEW[0]}})), "")?;
    hide(
        &with(&secret("applied", NEW), json!({"stringData": {"b": [NEW[0]]}})),
        "server_side_apply = true",
    )?;
    hide(&config_map("private", json!({"a": NEW[0], "b": 1})), "")?;
    hide(
        &with(
            &secret("fresh", NEW),
            json!({"type": "kubernetes.io/dockercfg", "data": {".dockercfg": NEW[1]}}),
        ),
        "",
    )?;
    let errors = site.ws.plan_error()?;
    for label in ["login", "applied", "private", "fresh"] {
        expect_about(&errors, label, &[&format!("/secrets/{label}"), "The API server answered"])?;
    }

    let log = site.ws.trace_log()?;
    mentions(&log, &["/api/v1/namespaces/secrets/secrets/login"])?;
    for text in [shown, errors, log] {
        omits(&text, &[OLD[0], OLD[1], NEW[0], NEW[1], &site.token()?]);
    }
    Ok(())
}
