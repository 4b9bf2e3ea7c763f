//! The command line of `interlock-kustomize`.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use anyhow::Result;
use interlock_services::kustomize::Program;

use super::{Site, config_map};

const OBJECTS: &str = "\
{apiVersion: apps/v1, kind: Deployment, metadata: {name: Web, namespace: one}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: one}}
";

fn site() -> Result<Site> {
    let site = Site::new()?;
    site.write("app/objects.yaml", OBJECTS)?;
    site.kustomization("app", "resources: [objects.yaml]")?;
    Ok(site)
}

#[test]
fn flags_mean_what_they_mean_to_kustomize() -> Result<()> {
    let mut site = site()?;
    let legacy = site.builds("app", &["--reorder", "legacy", "--enable-helm=false"], &[])?;
    assert_ne!(site.builds("app", &["--reorder=none"], &[])?, legacy);
    site.builds("app", &["--enable-managedby-label"], &["managed-by"])?;
    // The directory may follow the flags.
    assert_eq!(site.builds("--load-restrictor=", &["--", "app"], &[])?, legacy);

    site.kustomization("wide", "resources: [../app/objects.yaml]")?;
    site.refuses("wide", &["--load-restrictor", "LoadRestrictionsRootOnly"], &["security"])?;
    site.builds("wide", &["--load-restrictor", "LoadRestrictionsNone"], &["name: Web"])?;

    for (flags, phrase) in [
        (&["--load-restrictor", "none"][..], "LoadRestrictionsNone"),
        (&["--reorder", "fifo"], "legacy none"),
        (&["--enable-helm=perhaps"], "true false"),
        (&["--output"], "needs a value"),
        (&["--fast"], "unknown flag --fast"),
        (&["wide"], "specify one path"),
    ] {
        site.refuses("app", flags, &[phrase])?;
    }
    site.we_refuse("app", &["--network"], &["container functions"])?;
    site.we_refuse("app", &["--dialect", "4"], &["5.7 5.8"])?;

    site.variables.push(("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL", "on".into()));
    site.builds("app", &[], &["managed-by"]).map(drop)
}

#[test]
fn the_dialect_is_chosen_by_flag() -> Result<()> {
    let site = site()?;
    let patch =
        "{patch: '{apiVersion: v1, kind: Service, metadata: {name: web}}', options: {a: true}}";
    site.kustomization("app", format!("resources: [objects.yaml]\npatches: [{patch}]"))?;
    site.ours("app", &["--dialect=5.7"])?.success()?;
    site.ours("app", &["--dialect=5.8"])?.failure().map(drop)
}

#[test]
fn output_goes_to_a_file_or_a_directory() -> Result<()> {
    let site = site()?;
    site.kustomization("single", "resources: [../app]\nnamespace: one")?;
    for (program, out) in [(Program::Oracle, "theirs"), (Program::Engine, "ours")] {
        site.shell(out, "mkdir app single")?;
        for (dir, path) in [("app", "all.yaml"), ("app", "app"), ("single", "single")] {
            let output = site.start(program, dir, &[&format!("-o{out}/{path}")])?.wait()?;
            assert_eq!(output.success()?.stdout, "");
        }
    }
    site.shell(".", "diff -r theirs ours")?;
    assert!(fs::exists(site.path("ours/app/default_v1_service_web.yaml"))?);
    assert!(fs::exists(site.path("ours/single/apps_v1_deployment_web.yaml"))?);

    site.refuses("app", &["-o", "absent/all.yaml"], &["cannot write 'absent/all.yaml'"])?;
    site.write("app/objects.yaml", config_map("a/b", "x"))?;
    site.refuses("app", &["-o", "ours"], &["cannot be a file's name"]).map(drop)
}

#[test]
fn a_reader_may_close_the_pipe() -> Result<()> {
    let site = site()?;
    site.write("app/objects.yaml", config_map("large", &"x".repeat(1 << 18)))?;
    let mut command = site.command(Program::Engine, "app", &[])?;
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdout.take().unwrap().read_exact(&mut [0])?;
    let output = child.wait_with_output()?;
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    Ok(())
}
