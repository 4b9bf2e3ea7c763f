//! The script for applications.

use anyhow::Result;
use interlock_sim::argocd::{CLUSTER_URL, GIT_URL, open_project};
use serde_json::{Value, json};

use super::session::Session;
use crate::argocd::replay::merge;

const CREATE: &str = "POST applications";
const CREATE_UNCHECKED: &str = "POST applications?validate=false";

pub fn script(s: &mut Session) -> Result<()> {
    refusals(s)?;
    writes(s)?;
    syncs(s)?;
    namespaces(s)
}

/// An application of the folder `plain`, with `change` merged into it.
fn application(name: &str, change: Value) -> Value {
    let mut application = json!({
        "metadata": {"name": name},
        "spec": {
            "source": {"repoURL": GIT_URL, "path": "plain"},
            "destination": {"server": CLUSTER_URL, "namespace": "web"},
        },
    });
    merge(&mut application, &change);
    application
}

fn with_spec(name: &str, spec: Value) -> Value {
    application(name, json!({"spec": spec}))
}

fn is_gone(reply: &Value) -> bool {
    reply["code"] == 7
}

fn has(application: &Value, sync: &str, phase: &str) -> bool {
    let status = &application["status"];
    status["sync"]["status"] == sync
        && status["operationState"]["phase"] == phase
        && application["operation"].is_null()
}

fn refusals(s: &mut Session) -> Result<()> {
    s.get("empty", "applications")?;
    s.get("missing", "applications/a")?;
    s.get("missing in a project", "applications/a?project=default")?;
    s.delete("missing", "applications/a")?;
    s.delete("missing in a project", "applications/a?project=default")?;
    s.call("missing", "PUT applications/a", application("a", json!({})))?;
    s.call("missing", "POST applications/a/sync", json!({}))?;
    s.call("project", "POST projects", json!({"project": {"metadata": {"name": "closed"}}}))?;
    s.wait("projects/closed", |project| project["code"].is_null())?;
    let source = json!({"repoURL": GIT_URL, "path": "plain", "name": "x"});
    for (note, request, spec) in [
        ("no project", CREATE, json!({"project": "absent"})),
        ("no destination", CREATE, json!({"destination": {"server": ""}})),
        ("two destinations", CREATE, json!({"destination": {"name": "local"}})),
        ("unknown name", CREATE, json!({"destination": {"server": "", "name": "absent"}})),
        (
            "unknown server",
            CREATE_UNCHECKED,
            json!({"destination": {"server": format!("{CLUSTER_URL}/x")}}),
        ),
        ("no path", CREATE_UNCHECKED, json!({"source": {"path": ""}})),
        ("no revision", CREATE_UNCHECKED, json!({"source": {"chart": "x"}})),
        ("one name twice", CREATE, json!({"source": null, "sources": [source, source]})),
        ("two tools", CREATE, json!({"source": {"helm": {}, "directory": {}}})),
        ("no folder", CREATE, json!({"source": {"path": "absent"}})),
        ("no branch", CREATE, json!({"source": {"targetRevision": "absent"}})),
        (
            "no password",
            CREATE,
            json!({"source": {"repoURL": GIT_URL.replace("/git/", "/private/")}}),
        ),
        ("not permitted", CREATE, json!({"project": "closed"})),
    ] {
        s.call(note, request, with_spec("a", spec))?;
    }
    s.call("bad name", CREATE, application("A", json!({})))
}

fn writes(s: &mut Session) -> Result<()> {
    let (path, hold) = ("applications/a", "example.com/hold");
    let first = application(
        "a",
        json!({
            "metadata": {"labels": {"a": "1"}, "finalizers": [hold]},
            "spec": {
                "source": {"helm": {}, "kustomize": {"forceCommonLabels": true}, "directory": {}, "x": 1},
                "syncPolicy": {"syncOptions": []},
                "revisionHistoryLimit": 0,
            },
        }),
    );
    // Validation comes before the empty parts are dropped, and would refuse them together.
    s.call_whole("create", CREATE_UNCHECKED, first.clone())?;
    s.settle("compared", path, |a| a["status"]["sync"]["status"] == "OutOfSync")?;
    s.call("equal", CREATE_UNCHECKED, first)?;
    let second = application("a", json!({"metadata": {"labels": {"b": "2"}}}));
    s.call("different", CREATE, second.clone())?;
    s.call("upsert", "POST applications?upsert=true", second)?;
    let stale =
        json!({"metadata": {"resourceVersion": "1", "labels": {"c": "3"}, "finalizers": [hold]}});
    s.call("replace", "PUT applications/a", application("a", stale))?;
    let patch = |kind: &str, patch: Value| json!({"patchType": kind, "patch": patch.to_string()});
    let change =
        json!({"metadata": {"labels": {"c": null, "d": "4"}}, "spec": {"info": [{"name": "n"}]}});
    s.call("merge patch", "PATCH applications/a", patch("merge", change))?;
    s.call(
        "JSON patch",
        "PATCH applications/a",
        patch("json", json!([{"op": "remove", "path": "/spec/info"}])),
    )?;
    s.call("other patch", "PATCH applications/a", patch("strategic", json!({})))?;
    s.call(
        "a patch validates",
        "PATCH applications/a",
        patch("merge", json!({"spec": {"source": {"path": "absent"}}})),
    )?;
    s.get("another project", "applications/a?project=closed")?;
    s.get("refresh", "applications/a?refresh=normal")?;
    for query in [
        "name=a&appNamespace=argocd",
        "name=b",
        "name=",
        "projects=closed",
        "selector=d%3D4",
        "selector=d+notin+(4)",
    ] {
        s.get("filter", &format!("applications?{query}"))?;
    }
    let fields = "items.metadata.name,items.metadata.uid,items.metadata.annotations,items.status.sync.status";
    s.call_whole("fields", &format!("GET applications?fields={fields}"), Value::Null)?;
    s.delete("unused", "projects/closed")?;
    s.delete("bad policy", "applications/a?propagationPolicy=x")?;
    s.delete(
        "policy without cascade",
        "applications/a?cascade=false&propagationPolicy=background",
    )?;
    s.delete("delete", path)?;
    s.wait(path, |a| a["metadata"]["finalizers"] == json!([hold]))?;
    s.get("held", path)?;
    s.call("sync while deleting", "POST applications/a/sync", json!({}))?;
    s.call("release", "PUT applications/a", application("a", json!({})))?;
    s.settle("released", path, is_gone)?;

    let part = json!({"repoURL": GIT_URL, "path": "plain", "directory": {}});
    let several = json!({"source": null, "sources": [part, {"repoURL": GIT_URL, "ref": "values"}]});
    s.call("several sources", CREATE, with_spec("several", several))?;
    s.settle("compared", "applications/several", |a| a["status"]["sync"]["status"] == "OutOfSync")?;
    s.delete("delete", "applications/several?cascade=false")?;
    s.call(
        "unchecked",
        CREATE_UNCHECKED,
        with_spec("lost", json!({"source": {"path": "absent"}})),
    )?;
    s.settle("cannot compare", "applications/lost", |a| {
        a["status"]["sync"]["status"] == "Unknown"
    })?;
    s.delete("delete", "applications/lost?cascade=false")
}

