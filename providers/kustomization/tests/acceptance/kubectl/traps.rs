//! Sequences on which a simpler patch goes wrong.

use serde_json::{Value, json};

use super::{Sequence, deployment, in_pod};

pub fn all() -> Vec<Sequence> {
    [unions(), lists(), shared_keys(), maps()].into_iter().flatten().collect()
}

fn pod(pod: Value) -> Value {
    deployment(json!({}), pod)
}

fn env(pairs: &[(&str, &str)]) -> Value {
    let env: Vec<_> = pairs.iter().map(|(name, to)| json!({"name": name, "value": to})).collect();
    json!({"containers": [{"name": "main", "env": env}]})
}

fn unions() -> Vec<Sequence> {
    let strategy = |kind: &str| deployment(json!({"strategy": {"type": kind}}), json!({}));
    let rolling = strategy("RollingUpdate");
    let volume = |volume: Value| pod(json!({"volumes": [volume]}));
    let selector = |labels: Value| json!({"spec": {"selector": {"matchLabels": labels}}});
    vec![
        Sequence::new(
            "Deployment",
            "recreate",
            vec![pod(json!({})), strategy("Recreate"), rolling.clone(), rolling],
            vec![
                json!({}),
                json!({}),
                json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 7}}}}),
            ],
        ),
        Sequence::new(
            "Deployment",
            "defaulted-volume",
            vec![
                volume(json!({"name": "v"})),
                volume(json!({"name": "v", "secret": {"secretName": "s"}})),
            ],
            vec![],
        ),
        Sequence::new(
            "PodDisruptionBudget",
            "atomic-selector",
            vec![
                selector(json!({"a": "1", "b": "1"})),
                selector(json!({"a": "1", "c": "1"})),
                selector(json!({"a": "1", "c": "1"})),
            ],
            vec![json!({}), selector(json!({"other": "1"}))],
        ),
    ]
}

fn lists() -> Vec<Sequence> {
    let [a, b, c] = [("A", "1"), ("B", "$(A)"), ("C", "3")];
    let finalizers = |names: &[&str]| json!({"metadata": {"finalizers": names}});
    vec![
        Sequence::new(
            "Deployment",
            "reordered",
            [&[a, b, c][..], &[c, b, a], &[b, a], &[]].map(|pairs| pod(env(pairs))).into(),
            vec![in_pod(env(&[("INJECTED", "1")])), in_pod(env(&[("A", "edited")]))],
        ),
        Sequence::new(
            "ConfigMap",
            "finalizers",
            [&["x.io/a", "x.io/b"][..], &["x.io/c", "x.io/a"], &["x.io/a", "x.io/c"], &[]]
                .map(finalizers)
                .into(),
            vec![finalizers(&["x.io/other"])],
        ),
    ]
}

/// Removing one of two entries with the same key makes kubectl remove both, until it runs again.
fn shared_keys() -> Vec<Sequence> {
    let [tcp, udp] = ["TCP", "UDP"]
        .map(|protocol| json!({"name": protocol.to_lowercase(), "port": 53, "protocol": protocol}));
    let web = json!({"name": "web", "port": 80});
    let both = json!({"spec": {"ports": [tcp, udp, web]}});
    let ports = vec![both.clone(), both, json!({"spec": {"ports": [udp, web]}})];
    let twice = pod(env(&[("A", "1"), ("A", "2"), ("B", "1")]));
    let variables = vec![twice.clone(), twice, pod(env(&[("A", "2"), ("B", "1")]))];
    [("Service", "dns", ports), ("Deployment", "repeated-variable", variables)]
        .map(|(kind, name, bodies)| Sequence {
            trips_kubectl: true,
            ..Sequence::new(kind, name, bodies, vec![])
        })
        .into()
}

fn maps() -> Vec<Sequence> {
    let replicas = |count: Value| deployment(json!({"replicas": count}), json!({}));
    let scaled = json!({"spec": {"replicas": 9}});
    let annotated = |name: &str| json!({"metadata": {"annotations": {name: "1"}}});
    let spec = |spec: Value| json!({"spec": spec});
    let nulled = spec(json!({"a": null, "b": {}}));
    vec![
        Sequence::new(
            "Deployment",
            "scaled",
            vec![replicas(2.into()), replicas(2.into()), replicas(Value::Null), pod(json!({}))],
            vec![scaled; 3],
        ),
        Sequence::new(
            "Secret",
            "string-data",
            vec![
                json!({"stringData": {"a": "1", "b": "1"}}),
                json!({"stringData": {"a": "2", "b": "1"}}),
                json!({"data": {"a": "Mw=="}, "stringData": {"a": "4", "b": "1"}}),
            ],
            vec![],
        ),
        Sequence::new(
            "ConfigMap",
            "last-annotation",
            vec![annotated("mine"), json!({}), json!({"metadata": {"creationTimestamp": null}})],
            vec![annotated("other")],
        ),
        Sequence::new(
            "Widget",
            "nulls",
            vec![spec(json!({"a": 1, "b": {"c": 1}})), nulled.clone(), nulled, json!({})],
            vec![spec(json!({"b": {"other": 1}})), spec(json!({"a": 5}))],
        ),
    ]
}
