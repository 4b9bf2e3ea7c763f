//! Taking over a cluster from kbst/kustomization, and applying real installations. Each fixture has
//! upstream's state, and the objects that the API server then held.

use interlock_services::Rest;
use interlock_services::kube::ControlPlane;
use interlock_services::kustomize::Corpus;
use interlock_test::mirror;

use super::*;

both_clis!(what_v0_9_8_made_is_taken_over, what_v0_4_made_is_taken_over);

const UPSTREAM: &str = "kbst/kustomization";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A recorded case whose objects are live again, just after the switch to our provider.
struct Switched {
    ws: Workspace,
    cluster: ControlPlane,
    /// Each object's path, and its metadata as created.
    objects: Vec<(String, Value)>,
}

impl Switched {
    fn from(cli: Cli, case: &str, release: &str) -> Result<Self> {
        let cluster = ControlPlane::start()?;
        let mut ws = interlock_services::workspace(cli, &[PROVIDER])?;
        ws.env("KUBECONFIG_PATH", cluster.kubeconfig());
        copy_tree(&fixture(case), ws.dir())?;

        let mut state = ws.read("terraform.tfstate")?;
        let mut objects = Vec::new();
        for mut object in serde_json::from_str::<Vec<Value>>(&ws.read("objects.json")?)? {
            let collection = collection(&object)?;
            let metadata = object["metadata"].as_object_mut().context("no metadata")?;
            metadata.remove("resourceVersion");
            let old_uid = metadata.remove("uid").context("no uid")?;
            let manager = format!("terraform-provider-kustomization_{release}");
            let path = format!("{collection}?fieldManager={manager}");
            // A new kind is served a moment after its definition.
            interlock_test::poll_until(&collection, || Ok(cluster.api().get(&collection).is_ok()))?;
            let metadata = cluster.api().call("POST", &path, &object)?["metadata"].take();
            state = state.replace(&old_uid.to_string(), &metadata["uid"].to_string());
            let name = metadata["name"].as_str().context("no name")?;
            objects.push((format!("{collection}/{name}"), metadata));
        }
        ws.write("terraform.tfstate", state)?;

        let (from, to) = (format!("registry.terraform.io/{UPSTREAM}"), mirror::address(PROVIDER));
        ws.config(ws.read("main.tf")?.replace(UPSTREAM, &to))?;
        let replace = ["state", "replace-provider", "-auto-approve", &from, &to];
        ws.run_without_init(&replace)?.success()?;
        Ok(Self { ws, cluster, objects })
    }

    fn edit(&self, file: &str, old: &str, new: &str) -> Result<()> {
        let text = self.ws.read(file)?;
        mentions(&text, &[old])?;
        self.ws.write(file, text.replace(old, new))
    }

    /// Fails if the first run plans, warns of or writes anything.
    fn expect_untouched(&self) -> Result<()> {
        self.ws.expect_no_changes()?;
        assert_eq!(self.ws.apply_with(&["-json"])?.warnings(), "");
        for (path, created) in &self.objects {
            let live = &self.cluster.api().get(path)?["metadata"];
            for field in ["uid", "generation", "annotations"] {
                assert_eq!(live[field], created[field], "{field} of {path}");
            }
        }
        Ok(())
    }

    /// The object at `path`, which must still be the one that upstream made.
    fn kept(&self, path: &str) -> Result<Value> {
        let (_, created) =
            self.objects.iter().find(|(at, _)| at == path).context("not recorded")?;
        let live = self.cluster.api().get(path)?;
        assert_eq!(live["metadata"]["uid"], created["uid"], "{path} was replaced");
        Ok(live)
    }

    fn destroy(&self) -> Result<()> {
        self.ws.destroy()?;
        self.objects.iter().try_for_each(|(path, _)| expect_gone(self.cluster.api(), path))
    }
}

/// Where objects like `object` are listed. Every recorded kind has a regular plural.
fn collection(object: &Value) -> Result<String> {
    let version = object["apiVersion"].as_str().context("no apiVersion")?;
    let kind = object["kind"].as_str().context("no kind")?.to_lowercase();
    let root = if version == "v1" { "api" } else { "apis" };
    let namespace = object["metadata"]["namespace"].as_str();
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    Ok(format!("/{root}/{version}{scope}/{kind}s"))
}

fn expect_gone(api: &Rest, path: &str) -> Result<()> {
    assert_eq!(api.send("GET", path, None)?.status, 404, "{path}");
    Ok(())
}

