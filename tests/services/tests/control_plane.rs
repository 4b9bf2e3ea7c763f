//! The control plane that tests start.
#![cfg(target_os = "linux")]

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use interlock_services::kube::ControlPlane;
use interlock_test::{DEADLINE, Running, poll_until};
use serde_json::json;

/// Set for the copy of the test that plays the process which forgets to clean up.
const FORGETFUL: &str = "INTERLOCK_FORGET_CONTROL_PLANE";

#[test]
fn a_control_plane_works_and_ends_with_its_process() -> Result<()> {
    if env::var_os(FORGETFUL).is_some() {
        return use_and_forget();
    }
    let mut copy = Command::new(env::current_exe()?);
    copy.args(["--exact", "a_control_plane_works_and_ends_with_its_process", "--nocapture"]);
    copy.env(FORGETFUL, "1");
    let output = Running::start(copy, DEADLINE * 2)?.wait()?.success()?;

    let line = output.stderr.lines().find_map(|line| line.strip_prefix("left behind: "));
    let (pids, kubeconfig): (Vec<u32>, String) = serde_json::from_str(line.context("no report")?)?;
    assert_eq!(pids.len(), 3);
    poll_until("the servers to end", || Ok(!pids.iter().any(|pid| is_running(*pid))))?;
    poll_until("their files to go", || Ok(!fs::exists(&kubeconfig)?))
}

fn use_and_forget() -> Result<()> {
    let kube = ControlPlane::start()?;
    kube.kubectl(&["create", "namespace", "made"])?;
    // Only a controller would add this.
    let account = "/api/v1/namespaces/made/serviceaccounts/default";
    poll_until("a service account", || Ok(kube.api().send("GET", account, None)?.status == 200))?;
    assert_eq!(kube.api().bearer("wrong").send("GET", account, None)?.status, 401);

    assert!(kube.pids().into_iter().all(is_running));
    eprintln!("left behind: {}", json!([kube.pids(), kube.kubeconfig()]));
    // As if it were in a static.
    std::mem::forget(kube);
    Ok(())
}

/// A process that has ended has no command line, even while nobody has reaped it.
fn is_running(pid: u32) -> bool {
    fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|words| !words.is_empty())
}
