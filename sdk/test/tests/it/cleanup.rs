//! What becomes of the objects in the state of a dropped workspace.

use std::panic::catch_unwind;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use interlock_test::{Cleanup, Cli, DEADLINE, Running, State, both_clis, run_test};
use tempfile::tempdir;

use crate::{FILE, applied};

const DELETE: &str = "rm $OBJECT";
/// Names the object for the copy of a test whose standard error is read.
const STUCK_OBJECT: &str = "INTERLOCK_STUCK_OBJECT";

both_clis!(a_spoilt_configuration_is_destroyed_as_it_was_applied);

/// Whether the object is left after `test`, which gets its path.
fn leaks(test: impl FnOnce(&Path)) -> Result<bool> {
    let service = tempdir()?;
    let object = service.path().join("object");
    test(&object);
    Ok(object.exists())
}

#[test]
fn only_always_destroys_after_a_test_that_passes() -> Result<()> {
    for cleanup in [Cleanup::Always, Cleanup::OnFailure, Cleanup::Never] {
        let leaked = leaks(|object| {
            let mut dir = None;
            let code = run_test(|| {
                dir = Some(applied(Cli::Terraform, cleanup, object, DELETE)?.dir().to_owned());
                anyhow::Ok(())
            });
            assert_eq!(code, ExitCode::SUCCESS);
            assert!(!dir.unwrap().exists(), "{cleanup:?} kept the folder");
        })?;
        assert_eq!(leaked, cleanup != Cleanup::Always, "{cleanup:?}");
    }
    Ok(())
}

#[test]
fn a_test_that_returns_an_error_leaves_nothing() -> Result<()> {
    let test = |cleanup, object: &Path| -> Result<()> {
        let _ws = applied(Cli::Terraform, cleanup, object, DELETE).unwrap();
        bail!("this failure is intended")
    };
    assert!(!leaks(|object| assert!(test(Cleanup::Always, object).is_err()))?);
    assert!(!leaks(|object| {
        assert_eq!(run_test(|| test(Cleanup::OnFailure, object)), ExitCode::FAILURE);
    })?);
    Ok(())
}

#[test]
fn a_panic_destroys_live_workspaces_and_those_dropped_before_it() -> Result<()> {
    const INTENDED: &str = "this panic is intended";
    for is_dropped_first in [false, true] {
        let leaked = leaks(|object| {
            let test = || -> Result<()> {
                let ws = applied(Cli::Terraform, Cleanup::OnFailure, object, DELETE)?;
                if is_dropped_first {
                    drop(ws);
                }
                std::panic::panic_any(INTENDED)
            };
            let payload = catch_unwind(|| run_test(test)).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&INTENDED));
        })?;
        assert!(!leaked, "dropped first: {is_dropped_first}");
    }
    Ok(())
}

fn a_spoilt_configuration_is_destroyed_as_it_was_applied(cli: Cli) -> Result<()> {
    let service = tempdir()?;
    let object = service.path().join("object");
    let mut ws = applied(cli, Cleanup::Always, &object, DELETE)?;
    ws.env_remove("OBJECT").config("not HCL")?;
    ws.write("more.tf", "nor this")?;
    drop(ws);
    assert!(!object.exists());
    Ok(())
}

#[test]
fn a_destroy_that_hangs_is_ended_and_the_state_is_kept() -> Result<()> {
    if let Some(object) = env::var_os(STUCK_OBJECT) {
        let mut ws = applied(Cli::Terraform, Cleanup::Always, object.as_ref(), "sleep 20")?;
        ws.deadline(Duration::from_secs(1));
        return Ok(());
    }
    let service = tempdir()?;
    let mut copy = Command::new(env::current_exe()?);
    copy.args(["--exact", "cleanup::a_destroy_that_hangs_is_ended_and_the_state_is_kept"]);
    copy.env(STUCK_OBJECT, service.path().join("object"));
    let report = Running::start(copy, DEADLINE)?.wait()?.success()?.stderr;

    let (cause, kept) = report.split_once(" are kept in ").with_context(|| report.clone())?;
    let kept = Path::new(kept.trim_end());
    let state = State::parse(&fs::read_to_string(kept.join("terraform.tfstate"))?)?;
    fs::remove_dir_all(kept.parent().context("no root")?)?;
    assert!(cause.contains("gave up after 1s"), "{cause}");
    assert_eq!(state.objects(), [FILE]);
    Ok(())
}
