//! Seeded sequences of valid manifests and edits. Names and values are few, so that they collide.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{STEPS, Sequence, deployment, graft, in_pod};

type Generator = fn(&mut Rng) -> Value;

pub fn sequence(seed: u64) -> Sequence {
    let (kind, body, edit): (_, Generator, Generator) = match seed % 6 {
        0 => ("Service", service, service_edit),
        1 => ("ConfigMap", config_map, config_map),
        2 => ("Widget", widget, widget),
        _ => ("Deployment", workload, workload_edit),
    };
    let mut rng = Rng::with_seed(seed);
    let mut series = |generate: Generator| {
        let step = |_| {
            let mut value = generate(&mut rng);
            graft(&mut value, &json!({"metadata": metadata(&mut rng)}));
            value
        };
        (0..STEPS).map(step).collect()
    };
    Sequence::new(kind, &format!("seed-{seed}"), series(body), series(edit))
}

/// Most of the fields of the object `all`.
fn most(mut all: Value, rng: &mut Rng) -> Value {
    if let Some(fields) = all.as_object_mut() {
        fields.retain(|_, _| rng.u8(..4) > 0);
    }
    all
}

/// Some of four entries, in any order.
fn some(rng: &mut Rng, entry: impl Fn(&mut Rng, u16) -> Value) -> Vec<Value> {
    let mut numbers = [1, 2, 3, 4];
    rng.shuffle(&mut numbers);
    numbers[..rng.usize(..=4)].iter().map(|&number| entry(rng, number)).collect()
}

fn word(rng: &mut Rng) -> &'static str {
    ["red", "green", "blue"][rng.usize(..3)]
}

fn words(rng: &mut Rng) -> Value {
    most(json!({"a": word(rng), "b": word(rng), "c": word(rng)}), rng)
}

fn metadata(rng: &mut Rng) -> Value {
    let finalizers = some(rng, |_, n| format!("example.com/f{n}").into());
    most(json!({"labels": words(rng), "annotations": words(rng), "finalizers": finalizers}), rng)
}

fn config_map(rng: &mut Rng) -> Value {
    most(json!({"data": words(rng)}), rng)
}

fn widget(rng: &mut Rng) -> Value {
    let list = some(rng, |rng, n| json!({"name": n, "value": word(rng)}));
    let any = [json!(1.5), json!([]), json!({}), words(rng)][rng.usize(..4)].clone();
    let inner = most(json!({"map": words(rng), "any": any}), rng);
    json!({"spec": most(json!({"list": list, "inner": inner, "word": word(rng)}), rng)})
}

fn port(rng: &mut Rng, number: u16) -> Value {
    let mut port = most(json!({"targetPort": word(rng), "appProtocol": word(rng)}), rng);
    graft(&mut port, &json!({"name": format!("p{number}"), "port": number}));
    port
}

fn service(rng: &mut Rng) -> Value {
    let mut ports = some(rng, port);
    ports.insert(rng.usize(..=ports.len()), port(rng, 80));
    let mut spec =
        most(json!({"selector": words(rng), "publishNotReadyAddresses": rng.bool()}), rng);
    spec["ports"] = ports.into();
    json!({"spec": spec})
}

fn service_edit(rng: &mut Rng) -> Value {
    json!({"spec": most(json!({"ports": some(rng, port), "selector": words(rng)}), rng)})
}

fn container(rng: &mut Rng, name: &str) -> Value {
    let optional = json!({
        "args": some(rng, |rng, _| word(rng).into()),
        "env": some(rng, |rng, n| json!({"name": format!("V{n}"), "value": word(rng)})),
        "ports": some(rng, |_, n| json!({"name": format!("p{n}"), "containerPort": n})),
        "resources": {"limits": most(json!({"cpu": 0.5, "memory": "1024Mi"}), rng)},
    });
    let mut container = most(optional, rng);
    graft(&mut container, &json!({"name": name, "image": word(rng)}));
    container
}

fn containers(rng: &mut Rng) -> Vec<Value> {
    let mut containers = some(rng, |rng, n| container(rng, &format!("c{n}")));
    containers.insert(rng.usize(..=containers.len()), container(rng, "main"));
    containers
}

fn volume(rng: &mut Rng, number: u16) -> Value {
    let name = format!("v{number}");
    match rng.u8(..4) {
        0 => json!({"name": name}),
        1 => json!({"name": name, "emptyDir": {}}),
        2 => json!({"name": name, "configMap": {"name": word(rng)}}),
        _ => json!({"name": name, "secret": {"secretName": word(rng)}}),
    }
}

fn workload(rng: &mut Rng) -> Value {
    let strategy = match rng.u8(..3) {
        0 => json!({"type": "Recreate"}),
        1 => json!({"type": "RollingUpdate"}),
        _ => json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": rng.u8(1..4)}}),
    };
    let spec = most(json!({"replicas": rng.u8(..3), "strategy": strategy}), rng);
    let optional = json!({
        "volumes": some(rng, volume),
        "nodeSelector": words(rng),
        "tolerations": some(rng, |_, n| json!({"key": format!("t{n}"), "operator": "Exists"})),
    });
    let mut pod = most(optional, rng);
    pod["containers"] = containers(rng).into();
    deployment(spec, pod)
}

fn workload_edit(rng: &mut Rng) -> Value {
    let pod = json!({
        "containers": containers(rng),
        "nodeSelector": words(rng),
        "volumes": [{"name": "injected", "emptyDir": {}}],
    });
    let mut edit = in_pod(most(pod, rng));
    edit["spec"]["replicas"] = rng.u8(..9).into();
    edit
}
