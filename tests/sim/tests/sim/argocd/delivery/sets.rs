//! The script for application sets.

use anyhow::Result;
use interlock_sim::argocd::{CLUSTER_URL, GIT_URL};
use serde_json::{Value, json};

use super::session::Session;

const CREATE: &str = "POST applicationsets";

fn set(project: &str, labels: Value, generator: Value) -> Value {
    let spec = json!({
        "project": project,
        "source": {"repoURL": GIT_URL, "path": "plain"},
        "destination": {"server": CLUSTER_URL, "namespace": "generated"},
    });
    let template =
        json!({"metadata": {"name": "of-{{name}}", "labels": {"note": "{{note}}"}}, "spec": spec});
    json!({"metadata": {"name": "s", "labels": labels}, "spec": {"generators": [generator], "template": template}})
}

fn list(names: &[&str]) -> Value {
    json!({"list": {"elements": Vec::from_iter(names.iter().map(|name| json!({"name": name, "note": "n"})))}})
}

fn has_compared(set: &Value, count: usize) -> bool {
    let resources = set["status"]["resources"].as_array().map_or(&[][..], Vec::as_slice);
    resources.len() == count && resources.iter().all(|resource| resource["status"] == "OutOfSync")
}

pub fn script(s: &mut Session) -> Result<()> {
    let (path, plain) =
        ("applicationsets/s", |generator| set("default", json!({"a": "1"}), generator));
    s.get("empty", "applicationsets")?;
    s.get("missing", path)?;
    s.delete("missing", path)?;
    s.get("not enabled", "applicationsets/s?appsetNamespace=web")?;
    s.call("no project", CREATE, set("absent", json!({}), list(&["x"])))?;
    s.call("templated project", CREATE, set("{{name}}", json!({}), list(&["x"])))?;
    let mut blank = plain(list(&["x"]));
    blank["spec"]["template"]["spec"]["project"] = "".into();
    s.call("empty project", CREATE, blank)?;
    s.call("no kind", CREATE, plain(json!({"unknown": {}})))?;

    let mut picked = list(&["x", "y"]);
    picked["selector"] = json!({"matchLabels": {"name": "y"}});
    let notes = json!({"list": {"elements": [{"name": "y", "note": "merged"}]}});
    let stages = json!({"list": {"elements": [{"stage": "test"}]}});
    for (note, generator) in [
        ("nothing", list(&[])),
        ("selector", picked.clone()),
        ("clusters", json!({"clusters": {}})),
        ("matrix", json!({"matrix": {"generators": [picked, stages]}})),
        ("merge", json!({"merge": {"mergeKeys": ["name"], "generators": [list(&["y"]), notes]}})),
    ] {
        s.call(note, "POST applicationsets/generate", json!({"applicationSet": plain(generator)}))?;
    }

    s.call_whole("create", CREATE, plain(list(&["x", "y"])))?;
    s.settle("generated", path, |set| has_compared(set, 2))?;
    s.get("an application", "applications/of-x")?;
    s.call("equal", CREATE, plain(list(&["x", "y"])))?;
    let fewer = set("default", json!({"b": "2"}), list(&["x"]));
    s.call("different", CREATE, fewer.clone())?;
    s.call("there is no PUT", "PUT applicationsets/s", fewer.clone())?;
    s.call("upsert", "POST applicationsets?upsert=true", fewer)?;
    s.settle("one went", "applications/of-y", |reply| reply["code"] == 7)?;
    s.wait(path, |set| set["metadata"]["labels"]["b"] == "2")?;
    for query in ["selector=b", "projects=other", "appsetNamespace=team-a"] {
        s.get("filter", &format!("applicationsets?{query}"))?;
    }
    s.delete("delete", path)?;
    s.settle("collected", "applications/of-x", |reply| reply["code"] == 7)
}