fn syncs(s: &mut Session) -> Result<()> {
    let (path, sync) = ("applications/s", "POST applications/s/sync");
    let folder = |path: &str| with_spec("s", json!({"source": {"path": path}}));
    s.call("create", CREATE, folder("two"))?;
    s.wait(path, |a| a["status"]["sync"]["status"] == "OutOfSync")?;
    s.call("sync", sync, json!({"syncOptions": {"items": ["Validate=true"]}}))?;
    s.settle("synced", path, |a| has(a, "Synced", "Succeeded"))?;
    s.call("one fewer", "PUT applications/s", folder("plain"))?;
    s.settle("needs pruning", path, |a| has(a, "OutOfSync", "Succeeded"))?;
    s.call("prune", sync, json!({"prune": true}))?;
    s.settle("pruned", path, |a| has(a, "Synced", "Succeeded"))?;
    s.delete("cascade", path)?;
    s.settle("gone", path, is_gone)?;

    let automated = |retry: Value| json!({"automated": {"prune": false}, "retry": retry});
    s.call("automated", CREATE, with_spec("auto", json!({"syncPolicy": automated(Value::Null)})))?;
    s.settle("synced", "applications/auto", |a| has(a, "Synced", "Succeeded"))?;
    s.delete("cascade", "applications/auto?propagationPolicy=background")?;
    s.wait("applications/auto", is_gone)?;

    let policy = automated(json!({"limit": 1, "backoff": {"duration": "1s"}}));
    s.call(
        "broken",
        CREATE,
        with_spec("bad", json!({"source": {"path": "broken"}, "syncPolicy": policy})),
    )?;
    s.settle("failed", "applications/bad", |a| {
        has(a, "OutOfSync", "Failed") && a["status"]["conditions"].is_array()
    })?;
    s.call(
        "retry for ever",
        "POST applications/bad/sync",
        json!({"retryStrategy": {"limit": -1}}),
    )?;
    s.call("one at a time", "POST applications/bad/sync", json!({}))?;
    s.delete("delete", "applications/bad?cascade=false")
}

fn namespaces(s: &mut Session) -> Result<()> {
    let mut project = open_project("tenants");
    project["spec"]["sourceNamespaces"] = json!(["*"]);
    project["spec"]["syncWindows"] =
        json!([{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}]);
    s.call("project", "POST projects", json!({"project": project}))?;
    s.wait("projects/tenants", |project| project["code"].is_null())?;
    let tenant = |namespace: &str, project: &str| {
        application(
            "t",
            json!({"metadata": {"namespace": namespace}, "spec": {"project": project}}),
        )
    };
    s.call("not in the project", CREATE, tenant("team-a", "default"))?;
    s.call("not enabled", CREATE, tenant("web", "tenants"))?;
    s.call("no such namespace", CREATE, tenant("team-b", "tenants"))?;
    s.call("create", CREATE, tenant("team-a", "tenants"))?;
    s.get("without the namespace", "applications/t")?;
    s.get("not enabled", "applications/t?appNamespace=web")?;
    s.get("not enabled, in a project", "applications/t?appNamespace=web&project=tenants")?;
    s.get("a list finds it anywhere", "applications?name=t")?;
    s.call("window", "POST applications/t/sync", json!({"appNamespace": "team-a"}))?;
    s.delete("other namespaces do not hold it", "projects/tenants")?;
    s.wait("applications/t?appNamespace=team-a", |reply| reply["code"] == 3)?;
    s.delete("stranded", "applications/t?appNamespace=team-a&cascade=false")
}
