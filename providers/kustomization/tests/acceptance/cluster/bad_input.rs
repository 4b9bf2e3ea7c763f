//! Manifests and arguments that cannot work fail the plan, with the object's id and the cause.

use super::*;

#[test]
fn bad_manifests_and_arguments_are_explained() -> Result<()> {
    let site = Site::new("bad-input")?;
    let map = site.placed(&config_map("map", json!({})));
    let quoted = |object: Value| format!("manifest = {:?}", object.to_string());
    let changed = |patch| quoted(with(&map, patch));
    let good = quoted(map.clone());
    let expect_errors = |cases: &[(&str, String, &[&str])]| {
        cases.iter().try_for_each(|(label, arguments, _)| site.resource(label, arguments))?;
        let errors = site.ws.plan_error()?;
        cases.iter().try_for_each(|(label, _, phrases)| {
            expect_about(&errors, label, phrases).and_then(|()| site.undeclare(label))
        })
    };
    expect_errors(&[
        ("list", quoted(json!([])), &["not a JSON object"]),
        ("yaml", "manifest = \"kind: ConfigMap\"".into(), &["not JSON", "yamldecode"]),
        ("deep", format!("manifest = {:?}", "[".repeat(10_000)), &["not JSON"]),
        ("nameless", changed(json!({"metadata": {"name": null}})), &["metadata.name"]),
        ("neither", "wait = true".into(), &["manifest", "sensitive_manifest"]),
        ("both", format!("{good}; sensitive_{good}"), &["sensitive_manifest"]),
        ("mode", format!("{good}; on_drift = \"fix\""), &["repair"]),
        ("path", format!("{good}; ignore_fields = [\"/spec/replicas\"]"), &["not a field path"]),
        ("condition", format!("{good}; wait_for = [\"Ready=\"]"), &["not a condition"]),
        ("limit", format!("{good}; timeouts {{ create = \"soon\" }}"), &["soon"]),
    ])?;
    let unknown_field = format!("{}; server_side_apply = true", changed(json!({"colour": "red"})));
    expect_errors(&[
        (
            "homeless",
            changed(json!({"metadata": {"namespace": null}})),
            &["_/ConfigMap/_/map", "must set metadata.namespace", "overlay"],
        ),
        (
            "housed",
            changed(json!({"kind": "Namespace"})),
            &["_/Namespace/bad-input/map", "is not namespace scoped"],
        ),
        (
            "misspelt",
            changed(json!({"kind": "ConfigMop"})),
            &["_/ConfigMop/bad-input/map", "does not serve"],
        ),
        (
            "retired",
            changed(json!({"apiVersion": "batch/v1beta1", "kind": "CronJob"})),
            &["batch/v1beta1", "version v1"],
        ),
        ("name", changed(json!({"metadata": {"name": "No?Good"}})), &["No?Good", "RFC 1123"]),
        (
            "typed",
            changed(json!({"data": {"port": 80}})),
            &["_/ConfigMap/bad-input/map", "cannot unmarshal number"],
        ),
        ("huge", changed(json!({"data": {"a": "a".repeat(1_100_000)}})), &["Too long"]),
        ("field", unknown_field, &["colour"]),
    ])?;

    // Only a definition could add this kind, and one may yet come.
    site.declare(
        &widget("nowhere.example.com/v1", "gear", json!({})),
        "timeouts { create = \"1s\" }",
    )?;
    expect_about(
        &site.ws.apply_error()?,
        "gear",
        &["nowhere.example.com/Widget/bad-input/gear", "CRD"],
    )?;
    assert_eq!(site.ws.state()?.addresses(), [""; 0]);
    Ok(())
}
