//! Real add-ons, each as one stack.

use std::io::Write;

use interlock_services::kustomize::Corpus;

use super::*;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const ARGO: &str = "argoproj+argo-cd/manifests";

fn add_ons_are_installed_upgraded_and_destroyed_by_terraform() -> Result<()> {
    install_upgrade_and_destroy(Cli::Terraform)
}

interlock_services::corpus_tests!(add_ons_are_installed_upgraded_and_destroyed_by_terraform);

fn add_ons_are_installed_upgraded_and_destroyed_by_tofu() -> Result<()> {
    install_upgrade_and_destroy(Cli::Tofu)
}

interlock_services::corpus_tests!(add_ons_are_installed_upgraded_and_destroyed_by_tofu);

fn install_upgrade_and_destroy(cli: Cli) -> Result<()> {
    let corpus = Corpus::find()?.context("no corpus; name one in INTERLOCK_CORPUS")?;
    let mut site = Site::on(Arc::new(ControlPlane::start()?), cli, "inventories")?;
    site.ws.deadline(3 * interlock_test::DEADLINE);
    std::os::unix::fs::symlink(&corpus.root, site.ws.path("corpus"))?;
    let release = |version: &str, argo: &str| {
        site.ws.write("argocd/namespace.yaml", object("v1", "Namespace", "argocd"))?;
        let corpus = |target: &str| format!("../corpus/{target}");
        for (name, mut overlay) in [
            (
                "argocd",
                json!({"resources": ["namespace.yaml", corpus(argo)], "namespace": "argocd"}),
            ),
            (
                "certificates",
                json!({"resources": [corpus("kubeflow+manifests/common/cert-manager/base")]}),
            ),
            (
                "eventing",
                json!({"resources": [corpus("kubeflow+manifests/common/knative/knative-eventing/base")]}),
            ),
        ] {
            overlay["labels"] = json!([{"pairs": {"example.com/release": version}}]);
            site.ws.write(format!("{name}/kustomization.yaml"), overlay.to_string())?;
            site.stack_of(name, &format!("path = {name:?}"))?;
        }
        anyhow::Ok(())
    };
    release("1", &format!("{ARGO}/ha/cluster-install"))?;
    site.apply()?;
    site.ws.expect_no_changes()?;
    let replicated = "/apis/apps/v1/namespaces/argocd/statefulsets/argocd-redis-ha-server";
    site.plane.api().get(replicated)?;

    release("2", &format!("{ARGO}/cluster-install"))?;
    let plan = site.shown_plan()?;
    omits(&plan, &["openAPIV3Schema"]);
    let lines = plan.lines().count();
    assert!(lines < 6_000, "{lines} lines");
    writeln!(std::io::stderr(), "The plan of the upgrade has {lines} lines")?;
    mentions(&plan, &["defines v1alpha1", "argocd-redis-ha-server"])?;
    site.apply()?;
    site.ws.expect_no_changes()?;
    assert_eq!(site.plane.api().send("GET", replicated, None)?.status, 404);

    site.ws.destroy()?;
    assert_eq!(site.plane.api().get(CRDS)?["items"], json!([]));
    assert_eq!(site.plane.api().send("GET", "/api/v1/namespaces/argocd", None)?.status, 404);
    Ok(())
}
