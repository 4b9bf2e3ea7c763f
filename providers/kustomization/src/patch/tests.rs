use fastrand::Rng;
use serde_json::{Value, json};

use super::{Fields, Patch, Schemas, three_way};

const STRATEGIC: &str = "application/strategic-merge-patch+json";
const MERGE: &str = "application/merge-patch+json";

/// `Thing` takes a strategic patch and holds more of itself. `Custom` takes none.
fn schemas() -> Schemas {
    let kind = |kind: &str| json!({"group": "test", "version": "v1", "kind": kind});
    let path = |name: &str, media_type: &str| {
        json!({"parameters": [], "patch": {
            "x-kubernetes-group-version-kind": kind(name),
            "requestBody": {"content": {media_type: {}}},
        }})
    };
    let thing = json!({"$ref": "#/components/schemas/Thing"});
    let list = |strategy: &str| {
        json!({
            "items": {"allOf": [thing]},
            "x-kubernetes-patch-merge-key": "name",
            "x-kubernetes-patch-strategy": strategy,
        })
    };
    let document = json!({
        "paths": {"/things": path("Thing", STRATEGIC), "/customs": path("Custom", MERGE)},
        "components": {"schemas": {
            "Thing": {"x-kubernetes-group-version-kind": [kind("Thing")], "properties": {
                "keyed": list("merge"),
                "unions": list("merge,retainKeys"),
                "set": {"x-kubernetes-patch-strategy": "merge"},
                "union": {"allOf": [thing], "x-kubernetes-patch-strategy": "retainKeys"},
                "whole": {"allOf": [thing], "x-kubernetes-patch-strategy": "replace"},
                "map": {"additionalProperties": thing},
                "free": {"additionalProperties": true},
                "cycle": {"$ref": "#/components/schemas/Cycle"},
            }},
            "Custom": {"x-kubernetes-group-version-kind": [kind("Custom")], "allOf": [thing]},
            "Cycle": {"$ref": "#/components/schemas/Cycle"},
        }},
    });
    Schemas::parse(document.to_string().as_bytes()).unwrap()
}

fn patch(kind: &str, mut sides: [Value; 3], schemas: &Schemas) -> interlock::Result<Patch> {
    for side in &mut sides {
        side["apiVersion"] = "test/v1".into();
        side["kind"] = kind.into();
    }
    three_way(&sides[0], &sides[1], &sides[2], Some(schemas))
}

/// Each case is the original, the modified and the current object, then the patch.
#[track_caller]
fn check(kind: &str, cases: Value) {
    for [original, modified, current, expected] in
        serde_json::from_value::<Vec<[Value; 4]>>(cases).unwrap()
    {
        let patch = patch(kind, [original, modified, current], &schemas()).unwrap();
        assert_eq!(patch.body, expected);
        assert_eq!(patch.content_type, if kind == "Thing" { STRATEGIC } else { MERGE });
    }
}

#[test]
fn fields_are_deleted_set_or_left() {
    for kind in ["Thing", "Custom", "Unknown"] {
        let cases = json!([
            [{"a": 1, "b": 1}, {"b": 1, "c": 1}, {"a": 1, "b": 2, "d": 1}, {"a": null, "b": 1, "c": 1}],
            [{"a": 1}, {"b": null, "c": 1.0}, {"c": 1}, {}],
            [{}, {"a": null}, {"a": 1}, {"a": null}],
            [{}, {"a": [1]}, {"a": [1, 2]}, {"a": [1]}],
            [{}, {"cycle": {"a": {}}}, {"cycle": {"a": 1, "b": 1}}, {"cycle": {"a": {}}}],
            [{}, {"metadata": {"creationTimestamp": null}}, {"metadata": {"creationTimestamp": "t"}}, {}],
        ]);
        check(kind, cases);
    }
}

#[test]
fn a_standing_null_deletes_only_in_a_strategic_patch() {
    check("Thing", json!([[{"a": null}, {"a": null}, {"a": 1}, {"a": null}]]));
    check("Custom", json!([[{"a": null}, {"a": null}, {"a": 1}, {}]]));
}

#[test]
fn lists_merge_by_key_or_by_value() {
    let [a, b, c] = ["a", "b", "c"].map(|name| json!({"name": name}));
    let cases = json!([
        [{"keyed": [a, b]}, {"keyed": [{"name": "a", "x": 1}]}, {"keyed": [a, b, c]}, {
            "keyed": [{"name": "a", "x": 1}, {"name": "b", "$patch": "delete"}],
            "$setElementOrder/keyed": [a],
        }],
        [{}, {"keyed": [b, a]}, {"keyed": [a, b]}, {"$setElementOrder/keyed": [b, a]}],
        [{}, {"keyed": [a, b]}, {"keyed": [a, c, b]}, {}],
        [{"set": [1, 2]}, {"set": [3, 1]}, {"set": [1, 2, 4]},
            {"set": [3], "$deleteFromPrimitiveList/set": [2], "$setElementOrder/set": [3, 1]}],
        [{"set": [1, 1]}, {"set": [1]}, {"set": [1, 1]}, {}],
        [{}, {"map": {"k": {"set": [1]}}}, {"map": {"k": {"set": [1, 2]}}}, {}],
    ]);
    check("Thing", cases);
    check("Custom", json!([[{}, {"keyed": [a]}, {"keyed": [a, b]}, {"keyed": [a]}]]));
}

