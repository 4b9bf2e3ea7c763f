//! The function `parse_id`, which also proves the SDK's functions.

use super::*;

both_clis!(parse_id_splits_both_formats, a_bad_id_is_blamed_on_its_argument);

fn output(name: &str, argument: &str) -> String {
    format!("output \"{name}\" {{\n  value = provider::kustomization::parse_id({argument})\n}}\n")
}

fn parse_id_splits_both_formats(cli: Cli) -> Result<()> {
    let ws = interlock_services::workspace(cli, &[PROVIDER])?;
    ws.copy_from(&in_repository("examples/kustomization/functions/parse_id"))?;
    let later = "resource \"terraform_data\" \"id\" {\n  input = \"_/Namespace/_/shop\"\n}\n";
    ws.config(
        output("current", r#""apps/Deployment/shop/web""#)
            + &output("legacy", r#""~G_v1_Service|shop|web""#)
            + &output("later", "terraform_data.id.output")
            + later,
    )?;
    ws.apply()?;
    let parts = |[group, version, kind, namespace, name]: [&str; 5]| json!({"group": group, "version": version, "kind": kind, "namespace": namespace, "name": name});
    let outputs = ws.outputs()?;
    assert_eq!(outputs["kind"], "Deployment");
    assert_eq!(outputs["current"], parts(["apps", "", "Deployment", "shop", "web"]));
    assert_eq!(outputs["legacy"], parts(["", "v1", "Service", "shop", "web"]));
    assert_eq!(outputs["later"], parts(["", "", "Namespace", "", "shop"]));
    Ok(())
}

fn a_bad_id_is_blamed_on_its_argument(cli: Cli) -> Result<()> {
    let ws = interlock_services::workspace(cli, &[PROVIDER])?;
    ws.config(output("bad", r#""Deployment/web""#) + &output("none", "null"))?;
    mentions(
        &ws.apply_error()?,
        &[r#""id" parameter"#, "group/Kind/namespace/name", "must not be null"],
    )
}
