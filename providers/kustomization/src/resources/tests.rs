use serde_json::{Value, json};

use super::annotation::{Compress, Overflow};
use super::field_path::{self, Step};
use super::manifest::Manifest;
use super::{annotation, ownership};

fn config_map(text: &str) -> Manifest {
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": text}});
    Manifest::read(&object.to_string()).unwrap()
}

#[test]
fn a_manifest_comes_back_from_its_annotation_at_any_size() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut packed = 0;
    for _ in 0..16 {
        let word: String =
            (0..random.usize(1..40)).map(|_| random.char('\0'..='\u{2100}')).collect();
        let manifest = config_map(&word.repeat(random.usize(..600_000) / word.len()));
        let mut live = manifest.value.clone();
        annotation::record(&mut live, &manifest.text, None, Compress::IfTooLong, Overflow::Fail)
            .unwrap();
        let stored = live["metadata"]["annotations"].as_object().unwrap();
        packed += usize::from(stored.contains_key(annotation::KEYS[0]));
        assert_eq!(stored.len(), 1);
        assert_eq!(annotation::last_applied(&live, &manifest).unwrap().text, manifest.text);
    }
    assert!((1..16).contains(&packed), "{packed} of 16 were compressed");
}

#[test]
fn ignored_fields_keep_their_live_values_until_they_are_declared_anew() {
    let object = |replicas: u32, image: &str, bundle: &str| {
        json!({
            "spec": {"replicas": replicas, "containers": [{"name": "web", "image": image}]},
            "hooks": [{"a.b/c": bundle}],
        })
    };
    let patterns =
        ["spec.replicas", "hooks[*].a.b/c", "spec.containers[other].image"].map(String::from);
    let original = object(1, "v1", "");
    let live = object(5, "edited", "injected");
    let kept = |mut wanted: Value| {
        field_path::keep_live(&mut wanted, Some(&original), &live, &patterns);
        wanted
    };
    assert_eq!(kept(object(1, "v1", "")), object(5, "v1", "injected"));
    assert_eq!(kept(object(2, "v2", "")), object(2, "v2", "injected"));
}

#[test]
fn a_pattern_covers_whole_steps_only() {
    let path = [Step::Field("spec"), Step::Field("replicas")];
    let covers = |pattern: &str| field_path::is_ignored(&path, &[pattern.to_owned()]);
    assert!(covers("spec") && covers("spec.replicas"));
    assert!(!covers("spec.replica") && !covers("spec.replicasets") && !covers("spec.replicas.x"));
}

#[test]
fn a_handover_unites_every_client_side_writer_and_spares_the_rest() {
    let entry = |manager: &str, field: &str| json!({"manager": manager, "operation": "Update", "apiVersion": "v1", "fieldsV1": {"f:data": {field: {}}}});
    let entries = [
        entry("terraform-provider-kustomization_v0.9.7", "f:a"),
        entry("a-controller", "f:b"),
        entry("kubectl-client-side-apply", "f:c"),
    ];
    let live = json!({"metadata": {"resourceVersion": "7", "managedFields": entries}});
    let after = &ownership::handover(&live).unwrap()[0]["value"];
    assert_eq!(after[0], entries[1]);
    assert_eq!(after[1]["operation"], "Apply");
    assert_eq!(after[1]["fieldsV1"], json!({"f:data": {"f:a": {}, "f:c": {}}}));
    assert_eq!(ownership::handover(&json!({"metadata": {"managedFields": after}})), None);
}