#[test]
fn unions_and_atomic_objects_lose_other_fields() {
    let cases = json!([
        [{}, {"union": {"a": 2}}, {"union": {"a": 1, "b": 1}}, {"union": {"a": 2, "$retainKeys": ["a"]}}],
        [{}, {"union": {}}, {"union": {"a": 1}}, {}],
        [{}, {"unions": [{"name": "a"}]}, {"unions": [{"name": "a", "b": 1}]}, {
            "unions": [{"name": "a", "$retainKeys": ["name"]}],
            "$setElementOrder/unions": [{"name": "a"}],
        }],
        [{}, {"whole": {"a": 1}}, {"whole": {"a": 1, "b": 1}}, {"whole": {"a": 1}}],
    ]);
    check("Thing", cases);
}

#[test]
fn entries_that_share_a_key_stay_apart() {
    let [tcp, udp] = ["TCP", "UDP"].map(|over| json!({"name": 53, "over": over}));
    let live = json!({"name": 53, "over": "UDP", "assigned": 1});
    let replace = json!({"$patch": "replace"});
    let cases = json!([
        [{"keyed": [tcp, udp]}, {"keyed": [tcp, udp]}, {"keyed": [tcp, live]}, {}],
        [{"keyed": [tcp, udp]}, {"keyed": [udp]}, {"keyed": [tcp, live]}, {"keyed": [live, replace]}],
        [{"keyed": [udp]}, {"keyed": [tcp, udp]}, {"keyed": [live]}, {"keyed": [tcp, live, replace]}],
    ]);
    check("Thing", cases);
}

#[test]
fn a_missing_key_matters_only_if_the_list_changes() {
    let side = |value: &str| json!({"union": {"keyed": [{"value": value}]}});
    check("Thing", json!([[side("a"), side("a"), side("a"), {}]]));
    let error = patch("Thing", [side("a"), side("secret"), side("a")], &schemas()).err().unwrap();
    assert_eq!(error.summary(), "An entry of union.keyed has no `name`");
    assert!(!error.detail().contains("secret"));
}

#[test]
fn what_is_not_an_object_or_a_document_is_refused() {
    assert!(three_way(&Value::Null, &json!([]), &json!({}), None).is_err());
    assert!(three_way(&Value::Null, &json!({}), &json!(1), None).is_err());
    assert!(three_way(&Value::Null, &json!({}), &json!({}), None).unwrap().is_empty());
    for text in ["", "{}", "<html>", r#"{"paths": 1}"#] {
        assert!(Schemas::parse(text.as_bytes()).is_err(), "{text}");
    }
}

/// An object with the schema's field names, whose values may have any type.
fn random_object(rng: &mut Rng, depth: u32) -> Value {
    let mut fields = Fields::new();
    for name in ["keyed", "unions", "set", "union", "whole", "map"] {
        if rng.bool() {
            fields.insert(name.into(), random_value(rng, depth));
        }
    }
    if rng.u8(..8) > 0 {
        fields.insert("name".into(), rng.u8(..4).into());
    }
    fields.into()
}

fn random_value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 2 } else { 6 }) {
        0 => rng.u8(..3).into(),
        1 => (0..rng.u8(..4)).map(|_| rng.u8(..4)).collect(),
        2 | 3 => random_object(rng, depth - 1),
        _ => (0..rng.u8(..4)).map(|_| random_object(rng, depth - 1)).collect(),
    }
}

/// RFC 7386.
fn apply_merge_patch(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return *target = patch.clone();
    };
    for (name, change) in changes {
        if change.is_null() {
            fields.remove(name);
        } else {
            apply_merge_patch(fields.entry(name).or_insert(Value::Null), change);
        }
    }
}

#[test]
fn random_objects_converge() {
    let schemas = schemas();
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let [old, new, mut live] = [(); 3].map(|()| random_object(&mut rng, 2));
        let between = |kind, sides: [&Value; 3]| patch(kind, sides.map(Value::clone), &schemas);

        assert!(between("Thing", [&old, &new, &new]).unwrap().is_empty(), "seed {seed}");
        if let Err(error) = between("Thing", [&old, &new, &live]) {
            assert!(error.summary().ends_with("has no `name`"), "seed {seed}");
        }

        let mut undisturbed = old.clone();
        apply_merge_patch(&mut undisturbed, &between("Custom", [&old, &new, &old]).unwrap().body);
        assert_eq!(undisturbed, new, "seed {seed}");

        live["foreign"] = true.into();
        let first = between("Custom", [&old, &new, &live]).unwrap();
        apply_merge_patch(&mut live, &first.body);
        assert_eq!(live["foreign"], true, "seed {seed}");
        assert!(between("Custom", [&old, &new, &live]).unwrap().is_empty(), "seed {seed}");
    }
}
