//! Trees that are large enough for the engine to use its indexes, beside the real kustomize.

use anyhow::{Result, ensure};
use fastrand::Rng;
use interlock_services::kustomize::{Agreed, Tree};

const BASE: &str = "
resources: [objects.yaml]
configMapGenerator: [{name: conf, literals: [a=b]}]
";

const OBJECTS: &str = "
apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec: {serviceAccountName: app, volumes: [{name: v, configMap: {name: conf}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: app}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: app}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: app}
subjects: [{kind: ServiceAccount, name: app, namespace: n1}, {kind: ServiceAccount, name: app}]
";

const CLUSTER_OBJECTS: &str = "---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: app}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: app}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: app}
subjects: [{kind: ServiceAccount, name: app, namespace: default}]
";

/// One base under six overlays, which differ in namespace, prefix or suffix.
fn tenants(rng: &mut Rng) -> Vec<(String, String)> {
    let markers = ["namespace: n#", "namePrefix: p#-", "nameSuffix: -s#"];
    let chosen = rng.usize(1..8);
    let has_affix = chosen > 1;
    let objects = OBJECTS.to_owned() + if has_affix && rng.bool() { CLUSTER_OBJECTS } else { "" };
    let mut files = vec![
        ("base/kustomization.yaml".into(), BASE.into()),
        ("base/objects.yaml".into(), objects),
    ];
    for tenant in 0..6 {
        let mut overlay = "resources: [../base]\n".to_owned();
        for (bit, marker) in markers.iter().enumerate() {
            // The last tenant sometimes lacks a marker that the others have.
            if chosen >> bit & 1 == 1 && (tenant < 5 || rng.u8(..4) > 0) {
                overlay += &(marker.replace('#', &tenant.to_string()) + "\n");
            }
        }
        files.push((format!("t{tenant}/kustomization.yaml"), overlay));
    }
    let patch = "{kind: Pod, metadata: {name: app, labels: {patched: here}}}";
    let root = format!(
        "resources: [../t0, ../t1, ../t2, ../t3, ../t4, ../t5]\n{}\npatches: [{{target: {{kind: Pod, name: app, namespace: {}}}, patch: '{patch}'}}]",
        ["", "namePrefix: all-", "nameSuffix: -all"][rng.usize(..3)],
        ["n2", "default"][rng.usize(..2)],
    );
    files.push(("root/kustomization.yaml".into(), root));
    files
}

#[test]
fn references_and_patches_find_their_object_among_namesakes() -> Result<()> {
    let mut built = 0;
    for seed in 0..30 {
        let files = tenants(&mut Rng::with_seed(seed));
        let tree = Tree::with(files.iter().map(|(path, text)| (path.as_str(), text.as_str())))?;
        let agreed =
            tree.compare("root", &[]).map_err(|error| error.context(format!("seed {seed}")))?;
        built += usize::from(matches!(agreed, Agreed::Built(_)));
    }
    ensure!(built >= 15, "only {built} trees build");
    Ok(())
}

#[test]
fn many_writes_to_one_map_act_as_they_do_one_by_one() -> Result<()> {
    let operation = |n: usize| {
        let name = ["add", "replace"][n % 2];
        format!("- {{op: {name}, path: /data/k~1{}, value: v{n}}}\n", n % 13)
    };
    let patch: String = (0..40).map(operation).collect();
    let tree = Tree::with([
        (
            "kustomization.yaml",
            "{resources: [conf.yaml], patches: [{path: patch, target: {name: conf}}]}",
        ),
        (
            "conf.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {k/1: old, z: kept}}",
        ),
        ("patch", &patch),
    ])?;
    let built = tree.compare(".", &[])?.built()?;
    ensure!(built.contains("k/1: v27") && built.contains("z: kept"), "{built}");
    Ok(())
}
