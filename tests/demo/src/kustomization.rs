//! Many overlays built at once, the case that crashed kbst/kustomization, and applied to a real
//! control plane. The configuration is the example in the documentation.

use anyhow::{Context, Result, ensure};
use interlock_services::Rest;
use interlock_services::kube::ControlPlane;
use interlock_test::{Workspace, cargo};
use serde_json::{Value, json};

use super::step;

const TENANTS: usize = 50;
const BACKUPS: &str = "/apis/example.com/v1/backups";

pub fn run(ws: &mut Workspace) -> Result<()> {
    let examples = cargo::project()?.root.join("examples/kustomization");
    for folder in ["platform", "web"] {
        for entry in examples.join(folder).read_dir()? {
            let path = entry?.path();
            ws.write(path.strip_prefix(&examples)?, std::fs::read(&path)?)?;
        }
    }
    ws.copy_from(&examples.join("resources/kustomization_resource"))?;
    println!("{}", ws.read("resource.tf")?);

    println!("Starting etcd, kube-apiserver and kube-controller-manager on loopback.\n");
    let cluster = ControlPlane::start()?;
    ws.env("KUBECONFIG_PATH", cluster.kubeconfig());
    let tenants = Vec::from_iter((0..TENANTS).map(|n| format!("tenant-{n:02}")));

    for release in ["1.4.2", "1.5.0"] {
        println!("With {TENANTS} tenants and release = {release:?}:");
        let variables = json!({"tenants": tenants, "release": release});
        ws.write("terraform.tfvars.json", variables.to_string())?;
        step(ws, &["apply", "-auto-approve", "-parallelism=50"], "Apply complete!")?;
        expect_release(cluster.api(), &tenants, release)?;
        println!("The API server has a Deployment and a Backup of {release} for each tenant.\n");
    }
    step(ws, &["plan", "-parallelism=50"], "No changes.")?;
    step(ws, &["destroy", "-auto-approve", "-parallelism=50"], "Destroy complete!")?;

    let namespaces = cluster.api().get("/api/v1/namespaces")?;
    ensure!(!namespaces.to_string().contains("tenant-"), "a namespace is left: {namespaces}");
    ensure!(cluster.api().send("GET", BACKUPS, None)?.status == 404, "Backup is still served");
    println!("The namespaces and the definition of Backup are gone.");
    Ok(())
}

fn expect_release(api: &Rest, tenants: &[String], release: &str) -> Result<()> {
    let image = format!("example.com/web:{release}");
    for (path, field, value) in [
        ("/apis/apps/v1/deployments", "/spec/template/spec/containers/0/image", image.as_str()),
        (BACKUPS, "/spec/release", release),
    ] {
        let list = api.get(path)?;
        let current = |object: &&Value| object.pointer(field).is_some_and(|live| live == value);
        let objects = list["items"].as_array().context("no items")?.iter().filter(current);
        let namespaces = Vec::from_iter(objects.map(|object| &object["metadata"]["namespace"]));
        ensure!(json!(namespaces) == json!(tenants), "{path} has {value} only in {namespaces:?}");
    }
    Ok(())
}