fn what_v0_9_8_made_is_taken_over(cli: Cli) -> Result<()> {
    const WEB: &str = "/apis/apps/v1/namespaces/shop/deployments/web";
    let case = Switched::from(cli, "resources", "v0.9.8")?;
    let api = case.cluster.api();
    case.expect_untouched()?;

    // No controller runs, so the rollout that `wait` looks for is reported ahead of time.
    api.call("PATCH", &format!("{WEB}/status"), &json!({"status": {"observedGeneration": 2}}))?;
    case.edit("base/objects.yaml", "  ratio: 0.5\n", "  size: 3\n")?;
    case.edit("base/objects.yaml", "cpu: 0.5, ", "")?;
    case.edit("main.tf", "fake-password", "fake-successor")?;
    let applied = case.ws.apply()?.text();
    mentions(&applied, &["1 added, 2 changed, 1 destroyed"])?;

    let widget = case.kept("/apis/example.test/v1/namespaces/shop/widgets/small")?;
    assert_eq!(widget["spec"], json!({"rule": "a < b && c", "size": 3}));
    let web = case.kept(WEB)?;
    let container = &web["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["resources"], json!({"requests": {"memory": "1Gi"}}));
    let secrets = api.get("/api/v1/namespaces/shop/secrets")?;
    assert_eq!(secrets["items"].as_array().map(Vec::len), Some(1));
    assert_eq!(
        secrets["items"][0]["metadata"]["name"],
        container["envFrom"][0]["secretRef"]["name"]
    );
    // Upstream reads its manifest back from here, so this is what lets a user return to it.
    let address = r#"kustomization_resource.rest["apps/Deployment/shop/web"]"#;
    let manifest = case.ws.state()?.string(address, "manifest")?;
    assert_eq!(web["metadata"]["annotations"][LAST_APPLIED], manifest);

    case.ws.expect_no_changes()?;
    case.destroy()
}

fn what_v0_4_made_is_taken_over(cli: Cli) -> Result<()> {
    let case = Switched::from(cli, "legacy-ids", "v0.4.2")?;
    case.edit("main.tf", " {}", " { legacy_id_format = true }")?;
    case.expect_untouched()?;

    case.edit("dns/objects.yaml", "[list, watch]", "[get]")?;
    case.edit("dns/objects.yaml", "command: [sh, -c, \"coredns >log && true\"]", "args: [-quiet]")?;
    mentions(&case.ws.apply()?.text(), &["0 added, 2 changed, 0 destroyed"])?;

    let role = case.kept("/apis/rbac.authorization.k8s.io/v1/clusterroles/system:coredns")?;
    assert_eq!(role["rules"][0]["verbs"], json!(["get"]));
    let coredns = case.kept("/apis/apps/v1/namespaces/kube-system/deployments/coredns")?;
    let container = &coredns["spec"]["template"]["spec"]["containers"][0];
    assert_eq!([&container["command"], &container["args"]], [&Value::Null, &json!(["-quiet"])]);

    case.ws.expect_no_changes()?;
    case.destroy()
}

/// A namespace, and the target to install in it. Each has large definitions, and no webhook.
const INSTALLATIONS: [(&str, &str); 3] = [
    ("argocd", "argoproj+argo-cd/manifests/ha/cluster-install"),
    (
        "notebooks",
        "kubeflow+manifests/applications/jupyter/notebook-controller/upstream/overlays/standalone",
    ),
    ("trainer", "kubeflow+manifests/applications/trainer/upstream/base/crds"),
];

/// An overlay of `directory` in a new namespace, with a resource for each of its priorities.
fn installation(namespace: &str, directory: &str) -> String {
    let brings_own = namespace == "notebooks";
    let inline = json!(Vec::from_iter((!brings_own).then(|| object("v1", "Namespace", namespace))));
    let resources = json!([directory]);
    let arguments = format!(
        "namespace = \"{namespace}\"\nresources = {resources}\ninline_resources = {inline}"
    );
    let mut config = overlay(namespace, &arguments);
    let mut earlier = String::new();
    for priority in 0..3 {
        config += &format!(
            r#"
            resource "kustomization_resource" "{namespace}_{priority}" {{
              for_each   = data.kustomization_overlay.{namespace}.ids_prio[{priority}]
              manifest   = data.kustomization_overlay.{namespace}.manifests[each.value]
              depends_on = [{earlier}]
            }}
            "#
        );
        earlier = format!("kustomization_resource.{namespace}_{priority}");
    }
    config
}

fn real_installations_apply_converge_and_go() -> Result<()> {
    let corpus = Corpus::find()?.context("no corpus; name one in INTERLOCK_CORPUS")?;
    let cluster = ControlPlane::start()?;
    let mut ws = interlock_services::workspace(Cli::Tofu, &[PROVIDER])?;
    ws.env("KUBECONFIG_PATH", cluster.kubeconfig());
    // The API server is slow to check such definitions while other tests share its cores.
    ws.deadline(3 * interlock_test::DEADLINE);
    std::os::unix::fs::symlink(&corpus.root, ws.path("corpus"))?;
    let blocks =
        INSTALLATIONS.map(|(name, target)| installation(name, &format!("corpus/{target}")));
    ws.config(blocks.concat())?;
    // `-json` leaves the manifests out of the output.
    ws.apply_with(&["-json", "-parallelism=50"])?;

    let uids = ws.state()?.strings("kustomization_resource.", "id")?;
    assert!(uids.len() > 60, "only {} objects", uids.len());
    let largest = cluster.api().get(&format!("{CRDS}/applicationsets.argoproj.io"))?;
    let address = "kustomization_resource.argocd_0\
        [\"apiextensions.k8s.io/CustomResourceDefinition/_/applicationsets.argoproj.io\"]";
    assert_eq!(largest["metadata"]["uid"], uids[address]);
    let annotations = &largest["metadata"]["annotations"];
    assert!(annotations["kustomization.kubestack.com/last-applied-config-gzip"].is_string());
    let plan = ws.plan()?;
    assert_eq!((plan.actions(), plan.warnings.as_str()), (vec![], ""));

    ws.run(&["destroy", "-auto-approve", "-json", "-parallelism=50"])?;
    assert_eq!(cluster.api().get(CRDS)?["items"], json!([]));
    (INSTALLATIONS.iter())
        .try_for_each(|(name, _)| expect_gone(cluster.api(), &format!("/api/v1/namespaces/{name}")))
}

interlock_services::corpus_tests!(real_installations_apply_converge_and_go);
