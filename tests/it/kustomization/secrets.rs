//! Secrets stay out of plans on request, and out of logs and diagnostics always.

use super::*;

both_clis!(hide_secrets_keeps_secrets_alone_out_of_the_plan, no_failure_shows_a_literal);

const PASSWORD: &str = "correct-horse-battery";
const IN_BASE64: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";

fn expect_hidden(text: &str) {
    for form in [PASSWORD, IN_BASE64] {
        assert_eq!(text.lines().find(|line| line.contains(form)), None);
    }
}

fn hide_secrets_keeps_secrets_alone_out_of_the_plan(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    ws.write("app/kustomization.yaml", "resources: [../base, login.yaml]")?;
    let secret = object("v1", "Secret", "login") + &format!("data:\n  password: {IN_BASE64}\n");
    ws.write("app/login.yaml", secret)?;
    let generator = format!(
        r#"resources = ["base"]
        secret_generator {{ name = "login"; literals = ["password={PASSWORD}"]
        options {{ disable_name_suffix_hash = true }} }}"#
    );
    let sources = |switch: &str| {
        build("it", &format!("path = \"app\"; {switch}"))
            + &overlay("it", &format!("{generator}; {switch}"))
    };
    let consumers = ["build", "overlay"].map(|kind| {
        let it = format!("data.kustomization_{kind}.it");
        block(
            &format!("resource \"terraform_data\" {kind:?}"),
            &format!(
                "for_each = {it}.ids
                input = try({it}.manifests[each.key], {it}.sensitive_manifests[each.key].manifest)"
            ),
        )
    });
    ws.write("consumers.tf", consumers.concat())?;

    // By default nothing is sensitive, so an output of a whole data source goes on working.
    ws.config(sources("") + &block("output \"whole\"", "value = data.kustomization_build.it"))?;
    mentions(&ws.run(&["plan"])?.stdout, &[IN_BASE64])?;

    let keyed =
        "for_each = data.kustomization_build.it.sensitive_manifests; input = each.value.manifest";
    ws.config(sources("hide_secrets = true") + &block("resource \"terraform_data\" \"k\"", keyed))?;
    let shown = ws.trace().apply()?.stdout;
    expect_hidden(&shown);
    expect_hidden(&ws.trace_log()?);
    assert_eq!(shown.matches(r#"kind       = "ConfigMap""#).count(), 2, "{shown}");

    let state = ws.state()?;
    for kind in ["build", "overlay"] {
        let it = state.attributes(&format!("data.kustomization_{kind}.it"))?;
        assert_eq!(it["ids"], json!(["_/ConfigMap/_/one", "_/Secret/_/login"]));
        expect_hidden(&it["manifests"].to_string());
        let made = state.attributes(&format!(r#"terraform_data.{kind}["_/Secret/_/login"]"#))?;
        mentions(&made["input"].to_string(), &[IN_BASE64])?;
    }
    Ok(())
}

fn no_failure_shows_a_literal(cli: Cli) -> Result<()> {
    let mut ws = workspace(cli)?;
    // On one line, which the CLI would quote if an error pointed at the block.
    let secret = |literals: &str| format!("secret_generator {{literals = [{literals}]}}\n");
    let named = |rest: &str| {
        format!(r#"secret_generator {{ name = "a"; literals = ["k=\"{PASSWORD}\""] }}; {rest}"#)
    };
    // The engine quotes a name that it cannot find, so this one has to be masked.
    let wrong_name = named(r#"replicas { name = file("name.txt") }"#);
    ws.write("name.txt", format!("{PASSWORD} {IN_BASE64}"))?;
    ws.config(
        [
            overlay("keyless", &secret(&format!(r#""a=b", "{PASSWORD}""#))),
            overlay("null", &secret(&format!(r#""k={PASSWORD}", null"#))),
            overlay("nameless", &secret(&format!(r#""k={PASSWORD}""#))),
            overlay("repeated", &named("").replace("[\"k=", "[\"k=other\", \"k=")),
            overlay("quoted", &wrong_name),
        ]
        .concat(),
    )?;
    let output = ws.trace().try_run(&["plan"])?.failure()?;
    expect_hidden(&output.to_string());
    expect_hidden(&ws.trace_log()?);
    assert_eq!(output.stderr.matches("Error: ").count(), 5, "{output}");
    mentions(&output.text(), &["`secret_generator[0].literals[1]`", "KEY=value", "*** ***"])
}
