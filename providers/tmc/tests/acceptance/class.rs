//! The plan's check against the cluster class.

use super::*;

#[test]
fn all_findings_come_at_once_at_their_attributes() -> Result<()> {
    let variables = r#"jsonencode({ vmClass = 5; typo = 1; ntp = "Not A Host"; proxy = { noProxy = ["a", 2] }; controlPlaneCertificateRotation = { daysBefore = 3; active = true } })"#;
    let wrong_worker = pool("md-0", 1, "").replace("node-pool", "gpu");
    let config = clusters([
        cluster("values").raw_variables(variables),
        cluster("nodes")
            .plane("overrides = jsonencode({ size = 1 })")
            .pools(&[wrong_worker, pool("md-1", 1, "overrides = jsonencode({ ntp = true })")]),
        cluster("classless").class("absent"),
    ]);
    let tmc = Service::start()?;
    let errors = located_errors(&tmc.workspace(Cli::Terraform, config)?)?;
    let findings = [
        "cluster_variables = ",
        "vmClass must be of type string",
        "storageClass is required",
        "typo is not a variable",
        "ntp must match",
        "proxy.httpProxy is required",
        "proxy.noProxy[1] must be of type string",
        "controlPlaneCertificateRotation.daysBefore must be at least 7",
        "controlPlaneCertificateRotation.active is not known",
    ];
    said_of(&errors, "values", &findings)?;
    let findings = [
        "worker_class = \"gpu\": ",
        "node-pool",
        "overrides = ",
        "size is not a variable",
        "ntp must be of type string",
    ];
    said_of(&errors, "nodes", &findings)?;
    said_of(&errors, "classless", &["cluster_class = \"absent\": ", "tanzukubernetescluster"])?;
    assert_eq!(tmc.writes(), [""; 0]);
    Ok(())
}

#[test]
fn what_the_server_takes_passes_and_unknown_values_wait() -> Result<()> {
    let tmc = Service::start()?;
    let string = json!({"type": "string"});
    let variables = [
        ("free", false, json!({"type": "object"})),
        ("loose", true, json!({"type": "object", "properties": {"a": string, "b": string}})),
        ("odd", false, json!({"type": "string", "pattern": "(?<!"})),
        ("filled", true, json!({"type": "string", "default": "x"})),
    ];
    tmc.add_class("lenient", &["node-pool"], &variables);
    let given = r#"jsonencode({ free = { any = [1] }; loose = { a = "a" }; odd = "o" })"#;
    let config = clusters([
        cluster("lenient").class("lenient").raw_variables(given),
        cluster("late-class").class("${terraform_data.later.output}"),
        cluster("late-value").variables("ntp = terraform_data.later.output"),
    ]) + r#"resource "terraform_data" "later" { input = "Not Valid" }"#;
    let ws = tmc.workspace(Cli::Tofu, config)?;
    assert_eq!(planned(&ws)?.len(), 4);
    let errors = ws.apply_error()?;
    said_of(&errors, "late-class", &["no cluster class"])?;
    said_of(&errors, "late-value", &["ntp must match"])?;
    assert_eq!(tmc.writes(), ["POST lenient/nodepools", "POST tap/tanzukubernetesclusters"]);
    Ok(())
}
