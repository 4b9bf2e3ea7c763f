//! A kustomization of any size, for the demo and the benchmarks.
//!
//! `base` has apps of three objects: a Deployment, its Service, and a generated ConfigMap that the
//! Deployment names twice. Plain ConfigMaps make up the rest. `overlay` sets a namespace, a prefix,
//! selector labels, an annotation and an image tag, patches all Deployments and all Services, and
//! gives every tenth app a patch and a generator merge of its own.

use std::fs;
use std::path::Path;

use anyhow::Result;

pub const IMAGE: &str = "registry.test/shop";

/// Writes `root/base` and `root/overlay`, which both build to `objects` objects.
pub fn write(root: &Path, objects: usize) -> Result<()> {
    let (base, overlay) = (root.join("base"), root.join("overlay"));
    fs::create_dir_all(&base)?;
    fs::create_dir_all(&overlay)?;
    let apps = Vec::from_iter((0..objects / 3).map(|n| format!("shop-{n:05}")));
    let spares = Vec::from_iter((0..objects % 3).map(|n| format!("spare-{n}")));
    let favoured = Vec::from_iter(apps.iter().step_by(10).cloned());

    for (folder, names, text) in [
        (&base, &apps, app as fn(&str) -> String),
        (&base, &spares, spare),
        (&overlay, &favoured, app_patch),
    ] {
        for name in names {
            fs::write(folder.join(format!("{name}.yaml")), text(name))?;
        }
    }
    let each =
        |names: &[String], entry: fn(&String) -> String| String::from_iter(names.iter().map(entry));
    let files = each(&[apps.as_slice(), &spares].concat(), |name| format!("- {name}.yaml\n"));
    let settings = each(&apps, |app| {
        format!("- name: {app}-settings\n  literals:\n  - OWNER={app}\n  - LEVEL=warn\n")
    });
    fs::write(
        base.join("kustomization.yaml"),
        format!("resources:\n{files}configMapGenerator:\n{settings}"),
    )?;
    let patches = each(&favoured, |app| format!("- path: {app}.yaml\n"));
    let merges = each(&favoured, |app| {
        format!("- name: {app}-settings\n  behavior: merge\n  literals:\n  - LEVEL=trace\n")
    });
    let text = format!("{}{patches}configMapGenerator:\n{merges}", overlay_head());
    Ok(fs::write(overlay.join("kustomization.yaml"), text)?)
}

fn app(name: &str) -> String {
    format!(
        "\
apiVersion: v1
kind: Service
metadata:
  name: {name}
spec:
  ports:
  - port: 443
    name: tls
    targetPort: tls
  selector:
    part: {name}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    part: {name}
  name: {name}
spec:
  selector:
    matchLabels:
      part: {name}
  replicas: 2
  template:
    metadata:
      labels:
        part: {name}
    spec:
      volumes:
      - configMap:
          name: {name}-settings
        name: settings
      containers:
      - image: {IMAGE}:0.9
        name: server
        envFrom:
        - configMapRef:
            name: {name}-settings
        env:
        - name: PART
          value: {name}
        volumeMounts:
        - mountPath: /settings
          name: settings
        ports:
        - containerPort: 8443
          name: tls
        resources:
          requests:
            memory: 32Mi
            cpu: 250m
"
    )
}

fn spare(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  used: never\n")
}

/// A strategic merge patch of the Deployment `name`, with more of its spec and of its container.
fn deployment_patch(name: &str, spec: &str, container: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n{spec}  \
         template:\n    spec:\n      containers:\n      - name: server\n        {container}\n"
    )
}

fn app_patch(name: &str) -> String {
    deployment_patch(name, "  replicas: 5\n", "env:\n        - name: BUSY\n          value: always")
}

/// All of the overlay up to its last shared patch.
fn overlay_head() -> String {
    let limits =
        deployment_patch("all", "", "resources:\n          limits:\n            cpu: 900m");
    let limits = limits.trim_end().replace('\n', "\n    ");
    format!(
        "\
namespace: live
namePrefix: live-
resources:
- ../base
commonAnnotations:
  contact: shop-team
labels:
- includeSelectors: true
  pairs:
    stage: live
images:
- name: {IMAGE}
  newTag: v1
patches:
- patch: |
    {limits}
  target:
    kind: Deployment
- patch: |
    - op: add
      path: /spec/sessionAffinity
      value: ClientIP
  target:
    kind: Service
"
    )
}

#[cfg(test)]
mod tests {
    use interlock_services::kustomize::Program;

    #[test]
    fn the_real_kustomize_builds_as_many_objects_as_asked() -> anyhow::Result<()> {
        let root = tempfile::tempdir()?;
        super::write(root.path(), 35)?;
        let built = Program::Oracle.build(root.path(), "overlay", &[])?.success()?.stdout;
        let counts = ["\nkind: ", "cpu: 900m", "ClientIP", "BUSY", "LEVEL: trace"];
        assert_eq!(counts.map(|text| built.matches(text).count()), [35, 11, 11, 2, 2]);
        Ok(())
    }
}
