//! The examples that the documentation shows.

use super::*;

#[test]
fn every_example_reads() -> Result<()> {
    let ws = Workspace::new(Cli::Tofu, &[PROVIDER])?;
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
