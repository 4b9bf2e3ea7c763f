//! What the CLI's log and diagnostics show.

use anyhow::Result;
use interlock_test::{Cli, both_clis, mentions};

use super::{probe, task};

fn trace_logs_and_diagnostics_reveal_no_secret(cli: Cli) -> Result<()> {
    let arguments = "password = var.password\n  header = var.header";
    let tasks = ["succeed", "error", "panic"].map(|ending| task(ending, arguments)).concat();
    let mut ws =
        probe(cli, &format!("variable \"password\" {{}}\nvariable \"header\" {{}}\n{tasks}"))?;
    ws.write("terraform.tfvars", "password = \"swordfish \\\"&\\\\ é\"\nheader = \"open sesame\"")?;
    ws.env("PROBE_TOKEN", "tokenvalue/1+2").trace();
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
