//! The examples that the documentation shows.

use super::*;

#[test]
fn every_example_reads() -> Result<()> {
    let ws = interlock_services::workspace(Cli::Tofu, &[PROVIDER])?;
    let examples = in_repository("examples/kustomization");
    ws.copy_from(&examples.join("provider"))?;
    copy_tree(&examples.join("web"), &ws.path("web"))?;
    for entry in fs::read_dir(examples.join("data-sources"))? {
        let entry = entry?;
        let name = Path::new(&entry.file_name()).with_extension("tf");
        ws.write(name, fs::read(entry.path().join("data-source.tf"))?)?;
    }
    ws.run(&["fmt", "-check", "-diff"])?;
    ws.apply_with(&["-var=password=fake-password"])?;

    let outputs = ws.outputs()?;
    assert_eq!(outputs["ids"], json!(["_/Service/_/web", "apps/Deployment/_/web"]));
    assert_eq!(outputs["old_ids"], outputs["ids"]);
    assert_eq!(outputs["namespaces"], json!(["_/Namespace/_/production", "_/Namespace/_/staging"]));
    let state = ws.state()?;
    let production = state.attributes(r#"data.kustomization_overlay.web["production"]"#)?;
    let web = manifest(production, "apps/Deployment/production/web")?;
    assert_eq!(web["spec"]["replicas"], 3);
    let container = &web["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["image"], "example.com/web:1.4.2");
    let secret = container["envFrom"][0]["secretRef"]["name"].as_str().context("no Secret")?;
    assert!(production["sensitive_manifests"][format!("_/Secret/production/{secret}")].is_object());
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn the_resource_example_applies_and_imports() -> Result<()> {
    let cluster = interlock_services::kube::ControlPlane::start()?;
    let mut ws = interlock_services::workspace(Cli::Terraform, &[PROVIDER])?;
    ws.env("KUBECONFIG_PATH", cluster.kubeconfig());
    let examples = in_repository("examples/kustomization");
    ws.copy_from(&examples.join("resources/kustomization_resource"))?;
    for folder in ["platform", "web"] {
        copy_tree(&examples.join(folder), &ws.path(folder))?;
    }
    ws.run(&["fmt", "-check", "-diff"])?;
    ws.apply()?;
    let backup = cluster.api().get("/apis/example.com/v1/namespaces/staging/backups/nightly")?;
    assert_eq!(backup["spec"]["release"], "1.4.2");

    let script = ws.read("import.sh")?.replace('\'', "");
    let mut words = script.split_whitespace().rev();
    let (id, address) = words.next().zip(words.next()).context("no import command")?;
    ws.run(&["state", "rm", address])?;
    ws.import(address, id)?;
    // Import cannot know the `timeouts` block.
    ws.apply()?;
    ws.expect_no_changes()
}
