//! What the CLI's log and diagnostics show.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};

use super::{probe, task};

fn trace_logs_and_diagnostics_reveal_no_secret(cli: Cli) -> Result<()> {
    reveal_no_secret(cli, &[])
}

#[test]
fn a_subscriber_of_the_providers_own_changes_nothing() -> Result<()> {
    reveal_no_secret(Cli::Tofu, &[("PROBE_SUBSCRIBER", "1")])
}

#[test]
fn a_short_or_common_password_is_masked() -> Result<()> {
    let mut ws = probe(Cli::Terraform, "variable \"password\" {}\n")?;
    ws.write("task.tf", task("error", "password = var.password"))?;
    for password in ["a", "123", "default"] {
        let errors = ws.env("TF_VAR_password", password).apply_error()?;
        mentions(&errors, &["told to fail: gossip *** *** ", r#"["***","***"]"#])?;
    }
    Ok(())
}

fn reveal_no_secret(cli: Cli, variables: &[(&str, &str)]) -> Result<()> {
    let arguments = "password = var.password\n  header = var.header";
    let tasks = ["succeed", "error", "panic"].map(|ending| task(ending, arguments)).concat();
    let mut ws =
        probe(cli, &format!("variable \"password\" {{}}\nvariable \"header\" {{}}\n{tasks}"))?;
    ws.write("terraform.tfvars", "password = \"swordfish \\\"&\\\\ é\"\nheader = \"open sesame\"")?;
    ws.env("PROBE_TOKEN", "tokenvalue/1+2").trace();
    for (name, value) in variables {
        ws.env(name, value);
    }
    let errors = ws.apply_error()?;
    let log = ws.trace_log()?;

    mentions(&errors, &["told to fail: gossip *** ***", "told to panic: gossip *** ***"])?;
    // Only a line that the CLI parsed as JSON is shown at its own level, with its fields.
    let line = log.lines().find(|line| line.contains("task=succeed")).unwrap_or_default();
    mentions(
        line,
        &["[INFO]", "gossip *** ***", "tf_rpc=ApplyResourceChange", "tf_resource_type=probe_task"],
    )?;
    mentions(&log, &["Panic: told to panic: gossip ***"])?;
    for secret in ["swordfish", "open sesame", "tokenvalue", "minted-for"] {
        let encoded: String = secret.bytes().map(|byte| format!("%{byte:02X}")).collect();
        for text in [&log, &errors] {
            assert!(!text.contains(secret) && !text.contains(&encoded), "{secret} is shown");
        }
    }
    Ok(())
}

both_clis!(trace_logs_and_diagnostics_reveal_no_secret);
