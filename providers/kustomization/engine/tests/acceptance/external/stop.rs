//! Ending a build that is waiting for something outside.

use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use anyhow::Result;
use interlock_kustomize::{Engine, Options};
use interlock_services::kustomize::Program;
use interlock_sim::ANY;
use interlock_test::{mentions, poll_until};

use super::{Site, http, plugins};

/// Makes `name` a program that waits for a child of its own, whose id it writes to `pid`.
fn hanging(site: &Site, name: &str) -> Result<()> {
    let pid = site.path("pid");
    let script = format!("sleep 600 &\necho $! > '{pid}.new'; mv '{pid}.new' '{pid}'; wait");
    site.script(&format!("bin/{name}"), &script)
}

fn expect_child_gone(site: &Site) -> Result<()> {
    let pid = fs::read_to_string(site.path("pid"))?;
    // With no init to reap it, a dead orphan stays a zombie.
    poll_until("the child to die", || {
        let state = site.shell(".", &format!("ps -o stat= -p {} || [ $? = 1 ]", pid.trim()))?;
        Ok(state.trim().is_empty() || state.trim().starts_with('Z'))
    })?;
    Ok(fs::remove_file(site.path("pid"))?)
}

#[test]
fn an_interrupt_ends_git_helm_and_functions_with_their_children() -> Result<()> {
    let site = Site::new()?;
    site.write("app/tool.yaml", plugins::declaring("exec: {path: tool}"))?;
    for (program, kustomization) in [
        ("git", "resources: ['file:///srv/repo?timeout=1h']"),
        ("helm", "helmCharts: [{name: demo}]"),
        ("tool", "generators: [tool.yaml]"),
    ] {
        hanging(&site, program)?;
        site.kustomization("app", kustomization)?;
        let mut build = site.start(Program::Engine, "app", plugins::ON)?;
        poll_until(program, || Ok(fs::exists(site.path("pid"))?))?;
        build.interrupt()?;
        mentions(&build.wait()?.failure()?.stderr, &["the build was stopped"])?;
        expect_child_gone(&site)?;
        site.expect_tidy()?;
    }
    Ok(())
}

#[test]
fn folders_are_private_and_go_with_the_programs_when_the_engine_is_killed() -> Result<()> {
    let mut site = Site::new()?;
    site.variables.push(("KUSTOMIZE_PLUGIN_HOME", site.path("bin")));
    site.write("app/tool.yaml", "apiVersion: a/v1\nkind: Tool\nmetadata: {name: t}")?;
    for (program, kustomization) in [
        ("git", "resources: ['file:///srv/repo?timeout=1h']"),
        ("helm", "helmCharts: [{name: demo}]"),
        ("a/v1/tool/Tool", "generators: [tool.yaml]"),
    ] {
        hanging(&site, program)?;
        site.kustomization("app", kustomization)?;
        let build = site.start(Program::Engine, "app", plugins::ON)?;
        poll_until(program, || Ok(fs::exists(site.path("pid"))?))?;
        let mut modes = Vec::new();
        for folder in fs::read_dir(site.path("tmp"))? {
            modes.push(folder?.metadata()?.permissions().mode() & 0o777);
        }
        assert_eq!(modes, [0o700], "{program}");
        build.kill()?;
        expect_child_gone(&site)?;
        poll_until("the folder to go", || Ok(site.expect_tidy().is_ok()))?;
    }
    Ok(())
}

#[test]
fn what_a_program_leaves_running_ends_with_it() -> Result<()> {
    let site = Site::new()?;
    site.write("app/tool.yaml", plugins::declaring("exec: {path: tool}"))?;
    site.kustomization("app", "generators: [tool.yaml]")?;
    let script = format!("sleep 600 > /dev/null 2>&1 &\necho $! > '{}'; cat", site.path("pid"));
    site.script("bin/tool", &script)?;
    site.ours("app", plugins::ON)?.success()?;
    expect_child_gone(&site)
}

#[test]
fn git_is_killed_at_the_urls_timeout() -> Result<()> {
    let site = Site::new()?;
    hanging(&site, "git")?;
    site.we_refuse("file:///srv/repo?timeout=2", &[], &["timeout of 2s", "`timeout` parameter"])?;
    expect_child_gone(&site)
}

#[test]
fn stopping_a_download_does_not_fail_the_builds_that_share_it() -> Result<()> {
    let site = Site::new()?;
    let server = http::server(None)?;
    site.kustomization("app", format!("resources: ['{}/map.yaml']", server.url()))?;
    let engine = Engine::new();
    let build = |options: &Options| engine.build(&site.path("app"), options)?.yaml();
    let [first, waiting, patient] = [(); 3].map(|()| Options::default());
    let gate = server.hold_replies(ANY);
    thread::scope(|scope| {
        let downloading = scope.spawn(|| build(&first));
        gate.wait_for(1)?;
        let (queued, last) = (scope.spawn(|| build(&waiting)), scope.spawn(|| build(&patient)));
        for (options, build) in [(&waiting, queued), (&first, downloading)] {
            options.stop.stop();
            assert!(build.join().unwrap().unwrap_err().is_stopped());
        }
        gate.open();
        assert!(last.join().unwrap()?.contains("value: served"));
        Ok(())
    })
}
